"""The office's head, on clouds of made-up features."""

import io

import numpy as np
import pytest

from nightdesk_ml.errors import ModelError
from nightdesk_ml.office.fitting import fit
from nightdesk_ml.office.groups import group
from nightdesk_ml.office.head import Lessons, OfficeHead

FROZEN = ("invoice", "letter", "memo")
CENTRES = np.random.default_rng(0).normal(size=(5, 96))


def cloud(kind, count, seed, label="", called=None, document=None, rejected=False):
    """Pages of one kind. The frozen head is sure of the first three kinds, or of `called`."""
    features = CENTRES[kind] + 0.7 * np.random.default_rng([kind, seed]).normal(size=(count, 96))
    called = kind if called is None else called
    frozen = np.full((count, 3), 0.02 if called < 3 else 1 / 3, np.float32)
    frozen[:, called : called + 1] = 0.96
    ids = np.array([f"{kind}-{seed}-{n}" for n in range(count)])
    documents = np.full(count, document) if document else ids
    labels, rejected = np.full(count, label), np.full(count, rejected)
    return Lessons(ids, documents, features.astype(np.float16), frozen, labels, rejected)


def taught(*clouds, anchors=(0, 1, 2)):
    clouds = [*clouds, *(cloud(kind, 60, 9) for kind in anchors)]
    return fit(Lessons(*map(np.concatenate, zip(*(vars(c).values() for c in clouds)))), FROZEN)  # noqa: B905


def share(head, pages, category):
    return np.mean(head.categories[head(pages.features, pages.frozen)[0].argmax(1)] == category)


@pytest.mark.parametrize("anchors", [(0, 1, 2), (0, 1, 2, 3), ()])
def test_ten_examples_add_a_category_and_leave_the_others_exactly_as_they_were(anchors):
    head = taught(cloud(3, 10, 0, "receipt"), anchors=anchors)

    assert share(head, cloud(3, 200, 1), "receipt") >= 0.97
    assert share(head, cloud(4, 200, 1), "receipt") <= 0.02
    letters = cloud(1, 200, 1)
    probabilities, familiar = head(letters.features, letters.frozen)
    assert (probabilities[:, :3] == letters.frozen).all(1).mean() >= 0.97
    assert not familiar.any()


@pytest.mark.parametrize("label", ["payslip", "letter"])
def test_a_few_corrections_move_a_common_kind_that_the_frozen_head_is_surely_wrong_about(label):
    head = taught(cloud(3, 10, 0, label, called=0), cloud(3, 150, 1, called=0))

    assert share(head, cloud(3, 200, 2, called=0), label) >= 0.95
    assert share(head, cloud(0, 200, 2), "invoice") == 1


def test_examples_with_nothing_in_common_take_no_page_from_the_other_categories():
    head = taught(*(cloud(kind, 1, 0, "odd") for kind in range(5)))
    assert head.guessed == set(FROZEN)
    assert not any(share(head, cloud(kind, 200, 1), "odd") for kind in range(5))


def test_two_examples_are_too_few_to_guess_from():
    assert list(taught(cloud(3, 2, 0, "receipt")).categories) == list(FROZEN)


def test_rejections_take_back_what_a_stray_example_brought_in():
    examples = cloud(3, 10, 0, "receipt"), cloud(4, 4, 0, "receipt")
    refusals, others = cloud(4, 24, 1, "receipt", rejected=True), cloud(4, 100, 2)

    assert share(taught(*examples), others, "receipt") > 0.8
    assert share(taught(*examples, refusals), others, "receipt") < 0.2


def test_pages_of_one_document_do_not_vouch_for_each_other():
    apart, bound = (taught(cloud(3, 10, 0, "receipt", document=d)) for d in (None, "one"))
    assert set(apart.unseen[apart.lessons.examples]) == {"receipt"}
    assert "receipt" not in bound.unseen[bound.lessons.examples]


def test_a_stored_head_answers_alike_and_a_damaged_or_newer_one_is_named():
    head, pages, newer = taught(cloud(3, 10, 0, "receipt")), cloud(3, 5, 1), io.BytesIO()
    np.savez(newer, format=99)

    stored = OfficeHead.unpack(head.pack())
    assert (stored(pages.features, pages.frozen)[0] == head(pages.features, pages.frozen)[0]).all()
    with pytest.raises(ModelError, match="damaged"):
        OfficeHead.unpack(head.pack()[:500])
    with pytest.raises(ModelError, match="newer"):
        OfficeHead.unpack(newer.getvalue())


def test_look_alikes_are_grouped_whatever_their_guesses_and_strays_go_by_their_guess():
    strays = np.random.default_rng(1).normal(size=(3, 96))
    looks = np.vstack(
        [strays, *(cloud(k, n, 0).features + CENTRES[k] for k, n in [(0, 8), (3, 50)])]
    )
    guesses = ["memo", "memo", "letter", *["memo"] * 8, *["memo", "invoice"] * 25]

    found = group(looks / np.linalg.norm(looks, axis=1, keepdims=True), guesses)

    assert [sorted(rows) for rows in found] == [[*range(11, 61)], [*range(3, 11)], [0, 1], [2]]
