"""Fetches programs from conda-forge, once for each user, so that no Docker or conda is needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import logs, services

# The inbox's door needs this release's conditional writes.
_MINIO = "minio-server>=2025.01.20"


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "nightdesk"


def install(home: Path, name: str, spec: str, otherwise: str) -> Path:
    """The prefix that holds `spec`. `otherwise` tells a user with no network what to do."""
    prefix = user_cache() / name
    done = prefix / "complete"
    with FileLock(prefix.with_suffix(".lock")):
        if not done.exists():
            log = logs.path(home, f"{name}-install")
            with log.open("ab") as output:
                # Rattler can crash as its interpreter exits, so the mark decides, not the status.
                command = services.python(__name__, spec, str(done))
                subprocess.run(command, stdout=output, stderr=output)
            if not done.exists():
                raise NightdeskError(
                    f"{name} could not be fetched from conda-forge: {logs.last_words(log)}\n"
                    f"The log is {log}. Check the network, or {otherwise}."
                )
    return prefix


def install_minio(home: Path) -> None:
    binary = services.minio_binary(home)
    otherwise = f"put a MinIO binary at {binary}, or set NIGHTDESK_S3_URL"
    fetched = install(home, "minio", _MINIO, otherwise) / "bin" / "minio"
    binary.parent.mkdir(exist_ok=True)
    draft = binary.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    try:
        draft.hardlink_to(fetched)
    except OSError:  # The home is on another disk.
        shutil.copy(fetched, draft)
    draft.replace(binary)


def install_tesseract(home: Path) -> None:
    from nightdesk_ml.reading import tesseract

    prefix = tesseract.prefix()
    otherwise = f"copy {prefix} from another machine, or set NIGHTDESK_READ_TEXT=false"
    install(home, prefix.name, tesseract.PACKAGE, otherwise)


async def _fetch(spec: str, done: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=machine)
    await rattler.install(records, target_prefix=done.parent, show_progress=False)
    done.touch()


if __name__ == "__main__":
    import asyncio

    asyncio.run(_fetch(sys.argv[1], Path(sys.argv[2])))
