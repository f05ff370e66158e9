"""Tells the files that systems leave behind from the files that people meant to send."""

import re

_NAMES = frozenset(
    {
        ".apdisk",
        ".directory",
        ".ds_store",
        ".gitkeep",
        ".keep",
        ".localized",
        "desktop.ini",
        "ehthumbs.db",
        "ehthumbs_vista.db",
        "icon\r",
        "thumbs.db",
        "thumbs.db:encryptable",
    }
)
_FOLDERS = frozenset(
    {
        "$recycle.bin",
        ".@__thumb",
        ".appledouble",
        ".fseventsd",
        ".spotlight-v100",
        ".temporaryitems",
        ".trashes",
        "@eadir",
        "__macosx",
        "system volume information",
    }
)
_PREFIXES = ("._", "~$", ".~lock.")
_SUFFIXES = ("_$folder$", ":zone.identifier")


def is_litter(name: str) -> bool:
    """Whether this key or path is a folder marker, a lock file or a system's own record."""
    *folders, last = re.split(r"[/\\]", name.lower())
    return (
        not last
        or last in _NAMES
        or last.startswith(_PREFIXES)
        or last.endswith(_SUFFIXES)
        or not _FOLDERS.isdisjoint(folders)
    )
