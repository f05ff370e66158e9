"""A collection on disk: copies of its shard, and a link to the one that counts."""

import errno
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

CURRENT = "current"

# Edge never writes to these again once it has built a segment, so copies can share them.
_WRITTEN_ONCE = {"matrix.dat", "links_compressed.bin", "quantized.data"}


def fresh(collection: Path) -> Path:
    folder = collection / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True)
    return folder


def make_current(shard: Path) -> None:
    """One rename, so a crash leaves either the old shard or the new one."""
    link = shard.with_suffix(".link")
    link.symlink_to(shard.name)
    link.replace(shard.parent / CURRENT)
    _sync(shard.parent)


def sweep(collection: Path) -> None:
    """Removes every shard but the current one."""
    keep = {CURRENT, (collection / CURRENT).resolve().name}
    for path in collection.iterdir():
        if path.name not in keep:
            shutil.rmtree(path, ignore_errors=True)


def copy(shard: Path, target: Path) -> None:
    shutil.copytree(shard, target, copy_function=_copy_file, dirs_exist_ok=True)


def persist(folder: Path) -> None:
    """This covers what another process has written through a memory map."""
    for path in (*folder.rglob("*"), folder):
        with suppress(FileNotFoundError):  # Edge renames its log files in the background.
            _sync(path)


def size(shard: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in shard.rglob("*"))


def _copy_file(source: str, target: str) -> None:
    if Path(source).name in _WRITTEN_ONCE:
        os.link(source, target)
        return
    # Edge's files are mostly holes, which a plain copy would fill.
    with Path(source).open("rb") as old, Path(target).open("wb") as new:
        new.truncate(os.fstat(old.fileno()).st_size)
        at = 0
        while (at := _next_data(old.fileno(), at)) >= 0:
            length = min(os.lseek(old.fileno(), at, os.SEEK_HOLE) - at, 2**22)
            new.seek(at)
            at += new.write(os.pread(old.fileno(), length, at))


def _next_data(file: int, at: int) -> int:
    try:
        return os.lseek(file, at, os.SEEK_DATA)
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
        return -1


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
