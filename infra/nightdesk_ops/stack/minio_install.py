"""Fetches MinIO from conda-forge, once for each user, so that no Docker or conda is needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import logs, services

# The inbox door needs this release's conditional writes.
_PACKAGE = "minio-server>=2025.01.20"


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "nightdesk"


def install(home: Path) -> None:
    prefix = user_cache() / "minio"
    done = prefix / "complete"
    with FileLock(prefix.with_suffix(".lock")):
        if not done.exists():
            log = logs.path(home, "minio-install")
            with log.open("ab") as output:
                # Rattler can crash as its interpreter exits, so the mark decides, not the status.
                subprocess.run(services.python(__name__, str(done)), stdout=output, stderr=output)
            if not done.exists():
                raise NightdeskError(
                    f"MinIO could not be fetched from conda-forge: {logs.last_words(log)}\n"
                    f"The log is {log}. Check the network, or put a MinIO binary at "
                    f"{services.minio_binary(home)}, or set NIGHTDESK_S3_URL."
                )
    binary = services.minio_binary(home)
    binary.parent.mkdir(exist_ok=True)
    draft = binary.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    try:
        draft.hardlink_to(prefix / "bin" / "minio")
    except OSError:  # The home is on another disk.
        shutil.copy(prefix / "bin" / "minio", draft)
    draft.replace(binary)


async def _fetch(done: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [_PACKAGE], virtual_packages=machine)
    await rattler.install(records, target_prefix=done.parent, show_progress=False)
    done.touch()


if __name__ == "__main__":
    import asyncio

    asyncio.run(_fetch(Path(sys.argv[1])))
