"""Runs refits and relabelling beside the app, which must stay quick and cannot call Airflow.

What there is to do stands in the catalog, so whatever a killed child leaves is done by the next,
or by the `refit` DAG.
"""

import os
import subprocess
import sys
import threading

from nightdesk.archive import Archive


def start(archive: Archive) -> None:
    environment = os.environ | archive.settings.as_variables()
    child = subprocess.Popen([sys.executable, "-m", __name__], env=environment)
    threading.Thread(target=child.wait, daemon=True).start()


if __name__ == "__main__":
    os.nice(10)
    from nightdesk.teaching.fitting import catch_up
    from nightdesk_ml.errors import NightdeskError

    try:
        catch_up(Archive())
    except NightdeskError as error:
        sys.exit(f"The refit stopped: {error}")
