"""How the service says no."""


class Refusal(Exception):
    """Becomes an answer in the shape of Qdrant's own errors."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason


def unsupported(what: str) -> Refusal:
    return Refusal(
        400,
        f"Nightdesk's embedded index does not support {what}. "
        "Set NIGHTDESK_QDRANT_URL to use a Qdrant server.",
    )
