"""What staff may do about quarantined scans."""

from collections.abc import Iterable

from nightdesk import status
from nightdesk.accounts import Role, User, require
from nightdesk.archive import Archive


def retry(archive: Archive, user: User, keys: Iterable[str] | None = None) -> int:
    """Have the next run take these scans again, or all. Returns how many there were."""
    require(user, Role.ADMIN)
    return status.retry(archive, keys)
