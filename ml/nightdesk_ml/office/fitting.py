"""Fits an office's head: kernel ridge regression on what the frozen head got wrong.

Staff give few examples and hardly any counter-examples, so anchors stand in for those. Some anchors
are of the very kind that is being taught: they give themselves away by scoring as the examples
do, and are dropped. The closed form gives each lesson's score without it, for nothing.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from nightdesk_ml.classify.readout import unit
from nightdesk_ml.office.head import NEAR, Lessons, OfficeHead, blend, kernel

ANCHORS = 1500
"""How many to give it, where the archive has so many."""
FEWEST_EXAMPLES = 3
"""Of an added category, before it is guessed."""
STAFF_NOISE, ANCHOR_NOISE = 0.2, 0.7
ROUNDS, SUSPECT, DOUBT = 2, 0.55, 0.3
"""An anchor is dropped at `SUSPECT` of the examples' score, less `DOUBT` times its own doubt."""
NEIGHBOURS = 4
LOWEST_LEVEL = 0.3
BAR, BAR_PER_SPREAD, HIGHEST_BAR = 0.15, 3.1, 1.2
FEW_ANCHORS, USUAL_SPREAD = 20, 0.15
LEAST_RECALL = 0.35
"""An added category is guessed once this share of its examples is recognised from the others."""


def fit(lessons: Lessons, frozen_categories: Sequence[str]) -> OfficeHead:
    counts = Counter(lessons.labels[lessons.examples].tolist())
    added = sorted(n for n in counts.keys() - frozen_categories if counts[n] >= FEWEST_EXAMPLES)
    categories, known = np.array([*frozen_categories, *added]), len(frozen_categories)
    wanted, anchors = _residuals(lessons, categories), lessons.labels == ""
    confidence = lessons.frozen.max(1)
    noise = np.where(anchors, ANCHOR_NOISE / confidence**2, STAFF_NOISE).astype(np.float32)
    support = unit(lessons.features.astype(np.float32))
    likeness = kernel(support @ support.T)
    kept = ~(anchors & _among_examples(likeness, wanted))
    for rounds_left in range(ROUNDS, -1, -1):
        inverse = _invert(likeness[np.ix_(kept, kept)] + np.diag(noise[kept]))
        coefficients = inverse @ wanted[kept]
        scores = likeness[:, kept] @ coefficients
        scores[kept] = wanted[kept] - coefficients / inverse.diagonal()[:, None]
        levels = _levels(scores, wanted)
        suspect = (scores / levels).max(1) + DOUBT * (1 - confidence) > SUSPECT
        if not rounds_left or not (suspect & anchors & kept).any():
            break
        kept &= ~(suspect & anchors)
    bars = levels[known:] * _bars((scores / levels)[anchors, known:])
    recognised = categories[blend(lessons.frozen, scores, bars).argmax(1)] == lessons.labels
    recalls = [recognised[lessons.examples & (lessons.labels == name)].mean() for name in added]
    bars[np.less(recalls, LEAST_RECALL)] = np.inf
    used = lessons.only(kept)
    apart = wanted[kept] - _errors_by_document(used, inverse, coefficients)
    unseen = categories[blend(used.frozen, apart, bars).argmax(1)]
    return OfficeHead(used, categories, coefficients, bars, unseen)


def _residuals(lessons: Lessons, categories: np.ndarray) -> np.ndarray:
    """What the head should add to each lesson's probabilities, (n, categories).

    An example of an added category asks nothing of the frozen ones, so they keep their order.
    """
    known = lessons.frozen.shape[1]
    named = lessons.labels[:, None] == categories
    frozen = np.pad(lessons.frozen, ((0, 0), (0, len(categories) - known)))
    taught = named - frozen * named[:, :known].any(1, keepdims=True)
    return np.where(lessons.rejected[:, None], -frozen * named, taught).astype(np.float32)


def _among_examples(likeness: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which lessons are near several examples that overrule the frozen head in the same way.

    The office's commonest form has so many anchors that they would drown its examples at once.
    """
    overruling = wanted > 0.5
    rows = overruling.any(1)
    near = (likeness[:, rows] >= kernel(np.array(NEAR))).astype(np.float32)
    return (near @ overruling[rows]).max(1) >= NEIGHBOURS


def _invert(matrix: np.ndarray) -> np.ndarray:
    upper = np.triu(linalg.lapack.spotri(linalg.cholesky(matrix, check_finite=False))[0])
    return upper + np.triu(upper, 1).T


def _levels(scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each category, the share of what was asked that an example gets from the others.

    One perfect example is counted in, so that a handful of real ones are not taken too far.
    """
    asked = wanted.clip(0)
    return np.maximum(((scores * asked).sum(0) + 1) / ((asked**2).sum(0) + 1), LOWEST_LEVEL)


def _bars(scores: np.ndarray) -> np.ndarray:
    """Higher where anchors' scores scatter, judged by the low side, where no hidden example is."""
    spread = np.full(scores.shape[1], USUAL_SPREAD, np.float32)
    if len(scores) >= FEW_ANCHORS:
        spread = np.median(scores, axis=0) - np.quantile(scores, 0.05, axis=0)
    return np.minimum(BAR + BAR_PER_SPREAD * spread, HIGHEST_BAR)


def _errors_by_document(
    lessons: Lessons, inverse: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Each example's error with its whole document left out, whose pages would vouch for it."""
    errors = coefficients / inverse.diagonal()[:, None]
    for document in np.unique(lessons.documents[lessons.examples]):
        rows = np.flatnonzero(lessons.documents == document)
        errors[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], coefficients[rows])
    return errors
