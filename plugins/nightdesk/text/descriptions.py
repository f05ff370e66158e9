"""Finds pages by a description of their look, through the text tower of `accurate`."""

import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from nightdesk import models
from nightdesk.archive import Archive

if TYPE_CHECKING:
    from nightdesk_ml.classify.text import TextTower

LEAST_COSINE = 0.08
"""Below this the tower sees no likeness: nonsense and absent subjects seldom reach it."""
_LOADING = threading.Lock()


def can_describe(archive: Archive) -> bool:
    with archive.catalog.read() as db:
        model = models.active(db)
    return models.card(archive, model).has_tower


def warm(archive: Archive) -> None:
    """Load the tower now, so that the first description need not wait for it."""
    if can_describe(archive):
        embed("a page", archive.settings.tower)


@lru_cache(maxsize=256)
def embed(description: str, tower: str | None) -> tuple[float, ...]:
    """The vector to compare with each page's `tower`."""
    with _LOADING:
        loaded = _load(tower)
    return tuple(loaded.embed([description])[0].tolist())


@cache
def _load(tower: str | None) -> "TextTower":
    from nightdesk_ml.classify.text import TextTower  # Brings torch.

    return TextTower(None, tower)
