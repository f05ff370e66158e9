import numpy as np
import pytest

from nightdesk_ml import generate
from nightdesk_ml.bundle import Bundle
from nightdesk_ml.decode import read_pages
from nightdesk_ml.generate import fonts


def test_every_shipped_category_can_be_generated():
    assert Bundle.shipped("fast").card.categories == generate.CATEGORIES


@pytest.mark.parametrize("category", generate.CATEGORIES)
def test_a_seed_gives_one_page_and_another_seed_another(category):
    first, again, other = (generate.page(category, seed) for seed in (0, 0, 1))
    assert first.tobytes() == again.tobytes() != other.tobytes()
    assert np.asarray(first).std() > 3


def test_a_machine_with_no_fonts_still_gets_print(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", dict)
    monkeypatch.setattr(fonts, "faces", fonts.faces.__wrapped__)
    assert fonts.faces("hand") == [(None, None)]
    assert (np.asarray(generate.page("scientific_publication", 3)) < 128).mean() > 0.01


def test_samples_are_readable_varied_and_the_same_each_time(tmp_path):
    paths, again = (generate.write_samples(tmp_path / name, 7) for name in "ab")
    pages = {path.suffix: len(list(read_pages(path))) for path in paths}
    assert pages == {".jpg": 1, ".png": 1, ".pdf": 2, ".tif": 2}
    assert len({path.parent for path in paths}) > 1
    assert [path.read_bytes() for path in paths] == [path.read_bytes() for path in again]
