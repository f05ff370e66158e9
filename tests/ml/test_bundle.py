import io
import shutil
import zipfile

import pytest

from nightdesk_ml.bundle import Bundle
from nightdesk_ml.errors import ModelError

FAST = Bundle.shipped("fast")


def test_a_bundle_comes_back_from_its_bytes_even_over_another(tmp_path):
    Bundle.unpack(FAST.pack(), tmp_path)
    accurate = Bundle.shipped("accurate")
    copy = Bundle.unpack(accurate.pack(), tmp_path)
    assert (copy.version, copy.card) == (accurate.version, accurate.card)
    assert copy.version != FAST.version


def test_the_version_follows_weights_and_not_notes_or_litter(tmp_path):
    folder = shutil.copytree(FAST.encoder, tmp_path / "mine")
    (folder / "CARD.md").write_text("Reworded.")
    (folder / "._model.json").write_text("Left by a Mac.")
    assert Bundle(folder, FAST.aligner).version == FAST.version
    next(folder.glob("*.safetensors")).write_bytes(b"retrained")
    assert Bundle(folder, FAST.aligner).version != FAST.version


@pytest.mark.parametrize(
    ("name", "comment"),
    [("encoder/../../x", b"nightdesk bundle 1"), ("encoder/x", b"nightdesk bundle 2")],
)
def test_an_archive_of_another_layout_is_refused_unwritten(tmp_path, name, comment):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = comment
        archive.writestr(name, b"")
    with pytest.raises(ModelError, match="another version"):
        Bundle.unpack(packed.getvalue(), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_damage_and_absence_are_named(tmp_path):
    with pytest.raises(ModelError, match="damaged"):
        Bundle.unpack(FAST.pack()[:-100], tmp_path)
    with pytest.raises(ModelError, match="is not a model"):
        Bundle(tmp_path, FAST.aligner).pack()
    with pytest.raises(ModelError, match="accurate or fast"):
        Bundle.shipped("quick")
