import multiprocessing
import struct
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest
from tests.ml import decoder_faults as faults
from tests.ml.decode.pdfs import image, pdf
from tests.ml.decode.scans import encoded, group4, page, saved, shows
from tests.ml.decode.test_tiff import retagged

from nightdesk_ml.errors import BadFile
from nightdesk_ml.guard import Job, Worker, render
from nightdesk_ml.records import Limits

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CAPPED = Limits(page_seconds=20)


def wait_until(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def test_a_page_is_rendered_at_the_side_asked_for(tmp_path):
    path = saved(tmp_path, group4(page(), page(1500, 2000)))
    found = render(path, 2, 800)
    assert (found.number, found.size, found.pixels.shape) == (2, (1500, 2000), (800, 600))
    assert shows([found], page())
    assert render(path, 2, None).pixels.shape == (2000, 1500)
    assert render(path, 1, 800).pixels.shape == (320, 240)


@pytest.mark.parametrize("number", [0, 2])
def test_a_page_that_is_not_there_is_refused(tmp_path, number):
    with pytest.raises(BadFile, match=f"no page {number}: the last page is 1"):
        render(saved(tmp_path, group4(page())), number, 800)


def test_each_thread_gets_its_own_page(tmp_path):
    shades = list(range(0, 200, 10))
    path = faults.document(tmp_path, *shades)
    with ThreadPoolExecutor(5) as threads:
        pages = threads.map(lambda number: render(path, number, 100), range(1, 21))
    assert [found.pixels[0, 0] for found in pages] == shades


def png_bomb():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 0, 0, 0, 0)
    data = encoded(page(), "PNG")
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def pdf_bomb():
    entries, data = image(page(), jpeg=False)
    return pdf((entries.replace("240", "60000").replace("320", "60000"), data))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (png_bomb, "the limit is 300 megapixels"),
        (pdf_bomb, "the limit is 300 megapixels"),
        (lambda: retagged(group4(page()), ImageWidth=60000, ImageLength=60000), "300 megapixels"),
        (lambda: pdf(*[image(page(40, 40))] * 5001), "too many pages: the limit is 5,000"),
    ],
)
def test_the_default_limits_refuse_within_the_caps_on_memory_and_time(tmp_path, make, reason):
    with pytest.raises(BadFile, match=reason):
        render(saved(tmp_path, make()), 1, 800, CAPPED)


def test_a_file_over_two_gigabytes_is_refused_unread(tmp_path):
    path = saved(tmp_path, group4(page()))
    with path.open("ab") as file:
        file.truncate(2 * 1024**3 + 1)
    with pytest.raises(BadFile, match="the limit is 2,147,483,648 a file"):
        render(path, 1, 800, CAPPED)


def test_a_worker_outlives_the_thread_that_started_it(tmp_path):
    job = Job(faults.document(tmp_path, faults.GOOD))

    def start():
        worker = Worker(Limits(), faults.make_reporter)
        return worker, worker.page(job, 1, None)["pid"]

    with ThreadPoolExecutor(1) as thread:
        worker, pid = thread.submit(start).result()
    with closing(worker):
        assert worker.page(job, 1, None)["pid"] == pid


def test_a_worker_starts_in_a_forked_daemon_and_dies_with_it_even_when_hung(tmp_path):
    def hang():
        job = Job(faults.document(tmp_path, faults.HANGS))
        Worker(Limits(), partial(faults.make_step, tmp_path)).page(job, 1, None)

    task = multiprocessing.get_context("fork").Process(target=hang, daemon=True)
    task.start()
    sign = tmp_path / "hanging"
    worker = psutil.Process(int(wait_until(lambda: sign.exists() and sign.read_text())))
    task.kill()
    task.join()
    try:
        assert wait_until(lambda: not worker.is_running() or worker.status() == "zombie")
    except TimeoutError:
        worker.kill()
        raise
