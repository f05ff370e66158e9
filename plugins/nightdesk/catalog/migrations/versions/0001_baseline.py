"""The first format. A new catalog is made from `tables.py` and stamped with the last revision."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """No catalog is older than this one."""
