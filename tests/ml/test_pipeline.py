import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from tests.ml.decode.scans import colour_page, encoded, group4, page, saved
from tests.ml.decode.test_tiff import retagged

from nightdesk_ml.bundle import Bundle
from nightdesk_ml.errors import ModelError, NightdeskError
from nightdesk_ml.pipeline import Analyzer
from nightdesk_ml.records import BadPage, FileEnd, PageResult


@pytest.fixture(scope="module")
def analyzer():
    with Analyzer(Bundle.shipped("fast"), workers=2) as analyzer:
        yield analyzer


def results(analyzer, *paths):
    return [event for _, event in analyzer.analyze(paths)]


def test_each_page_is_analysed_or_named_and_each_file_ends_once(analyzer, tmp_path):
    white = np.full((1100, 850), 255, np.uint8)
    batch = retagged(group4(page(2480, 3508), page(), white), 1, Compression=12345)
    paths = saved(tmp_path, batch, "batch"), saved(tmp_path, b"Dear Sir", "note")
    events = list(analyzer.analyze(paths))
    assert [path for path, _ in events] == [paths[0]] * 4 + [paths[1]]
    written, bad, blank, *ends = (event for _, event in events)
    assert (written.number, written.blank, written.geometry.size) == (1, False, (2480, 3508))
    assert (type(bad), bad.number, blank.number, blank.blank) == (BadPage, 2, 3, True)
    assert ends == [FileEnd(), FileEnd("not a scan: it is a text file")]
    assert np.linalg.norm(written.description.look) == pytest.approx(1, abs=1e-3)
    thumbnail = Image.open(io.BytesIO(written.thumbnail))
    assert (thumbnail.format, max(thumbnail.size)) == ("WEBP", 360)


def test_a_page_gets_its_own_description_in_any_batch(analyzer, tmp_path):
    pictures = page(), colour_page(500, 300), 255 - page()
    paths = [saved(tmp_path, encoded(p, "PNG"), str(i)) for i, p in enumerate(pictures)]
    alone = [results(analyzer, path)[0].description.look for path in paths]
    together = [found.description.look for found in results(analyzer, *paths * 7)[::2]]
    assert np.allclose(together, alone * 7, atol=0.01)
    assert not np.allclose(alone[0], alone[2], atol=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (2, 9000), (9000, 2, 3), (17, 31, 3), (40, 1900)])
def test_a_picture_of_any_shape_is_analysed(analyzer, tmp_path, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    found, *rest = results(analyzer, saved(tmp_path, encoded(noise, "PNG")))
    assert isinstance(found, PageResult), found
    assert rest == [FileEnd()]


def test_a_gpu_out_of_memory_halves_the_batch_and_fails_no_file(analyzer, tmp_path, monkeypatch):
    describe, room = analyzer._encoder.describe, 2

    def small_gpu(batch):
        if len(batch) > room:
            raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB")
        return describe(batch)

    monkeypatch.setattr(analyzer._encoder, "describe", small_gpu)
    monkeypatch.setattr(analyzer, "batch_size", 8)
    path = saved(tmp_path, group4(*[page()] * 11))
    *pages, end = results(analyzer, path)
    assert ([found.number for found in pages], end) == (list(range(1, 12)), FileEnd())
    assert analyzer.batch_size == 2
    room = 0
    with pytest.raises(NightdeskError, match="even one page"):
        results(analyzer, path)


def test_a_missing_aligner_is_no_files_fault(tmp_path):
    bundle = replace(Bundle.shipped("fast"), aligner=tmp_path)
    with pytest.raises(ModelError, match=str(tmp_path)), Analyzer(bundle, workers=1) as analyzer:
        results(analyzer, saved(tmp_path, group4(page())))
