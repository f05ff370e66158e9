"""Refits, beside the nights, switches and erasures that can cross them."""

import shutil

import pytest
from sqlalchemy import select
from tests.nights import night, with_settings
from tests.plugins.teaching import made_up
from tests.plugins.teaching.staff import CLERK, correct, pages, refit, shown, teach_receipts
from tests.stack import eventually

from nightdesk import labels, models
from nightdesk.accounts import ADMIN
from nightdesk.catalog.teaching_tables import corrections as corrections_table
from nightdesk.errors import Outage
from nightdesk.forget import forget
from nightdesk.ingest import publish
from nightdesk.teaching import corrections, fitting, refits, relabel
from nightdesk.teaching.lessons import Choice, _fair_share
from nightdesk_ml.errors import ModelError

RECEIPTS = {("receipt", False)}


def heads(archive):
    return [labels.read_head(archive, entry.key) for entry in archive.work.entries("heads/")]


def test_ten_examples_find_the_rest_change_nothing_else_and_can_be_rolled_back(office):
    teach_receipts(office)
    before = pages(office)

    fitting.catch_up(office, nightly=True)

    assert set(shown(office, "receipt")) == RECEIPTS
    assert pages(office)[:48] == before[:48]
    (promoted,) = refits.history(office, 5)
    assert promoted.in_use and "gets 10 right and the one before it 0" in promoted.summary

    refits.roll_back(office, ADMIN)
    fitting.catch_up(office, nightly=True)
    assert pages(office) == before
    assert [each.outcome for each in refits.history(office, 5)] == ["rolled back"]


def test_a_refit_asked_for_in_the_app_is_done_by_another_process(office, monkeypatch):
    teach_receipts(office)
    monkeypatch.undo()

    refits.request(office, ADMIN)

    assert refits.progress(office).busy
    eventually(lambda: not refits.progress(office).busy, 180)
    assert {name for name, _ in shown(office, "receipt")} == {"receipt"}


def test_a_head_that_does_worse_on_unseen_corrections_is_not_promoted(office, monkeypatch):
    teach_receipts(office)
    good, fit = refit(office), fitting.fit
    correct(office, pages(office, "memo")[:1], "memo")
    monkeypatch.setattr(fitting, "fit", lambda *given: _forgetful(fit(*given)))

    assert refit(office).outcome == "rejected"
    assert [each.id for each in refits.history(office, 5) if each.in_use] == [good.id]
    assert set(shown(office, "receipt")) == RECEIPTS


def _forgetful(head):
    head.unseen[0] = "form"
    return head


def test_a_publish_that_a_promotion_overtakes_ends_with_the_new_heads_labels(office, monkeypatch):
    teach_receipts(office)
    made_up.put(office, "receipt", 5, first=20)
    checked = publish._check

    def check_then_refit(*arguments):
        found = checked(*arguments)
        fitting.catch_up(office, nightly=True)
        return found

    monkeypatch.setattr(publish, "_check", check_then_refit)
    night(office)

    assert shown(office, "receipt") == [*RECEIPTS] * 25


def test_relabelling_yields_to_a_correction_and_is_finished_after_an_outage(office, monkeypatch):
    teach_receipts(office)
    verdicts = labels.Heads.verdicts

    def down(*_):
        raise Outage("The store is down.")

    def judge_then_correct(*arguments):
        correct(office, pages(office, "receipt")[-1:], "form")
        return verdicts(*arguments)

    monkeypatch.setattr(labels.Heads, "verdicts", down)
    with pytest.raises(Outage):
        refit(office)
    assert refits.progress(office) == refits.Progress(False, True, "The store is down.")
    monkeypatch.setattr(labels.Heads, "verdicts", judge_then_correct)
    fitting.catch_up(office)

    assert shown(office, "receipt") == [*RECEIPTS] * 19 + [("form", False)]
    assert relabel.relabel(office, pages(office)[0].model) == 0


def test_the_head_is_refitted_before_search_moves_to_a_new_model(office, tmp_path):
    teach_receipts(office)
    refit(office)
    old, folder = pages(office)[0].model, tmp_path / "model"
    shutil.copytree(models.configured(office.settings).encoder, folder)
    (folder / "other.json").write_text("{}")

    night(with_settings(office, model=folder), redo="stale")

    assert pages(office)[0].model != old
    assert set(shown(office, "receipt")) == RECEIPTS
    assert sum(hit.corrected for hit in pages(office)) == 10
    fitting.catch_up(office, nightly=True)
    assert len(heads(office)) == 1


def test_a_forgotten_document_leaves_every_table_and_every_stored_head(office):
    teach_receipts(office)
    refit(office)
    refit(office)
    example, anchor = pages(office, "receipt")[0], pages(office, "memo")[0]
    gone = {example.document, anchor.document}
    assert all(gone <= set(head.lessons.documents) for head in heads(office))

    office.inbox.delete([example.key, anchor.key])
    forget(office, [example.key, anchor.key])

    assert [gone & set(head.lessons.documents) for head in heads(office)] == [set(), set()]
    with office.catalog.read() as db:
        assert len(set(db.scalars(select(corrections_table.c.document))) - gone) == 9
        assert len(db.execute(select(corrections_table)).all()) == 9
    assert set(shown(office, "receipt")) == RECEIPTS


def test_a_lost_head_is_named_and_refitted_and_goes_with_its_corrections(office):
    before, decision = shown(office), teach_receipts(office)
    refit(office)
    office.work.delete([entry.key for entry in office.work.entries("heads/")])

    with pytest.raises(ModelError, match="nightdesk refit"):
        labels.Heads.load(office, pages(office)[0].model)
    assert refit(office).in_use and len(heads(office)) == 1

    corrections.undo(office, CLERK, decision)
    refit(office)
    assert shown(office) == before


def test_a_flood_of_one_category_does_not_crowd_out_the_older_examples_of_another():
    flood = [Choice(str(n), str(n), "letter") for n in range(5000)]
    chosen = _fair_share([*flood, Choice("old", "old", "receipt")])
    assert len(chosen) == 2500 and chosen[1].page == "old"
