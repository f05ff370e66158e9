"""Names that derive from content, so that every write can be repeated."""

from uuid import UUID, uuid5

_PAGES = UUID("6f0f2f0e-5b1d-4c58-9a54-0d1c7de5c0de")


def page_id(document: str, number: int) -> str:
    return str(uuid5(_PAGES, f"{document}/{number}"))


def thumbnail_key(model: str, document: str, number: int) -> str:
    return f"thumbnails/{model}/{document[:2]}/{document}-{number}.webp"


def folder_of(key: str) -> str:
    """`a/b/` for `a/b/c.tif`, and the empty string at the top."""
    return key[: key.rfind("/") + 1]


def folders_of(key: str) -> list[str]:
    """Every folder that holds the key, however deep: `a/` and `a/b/` for `a/b/c.tif`."""
    return [key[: at + 1] for at, character in enumerate(key) if character == "/"]
