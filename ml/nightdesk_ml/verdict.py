"""From probabilities to the answer that staff see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.records import Description

GUESSES = 3


@dataclass(frozen=True)
class Verdict:
    """The likeliest categories of a page, best first, each with its probability."""

    guesses: tuple[tuple[str, float], ...]
    unsure: bool

    @property
    def category(self) -> str:
        return self.guesses[0][0]

    @property
    def confidence(self) -> float:
        return self.guesses[0][1]


def weigh(
    probabilities: np.ndarray, categories: Sequence[str], threshold: float, doubtful: bool
) -> Verdict:
    """A page is unsure below `threshold`, and when `doubtful` whatever its confidence."""
    best = np.argsort(-probabilities, kind="stable")[:GUESSES]
    guesses = tuple((categories[i], round(float(probabilities[i]), 4)) for i in best)
    return Verdict(guesses, bool(doubtful or probabilities[best[0]] < threshold))


def judge(description: Description, card: ModelCard, blank: bool) -> Verdict:
    """The model's own verdict. A blank page belongs to no category, so it is never sure."""
    doubtful = blank or description.unfamiliar
    return weigh(description.probabilities, card.categories, card.threshold(), doubtful)
