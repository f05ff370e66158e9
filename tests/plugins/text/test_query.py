"""From typed and read text to tokens, terms and snippets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightdesk.text import fields
from nightdesk.text.query import Query
from nightdesk.text.snippets import snippet
from nightdesk.text.tokens import tokens


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Caf\u00e9 M\u00dcLLER", "cafe\u0301 muller"),
        ("Straße Łódź Ærø İzmir", "strasse lodz aero izmir"),
        ("INV-2026/04417", "inv2026 04417"),
        ("scan_0042.tif", "scan 0042 tif"),
        ("of\ufb01ce agree\u00adment", "office agreement"),
        ("ΟΔΌΣ", "οδος"),
        ("東京都", "東 京 都"),
    ],
)
def test_case_accents_and_punctuation_do_not_matter(text, same):
    assert tokens(text) == tokens(same)
    assert len(tokens(text)) == len(same.split()) + ("inv" in same)


def test_vowel_signs_do_not_split_a_word():
    assert tokens("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_a_word_hyphenated_at_a_lines_end_is_found_whole_and_in_halves():
    assert fields.of_text("the agree-\nment on INV-\n2026")["words"] == [
        "the agreement on inv 2026",
        "agree ment",
    ]


@pytest.mark.parametrize(
    ("typed", "quoted", "description"),
    [
        ('"red tape" old memo', [("red", "tape")], "old memo"),
        ("\u201ered tape\u201c", [("red", "tape")], ""),
        ('a 5" disk', [], 'a 5" disk'),
        ("INV-2026/04417 scan.tif", [], ""),
    ],
)
def test_quotes_make_a_phrase_and_numbers_are_no_description(typed, quoted, description):
    query = Query.parse(typed)
    assert (list(query.quoted), query.description) == (quoted, description)


def marked(query, text):
    pieces = snippet(text, Query.parse(query).find_in(text))
    return "".join(f"[{piece.text}]" if piece.marked else piece.text for piece in pieces)


def test_a_snippet_shows_the_place_with_most_of_the_query():
    shown = marked(
        "muller paid", "paid " + "and so on " * 50 + "Herr\nMüller has paid." + " x" * 200
    )
    assert shown.startswith("… ") and shown.endswith("…") and len(shown) < 180
    assert "Herr [Müller] has [paid]." in shown


def test_only_the_whole_phrase_is_marked_and_near_spellings_only_for_want_of_better():
    assert marked('"red tape"', "red ink, red tape") == "red ink, [red tape]"
    assert marked("contract", "contact the contract") == "contact the [contract]"
    assert marked("modern", "a rnodern office") == "a [rnodern] office"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(exclude_categories=()), max_size=40))
def test_any_text_can_be_typed_and_finds_itself(text):
    query = Query.parse(text)
    assert all(token and " " not in token for token in tokens(text))
    assert bool(query.find_in(text.replace("-\n", "- "))) == bool(query.terms)
