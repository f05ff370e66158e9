"""Copies files into the inbox, without ever losing an original that is already there."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import quote

from nightdesk.archive import Archive
from nightdesk.bucket import Entry, Refused
from nightdesk.catalog import chunked
from nightdesk.errors import NotFound
from nightdesk.teaching.corrections import label_documents
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.litter import is_litter

Outcome = Literal["added", "unchanged", "replaced", "renamed", "failed"]


@dataclass(frozen=True)
class Uploaded:
    path: Path
    key: str
    outcome: Outcome
    reason: str = ""


def find_files(source: Path, prefix: str, home: Path) -> dict[Path, str]:
    """Each file with its key, which is its path below `source`. The home's secrets stay out."""
    if not source.exists():
        raise NightdeskError(f"There is no file or folder {source}.")
    found, visited = [source] if not source.is_dir() else [], {home.resolve()}

    def unreadable(error: OSError) -> None:
        if error.filename != str(source) or source.is_dir():
            found.append(Path(error.filename))  # Its upload fails, and says why.

    for folder, folders, files in os.walk(source, onerror=unreadable, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        found += [Path(folder, name) for name in sorted(files)]
    top, start = source if source.is_dir() else source.parent, prefix.strip("/")
    return {path: _as_text(f"{start}/{path.relative_to(top)}".lstrip("/")) for path in found}


def upload(archive: Archive, files: dict[Path, str], replace: bool = False) -> Iterator[Uploaded]:
    """Scanners reuse names, so a different file under a taken key is stored beside the first."""
    archive.inbox.ensure()
    with ThreadPoolExecutor(4) as pool:
        for chunk in chunked(files, 64):
            yield from pool.map(lambda path: _upload(archive, path, files[path], replace), chunk)


def label_by_folder(archive: Archive, source: Path, files: Iterable[Path]) -> list[str]:
    """Each folder directly in `source` names a category. Returns those categories."""
    folders: dict[str, str] = {}
    for path in files:
        folder, *rest = _as_text(str(path.relative_to(source))).split("/")
        if not rest or is_litter("/".join([folder, *rest])) or not os.access(path, os.R_OK):
            continue
        if path.is_file() and (other := folders.setdefault(sha256(path), folder)) != folder:
            raise NightdeskError(f"{path} is in {other!r} too. Keep it in one folder.")
    if not folders:
        raise NightdeskError(f"{source} needs a folder for each category, with its scans in it.")
    return sorted(set(label_documents(archive, "upload", folders).values()))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _upload(archive: Archive, path: Path, key: str, replace: bool) -> Uploaded:
    try:
        if not path.is_file():
            return Uploaded(path, key, "failed", "it is not a file that can be read")
        outcome: Outcome = "added"
        if stored := archive.inbox.stat(key):
            continues = _continues(archive, path, stored)
            if continues and stored.size == path.stat().st_size:
                return Uploaded(path, key, "unchanged")
            outcome = "replaced"
            if not (replace or continues or is_litter(key)):
                name = PurePosixPath(key)
                key, outcome = str(name.with_stem(f"{name.stem}~{sha256(path)[:12]}")), "renamed"
                if archive.inbox.stat(key):
                    return Uploaded(path, key, "unchanged")
        with path.open("rb") as file:
            about = os.fstat(file.fileno())
            archive.inbox.put_stream(key, file, about.st_size, about.st_mtime)
        return Uploaded(path, key, outcome)
    except (OSError, ValueError, NotFound, Refused) as error:
        return Uploaded(path, key, "failed", getattr(error, "strerror", None) or str(error))


def _continues(archive: Archive, path: Path, stored: Entry) -> bool:
    """Whether the file begins with all the stored bytes, as one does that was half written."""
    with path.open("rb") as file:
        md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        if md5.hexdigest() == stored.etag:
            return True
        file.seek(0)
        with archive.inbox.open(stored.key) as download:
            return all(chunk == file.read(len(chunk)) for chunk in download.chunks)


def _as_text(name: str) -> str:
    """Keys are UTF-8. Other bytes in a name, as old Windows shares have, become `%E9`."""
    return "".join(quote(os.fsencode(c)) if "\udc80" <= c <= "\udcff" else c for c in name)
