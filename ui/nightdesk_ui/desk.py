"""What every visitor of the app shares."""

from functools import cache

from nightdesk.archive import Archive
from nightdesk.sessions import Sessions


class Desk:
    def __init__(self) -> None:
        self.archive = Archive()
        self.sessions = Sessions(self.archive)


@cache
def desk() -> Desk:
    return Desk()
