import pytest

from nightdesk_ml.litter import is_litter


@pytest.mark.parametrize(
    "name",
    [
        "1998/",
        "1998_$folder$",
        "1998/THUMBS.DB",
        ".DS_Store",
        "a/._letter.pdf",
        "a\\Desktop.ini",
        "a/~$budget.xlsx",
        "__MACOSX/a/letter.pdf",
        "a/@eaDir/letter.pdf/SYNOFILE_THUMB_M.jpg",
        "letter.pdf:Zone.Identifier",
    ],
)
def test_what_systems_leave_behind_is_litter(name):
    assert is_litter(name)


@pytest.mark.parametrize(
    "name", ["letter", ".letter.pdf", "a._b.tif", "Thumbs.db.pdf", "._a/b.pdf", "a.tmp", "a.docx"]
)
def test_whatever_may_be_a_document_is_not(name):
    assert not is_litter(name)
