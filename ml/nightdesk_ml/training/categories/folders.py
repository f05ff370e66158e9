"""Reads a folder that holds one subfolder per category."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.litter import is_litter

Item = TypeVar("Item")


def labelled_files(folder: Path) -> dict[Path, str]:
    """Each file's category, which is the name of the subfolder that it lies in, however deep."""
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*/*")) if path.is_file()]
    files = {
        folder / name: name.parts[0]
        for name in names
        if not is_litter(str(name)) and not name.parts[0].startswith(".")
    }
    if not files:
        raise NightdeskError(
            f"{folder} has no subfolders with files. Put the scans of each category into a "
            f"folder of that name, such as {folder / 'invoice'}."
        )
    return files


def split_thirds(files: dict[Path, str]) -> tuple[dict[Path, str], dict[Path, str]]:
    """Every third file of each category by name, for validation, and the rest, for measuring."""
    validation: dict[Path, str] = {}
    for category in set(files.values()):
        paths = sorted(path for path, label in files.items() if label == category)
        validation |= dict.fromkeys(paths[2::3], category)
    return validation, {path: label for path, label in files.items() if path not in validation}


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(items, doing, total, console=console, disable=not console.is_terminal)
