"""Search by description, with the real towers."""

from tests.nights import fresh_archive, night, scan
from tests.plugins.text.pages import keys, search

from nightdesk.text.descriptions import can_describe
from nightdesk.text.search import Why


def test_a_description_needs_no_ocr_and_follows_exact_words(services, tmp_path):
    archive = fresh_archive(services, tmp_path, profile="accurate")
    for key, category in {
        "a/1.jpg": "handwritten",
        "a/2.jpg": "invoice",
        "b/3.jpg": "memo",
    }.items():
        archive.inbox.put(key, scan(1, category))
    archive.inbox.put("b/a handwritten note.jpg", scan(1, "budget"))
    night(archive)

    assert can_describe(archive)
    assert [(each.hit.key, each.why) for each in search(archive, "a handwritten note")[:2]] == [
        ("b/a handwritten note.jpg", Why.NAME),
        ("a/1.jpg", Why.DESCRIPTION),
    ]
    assert keys(archive, "an invoice")[0] == "a/2.jpg"
    assert "a/2.jpg" not in keys(archive, "an invoice", folder="b")
    assert keys(archive, '"3 jpg" an office memo') == ["b/3.jpg"]
    assert keys(archive, "steaming ramen") == []
