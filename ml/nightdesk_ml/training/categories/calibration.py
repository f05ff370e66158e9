"""Makes confidence mean what it says, and records what each threshold gives."""

import numpy as np
from scipy.optimize import minimize

from nightdesk_ml.classify.card import OperatingPoint
from nightdesk_ml.classify.readout import probabilities_of

USUAL_WEIGHTS = np.array([7.0, 0.3])
"""Of the head and the tuned network. With few validation pages, the fit stays near these."""
NAME_WEIGHT = 0.6
"""Not fitted: the names are there for pages that validation, like training, doesn't hold."""
ERRORS = np.concatenate([np.arange(0.005, 0.1, 0.005), np.arange(0.1, 0.51, 0.01)])


def fit_weights(evidence: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weights of a `Blend` under which these labels are likeliest."""

    def surprise(factors: np.ndarray) -> float:
        weights = np.append(USUAL_WEIGHTS * np.exp(factors), NAME_WEIGHT)
        right = probabilities_of(evidence @ weights)[np.arange(len(labels)), labels]
        return -np.log(right).sum() + 2 * np.square(factors).sum()

    weights = np.append(USUAL_WEIGHTS * np.exp(minimize(surprise, [0, 0]).x), NAME_WEIGHT)
    return (weights * evidence.any(axis=(0, 1))).astype(np.float32)


def operating_curve(probabilities: np.ndarray, labels: np.ndarray) -> tuple[OperatingPoint, ...]:
    """For each of `ERRORS`, the lowest threshold that keeps to it."""
    order = np.argsort(-probabilities.max(1))
    confidence, wrong = probabilities.max(1)[order], (probabilities.argmax(1) != labels)[order]
    taken = np.arange(1, len(labels) + 1)
    # Half an error is added, because a few pages that are all right prove little.
    errors = (np.cumsum(wrong) + 0.5) / (taken + 1)
    last = sorted({np.flatnonzero(errors <= e)[-1] for e in ERRORS if (errors <= e).any()})
    points = np.column_stack([confidence, taken / len(labels), errors])[last].round(4)
    return tuple(OperatingPoint(*point) for point in points.tolist())


def farthest(distances: np.ndarray) -> np.ndarray:
    """Somewhat beyond all but the oddest pages, and more so where there are few to go by."""
    return np.asarray(np.quantile(distances, 0.99) * (1.1 + 3 / len(distances)), np.float32)
