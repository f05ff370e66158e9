"""One archive, read by the real engine, and all that staff can type at it."""

import numpy as np
import pytest
from tests.nights import fresh_archive, night
from tests.plugins.text.pages import keys, printed, read, search

from nightdesk.accounts import ADMIN
from nightdesk.filters import Filters
from nightdesk.teaching.corrections import correct
from nightdesk.text import descriptions
from nightdesk.text.page import page_text
from nightdesk.text.search import Why, search_text, similar_with_words

SCANS = {
    "bills/one.tif": ["Invoice INV-2026/04417\nPay Harbour Foods\nwithin thirty days"],
    "bills/two.tif": ["Invoice INV-2026/09120\nOrder 04417 for Foods\nat the north harbour"],
    "notes/Müller zebra.tif": ["Minutes of the board\nNothing was agreed", "The harbour lease"],
}


@pytest.fixture(scope="module")
def archive(services, tesseract, tmp_path_factory):
    archive = fresh_archive(services, tmp_path_factory.mktemp("text"))
    for key, texts in SCANS.items():
        archive.inbox.put(key, printed(*texts))
    night(archive)
    assert read(archive).read == 4
    return archive


def test_a_number_is_found_first_and_pages_with_a_part_of_it_after(archive):
    first, second = search(archive, "inv-2026/04417")
    assert (first.hit.key, first.why) == ("bills/one.tif", Why.WORDS)
    assert [piece.text for piece in first.snippet if piece.marked] == ["INV-2026/04417"]
    assert (second.hit.key, second.why) == ("bills/two.tif", Why.SOME_WORDS)
    assert 1 > first.hit.score > second.hit.score > 0


def test_words_together_come_before_words_apart_and_quotes_insist(archive):
    found = search(archive, "HARBOUR föods")
    assert [(each.hit.key, each.why) for each in found[:2]] == [
        ("bills/one.tif", Why.WORDS),
        ("bills/two.tif", Why.WORDS),
    ]
    assert keys(archive, '"harbour foods"') == ["bills/one.tif"]
    assert keys(archive, '"harbour foods" lease') == []


def test_a_name_and_a_word_together_find_the_page(archive):
    assert [(f.hit.page, f.why) for f in search(archive, "muller")] == [(1, "name"), (2, "name")]
    best = search(archive, "zebra lease")[0]
    assert (best.hit.page, best.why, best.excerpt) == (2, Why.WORDS, "The harbour lease")


def test_a_near_spelling_is_found_and_says_so(archive):
    (found,) = search(archive, "minuets")
    assert found.why == Why.SOME_WORDS
    assert [piece.text for piece in found.snippet if piece.marked] == ["Minutes"]


def test_filters_and_corrections_hold_for_words(archive):
    assert keys(archive, "harbour", folder="notes") == ["notes/Müller zebra.tif"]
    hit = search(archive, "thirty")[0].hit
    other = "resume" if hit.category != "resume" else "memo"
    correct(archive, ADMIN, {hit.id: other})
    assert keys(archive, "thirty", categories=(other,)) == ["bills/one.tif"]
    assert keys(archive, "thirty", categories=(hit.category,)) == []


def test_offsets_go_through_one_list(archive):
    whole = [each.hit.id for each in search(archive, "harbour foods")]
    parts = [search_text(archive, "harbour foods", Filters(), 1, at) for at in range(4)]
    assert [each.hit.id for part in parts for each in part] == whole and len(whole) == 3


def test_words_narrow_similar_pages(archive):
    page = search(archive, "thirty")[0].hit
    found = similar_with_words(archive, page, "foods", Filters(), 10)
    assert [each.hit.key for each in found] == ["bills/two.tif"]
    assert len(similar_with_words(archive, page, "", Filters(), 10)) == 3


def test_the_page_view_marks_the_word_where_it_is_printed(archive):
    text = page_text(archive, search(archive, "thirty")[0].hit, "invoice")
    assert text.text == SCANS["bills/one.tif"][0]
    (mark,) = [word for word in text.words if word.marked]
    assert np.multiply(mark.box, (560, 700) * 2) == pytest.approx((51, 86, 122, 102), abs=5)


@pytest.mark.parametrize(
    "typed", ["", " ", '"', '""', "*", "NOT (a OR", "\\", "\0", "\ud800x", "%_", "🙂", "q" * 9000]
)
def test_nothing_that_is_typed_is_an_error(archive, typed):
    assert search(archive, typed) == []


def test_fast_searches_words_only(archive):
    assert not descriptions.can_describe(archive)
    assert search_text(archive, "invoice", Filters(), 10, by="description") == []
