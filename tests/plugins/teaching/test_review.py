"""The queue, the audit, the accepted error and rescans."""

import io

import pytest
from PIL import Image
from tests.ml.office.forms import entries, filled, scanned
from tests.nights import night
from tests.plugins.teaching import made_up
from tests.plugins.teaching.staff import CLERK, correct, pages, refit, shown

from nightdesk.accounts import ADMIN
from nightdesk.teaching import accuracy, categories, corrections, fitting, queue, rescans
from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.errors import NightdeskError


def test_fifty_pages_of_a_kind_are_one_group_and_blank_pages_another(office):
    made_up.put(office, "ticket", 1, pages=55)
    made_up.put(office, "empty", 3)
    night(office)

    found = queue.groups(office, CLERK)

    assert [(g.kind, len(g.hits)) for g in found] == [
        ("unsure", 55),
        ("unsure", 20),
        ("audit", 5),
        ("blank", 3),
    ]
    assert {hit.key for hit in found[0].hits} == {"ticket/000.tif"}
    correct(office, found[0].hits, "form")
    correct(office, found[-1].hits, found[-1].category)
    assert queue.waiting(office) == queue.Waiting(unsure=20, blank=0, audit=5)


def test_the_audit_counts_what_the_heads_said_before_they_were_told(office):
    wrong, *right = next(g.hits for g in queue.groups(office, CLERK) if g.kind == "audit")
    assert accuracy.audited(office) is None

    corrections.correct(office, CLERK, {hit.id: hit.category for hit in right})
    decision = correct(office, [wrong], "form")
    correct(office, [hit for hit in pages(office, "memo") if not hit.corrected], "form")
    refit(office)

    assert accuracy.audited(office) == accuracy.Audited(checked=5, right=4)
    assert queue.waiting(office).audit == 0
    corrections.undo(office, CLERK, decision)
    assert accuracy.audited(office) == accuracy.Audited(checked=4, right=4)


@pytest.mark.parametrize(("right", "low", "high"), [(81, 0.2553, 0.3662), (0, 0, 0.0144)])
def test_the_interval_is_wilsons(right, low, high):
    audited = accuracy.Audited(263, right)
    assert (audited.low, audited.high) == pytest.approx((low, high), abs=1e-4)


def test_the_accepted_error_sends_to_review_the_share_that_was_previewed(office, monkeypatch):
    thresholds = {0.01: 0.999, 0.05: 0.7, 0.3: 0.1}
    monkeypatch.setattr(ModelCard, "threshold", lambda _, error: thresholds[error])
    for error, share in [(0.01, 1), (0.3, 20 / 68)]:
        assert accuracy.review_share(office, error) == pytest.approx(share)
        accuracy.set_accepted_error(office, ADMIN, error)
        fitting.catch_up(office)
        assert sum(unsure for _, unsure in shown(office)) / 68 == share
    with pytest.raises(NightdeskError, match="between 1% and 30%"):
        accuracy.set_accepted_error(office, ADMIN, float("nan"))
    assert accuracy.accepted_error(office) == 0.3


def test_more_pages_like_the_examples_are_offered_until_they_are_decided(office):
    name = categories.add(office, ADMIN, "Receipt").name
    assert queue.suggestions(office, CLERK, name) == []
    correct(office, pages(office, "receipt")[:3], name)

    offered = queue.suggestions(office, CLERK, name, limit=20)
    assert [hit.key.startswith("receipt/") for hit in offered] == [True] * 17 + [False] * 3
    correct(office, offered[:17], name)
    corrections.reject(office, CLERK, [hit.id for hit in offered[17:]], name)

    assert len(queue.suggestions(office, CLERK, name, limit=100)) == 48 - 3
    assert {c.name: c.examples for c in categories.listed(office)}[name] == 20


def test_rescans_are_shown_together_and_another_copy_of_the_form_apart(archive):
    sheet, other = filled(1, entries(1)), filled(1, entries(2))
    for key, page in {
        "a": scanned(sheet, 0),
        "b": scanned(other, 3),
        "c": scanned(sheet, 4),
    }.items():
        Image.fromarray(page).save(data := io.BytesIO(), "JPEG", quality=90)
        archive.inbox.put(key, data.getvalue())
    night(archive)
    a, b, c = pages(archive)

    assert rescans.together(archive, [a, b, c], seconds=0) == [[a], [b], [c]]
    assert [hit.key for hit in rescans.of(archive, a, seconds=120)] == ["c"]
    assert rescans.of(archive, b, seconds=120) == []
    assert rescans.together(archive, [a, b, c], seconds=0) == [[a, c], [b]]
