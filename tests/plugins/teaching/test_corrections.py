"""Corrections and categories, on real MinIO and the real index."""

from datetime import timedelta
from hashlib import sha256

import pytest
from tests.nights import night
from tests.plugins.teaching import made_up
from tests.plugins.teaching.staff import CLERK, VIEWER, correct, pages, shown

from nightdesk import check, search
from nightdesk.accounts import ADMIN, Forbidden
from nightdesk.catalog.tables import now
from nightdesk.errors import NotFound, Outage
from nightdesk.filters import Filters
from nightdesk.index import Index
from nightdesk.ingest import publish
from nightdesk.sync import sync
from nightdesk.teaching import accuracy, categories, corrections, fitting, queue, refits
from nightdesk_ml.errors import NightdeskError


def test_a_correction_shows_at_once_names_its_author_and_can_be_undone(office):
    before, chosen = shown(office), pages(office, "receipt")[:3]

    first = correct(office, chosen, "invoice")
    second = correct(office, chosen[:1], "form")

    assert shown(office, "receipt")[:3] == [("form", False), ("invoice", False), ("invoice", False)]
    assert search.count_categories(office, Filters())["invoice"] == 2
    assert [(c.category, c.author) for c in corrections.history(office, chosen[0])] == [
        ("form", "kim"),
        ("invoice", "kim"),
    ]
    assert [(d.id, d.pages) for d in corrections.recent(office, 5)] == [(second, 1), (first, 3)]
    assert corrections.undo(office, CLERK, second) == 1
    assert corrections.undo(office, CLERK, first, [chosen[1].id]) == 1
    assert [hit.corrected for hit in pages(office, "receipt")[:3]] == [True, False, True]
    assert corrections.undo(office, CLERK, first) == 2
    for wrong in ({chosen[0].id: "memo", "gone": "memo"}, {chosen[0].id: "no such"}):
        with pytest.raises(NotFound):
            corrections.correct(office, CLERK, wrong)
    assert shown(office) == before
    assert corrections.recent(office, 5) == []


def test_review_goes_on_while_the_index_is_down_and_nothing_is_lost(office, monkeypatch):
    def down(*_):
        raise Outage("down")

    with monkeypatch.context() as patch:
        patch.setattr(Index, "payloads", down)
        patch.setattr(queue, "vectors", down)
        unsure = [hit for g in queue.groups(office, CLERK) if g.kind == "unsure" for hit in g.hits]
        correct(office, unsure, "invoice")
        assert search.count_categories(office, Filters())["invoice"] == 20
    sync(office)
    assert set(shown(office, "receipt")) == {("invoice", False)}


def test_corrections_survive_a_backfill_that_is_running_and_a_rebuild(office, monkeypatch):
    early, late = pages(office, "letter")[:2]
    correct(office, [early], "form")
    checked = publish._check

    def check_then_correct(*arguments):
        found = checked(*arguments)
        correct(office, [late], "resume")
        return found

    monkeypatch.setattr(publish, "_check", check_then_correct)
    night(office, redo="all")
    office.index(early.model).drop()
    for difference in check.check(office):
        difference.mend()

    assert shown(office, "letter")[:3] == [("form", False), ("resume", False), ("letter", False)]


def test_folder_names_label_documents_before_they_are_analysed_and_only_once(office):
    folders = {
        sha256(f"slip {seed} 2".encode()).hexdigest(): folder
        for seed, folder in enumerate(["News Article", "pay_slips"])
    }
    names = corrections.label_documents(office, "admin", folders)
    made_up.put(office, "slip", 2, pages=2)
    night(office)
    correct(office, pages(office, "slip")[-1:], "memo")
    corrections.label_documents(office, "admin", folders)

    assert names == {"News Article": "news_article", "pay_slips": "pay_slips"}
    assert [name for name, _ in shown(office, "slip")] == [
        *["news_article"] * 2,
        "pay_slips",
        "memo",
    ]
    assert categories.titles(office)["pay_slips"] == "Pay slips"


def test_a_retired_category_is_not_guessed_but_keeps_what_staff_put_there(office, monkeypatch):
    before = shown(office)
    decision = correct(office, pages(office, "memo")[:1], "memo")

    categories.retire(office, ADMIN, "memo")
    assert refits.progress(office) == refits.Progress(busy=True, behind=True, error=None)
    with monkeypatch.context() as later:
        later.setattr(refits, "now", lambda: now() + timedelta(minutes=3))
        assert "cut short" in refits.progress(office).error
    fitting.catch_up(office)

    kept, *others = shown(office, "memo")
    assert kept == ("memo", False)
    assert all(name != "memo" and unsure for name, unsure in others)
    with pytest.raises(NightdeskError, match="retired"):
        correct(office, pages(office)[:1], "memo")
    categories.restore(office, ADMIN, "memo")
    corrections.undo(office, CLERK, decision)
    fitting.catch_up(office)
    assert shown(office) == before
    assert not refits.progress(office).busy


def test_a_title_is_any_text_and_renaming_keeps_the_name(archive):
    titles = ["Reçus <b>'; --", "領収書", "請求書"]
    names = [categories.add(archive, ADMIN, title).name for title in titles]
    categories.rename(archive, ADMIN, names[0], "Till  receipts")
    categories.rename(archive, ADMIN, "invoice", "Bills")

    assert names == ["recus_b", "category", "category_2"]
    assert categories.add(archive, ADMIN, "Invoice").name == "invoice_2"
    shown = categories.titles(archive)
    assert (shown["recus_b"], shown["category"], shown["invoice"]) == (
        "Till receipts",
        "領収書",
        "Bills",
    )
    for title in ["till_receipts", "NEWS ARTICLE", " ", "x" * 61, "bell\a"]:
        with pytest.raises(NightdeskError):
            categories.add(archive, ADMIN, title)


def test_each_function_checks_the_role_itself(archive):
    for user, function, *arguments in [
        (VIEWER, corrections.correct, {}),
        (VIEWER, corrections.reject, [], "memo"),
        (VIEWER, corrections.undo, "a decision"),
        (VIEWER, queue.groups),
        (VIEWER, queue.suggestions, "memo"),
        (CLERK, categories.add, "Receipt"),
        (CLERK, categories.rename, "memo", "Note"),
        (CLERK, categories.retire, "memo"),
        (CLERK, categories.restore, "memo"),
        (CLERK, accuracy.set_accepted_error, 0.1),
        (CLERK, refits.request),
        (CLERK, refits.roll_back),
    ]:
        with pytest.raises(Forbidden):
            function(archive, user, *arguments)
