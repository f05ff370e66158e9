"""`python -m nightdesk_ops.index_service` serves the home's index on loopback."""

import logging
import sys

from nightdesk_ops.index_service import worker


def main() -> None:
    worker.preload()  # First, so that its imports run beside ours.

    import uvicorn

    from nightdesk.settings import Settings
    from nightdesk_ops.index_service.api import create_app
    from nightdesk_ops.index_service.store import Store

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    settings = Settings.load()
    key = settings.qdrant_api_key.get_secret_value()
    if not key:
        sys.exit("The index needs NIGHTDESK_QDRANT_API_KEY, which `nightdesk up` makes.")
    app = create_app(Store(settings.home / "index"), key)
    uvicorn.run(app, host="127.0.0.1", port=settings.index_port, access_log=False, ws="none")


if __name__ == "__main__":
    main()
