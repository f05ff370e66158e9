import numpy as np
import pytest

from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.training.categories.corpus import Example
from nightdesk_ml.training.teaching import left_out

KINDS = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 64)), strict=True))


def examples(seed, count, filed_as=None):
    random = np.random.default_rng(seed)
    return [
        Example((filed_as or {}).get(kind, kind), "0", [], [centre + 0.5 * row])
        for kind, centre in KINDS.items()
        for row in random.normal(size=(count, 64))
    ]


def figures(test, count=10):
    train = examples(0, 30)
    for each in train + test:
        each.tower[0] = each.tower[0].astype(np.float16)
    return {figure.name: figure.value for figure in left_out(train, test, ["a"], count, draws=3)}


def test_a_category_left_out_is_found_again_and_a_miss_lowers_only_its_recall():
    assert figures(examples(1, 20))["mean F1"] == 1
    halved = figures(examples(1, 20, filed_as={"b": "a"}))
    assert (halved["recall of a"], halved["precision of a"]) == (0.5, 1)


def test_more_examples_than_there_are_is_refused():
    with pytest.raises(NightdeskError, match="too few pages"):
        figures(examples(1, 5), count=31)
