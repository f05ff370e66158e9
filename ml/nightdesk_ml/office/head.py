"""An office's head, which adjusts the frozen head's probabilities and adds categories."""

import io
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from nightdesk_ml.classify.readout import unit
from nightdesk_ml.errors import ModelError

FORMAT = 1
SLACK, LEVERAGE, STEEPNESS = 0.1, 6, 4
"""Scores within `SLACK` of nothing are the noise of scattered corrections, and move no page."""
NEGLIGIBLE = 0.02
"""A page keeps the frozen head's very numbers unless one of them moves by this much."""
NEAR = 0.6
"""The cosine with an example from which a page is no longer unlike anything known."""


def kernel(cosines: np.ndarray) -> np.ndarray:
    """Gaussian, less its floor, so that a lesson says nothing of pages unrelated to it."""
    return (np.exp(cosines) - 1) * np.float32(1 / (np.e - 1))


@dataclass(frozen=True)
class Lessons:
    """A row for each page that a head is fitted on.

    An example has a label. An anchor has none: it is a page of the archive at random, which holds
    the head to what the frozen one says. A rejection's label says what the page is not.
    """

    pages: np.ndarray
    documents: np.ndarray
    features: np.ndarray
    """(n, features), centred on the model's training pages."""
    frozen: np.ndarray
    """The frozen head's probabilities, (n, its categories)."""
    labels: np.ndarray
    rejected: np.ndarray

    @property
    def examples(self) -> np.ndarray:
        return (self.labels != "") & ~self.rejected

    def only(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class OfficeHead:
    lessons: Lessons
    categories: np.ndarray
    """The frozen head's, and then the added ones."""
    coefficients: np.ndarray
    """(lessons, categories)"""
    bars: np.ndarray
    """For each added category, the score at which it is as likely as all the frozen ones."""
    unseen: np.ndarray
    """For each lesson, the category that the head gives it without its document's lessons."""

    def __call__(self, features: np.ndarray, frozen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities, (n, categories), and whether staff have shown it pages like each, (n,)."""
        cosines = unit(features.astype(np.float32)) @ self._support.T
        probabilities = blend(frozen, kernel(cosines) @ self.coefficients, self.bars)
        best, examples = probabilities.argmax(1), self.lessons.examples
        alike = (cosines[:, examples] >= NEAR) & (self._example_columns == best[:, None])
        return probabilities, (best >= frozen.shape[1]) | alike.any(1)

    @property
    def guessed(self) -> set[str]:
        """Its categories, less the added ones whose examples it cannot tell from other pages."""
        added = self.categories[len(self.categories) - len(self.bars) :]
        return set(self.categories.tolist()) - set(added[np.isinf(self.bars)].tolist())

    @cached_property
    def _support(self) -> np.ndarray:
        return unit(self.lessons.features.astype(np.float32))

    @cached_property
    def _example_columns(self) -> np.ndarray:
        columns = {name: column for column, name in enumerate(self.categories)}
        return np.array([columns.get(n, -1) for n in self.lessons.labels[self.lessons.examples]])

    def pack(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        packed = io.BytesIO()
        np.savez(packed, format=FORMAT, **vars(self.lessons), **arrays)
        return packed.getvalue()

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        try:
            stored = np.load(io.BytesIO(data))
            if stored["format"] != FORMAT:
                raise ModelError("The office's head was made by a newer Nightdesk. Upgrade it.")
            lessons = Lessons(*(stored[field.name] for field in fields(Lessons)))
            return cls(lessons, *(stored[field.name] for field in fields(cls)[1:]))
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise ModelError(
                "The office's head is damaged. Run `nightdesk refit` to fit it anew."
            ) from error


def blend(frozen: np.ndarray, scores: np.ndarray, bars: np.ndarray) -> np.ndarray:
    """Scores shift the frozen categories' log-odds, and give the added ones their odds."""
    shifts, added = np.split(scores, [frozen.shape[1]], axis=1)
    shifted = frozen * np.exp(LEVERAGE * (shifts - shifts.clip(-SLACK, SLACK)))
    odds = np.hstack([shifted / shifted.sum(1, keepdims=True), (added.clip(0) / bars) ** STEEPNESS])
    blended = odds / odds.sum(1, keepdims=True)
    before = np.hstack([frozen, np.zeros_like(added)])
    return np.where(np.abs(blended - before).max(1, keepdims=True) < NEGLIGIBLE, before, blended)
