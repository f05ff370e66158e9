"""Tells the operator, through Apprise, where a URL is set."""

import logging

from nightdesk.settings import Settings

log = logging.getLogger(__name__)


def notify(settings: Settings, title: str, body: str, failure: bool = False) -> None:
    """A message that cannot be sent is logged, and fails nothing."""
    if not settings.notify_url:
        return
    import apprise

    # Apprise's own log lines can quote the URL, which holds a token.
    logging.getLogger("apprise").disabled = True
    kind = apprise.NotifyType.FAILURE if failure else apprise.NotifyType.WARNING
    sender = apprise.Apprise(settings.notify_url.get_secret_value())
    if not sender.notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT):
        log.error("The notification could not be sent. Check NIGHTDESK_NOTIFY_URL.")
