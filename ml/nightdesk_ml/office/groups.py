"""Sorts pages into groups of look-alikes, for a clerk to decide a screenful at once."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

APART = 0.3
"""The mean cosine distance at which groups stay apart."""
FEWEST = 4


def group(looks: np.ndarray, guesses: Sequence[str]) -> list[np.ndarray]:
    """The rows of each group, its most typical first, and the largest group first.

    `looks` is (n, size), at unit length or else zero. Pages with few look-alikes go by their guess.
    """
    if len(looks) < 2:
        return [np.zeros(1, int)] * len(looks)
    guessed = np.unique(guesses, return_inverse=True)[1]
    cosines = looks @ looks.T
    distances = (1 - cosines).clip(0)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    found = hierarchy.fcluster(tree, APART, "distance")
    found = np.where(np.bincount(found)[found] < FEWEST, -1 - guessed, found)
    groups = [np.flatnonzero(found == each) for each in np.unique(found)]
    ordered = [
        rows[np.argsort(-cosines[np.ix_(rows, rows)].sum(1), kind="stable")] for rows in groups
    ]
    return sorted(ordered, key=lambda rows: (-len(rows), rows.min()))
