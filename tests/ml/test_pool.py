from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest
from tests.ml import decoder_faults as faults
from tests.ml.decode.pdfs import image, pdf
from tests.ml.decode.scans import saved
from tests.ml.decoder_faults import CRASHES, GOOD, HANGS, document

from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.pool import Pool
from nightdesk_ml.records import BadPage, FileEnd, Limits


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    step = partial(faults.make_step, tmp_path_factory.mktemp("signs"))
    with closing(Pool(Limits(page_pixels=10**7), step, 2)) as pool:
        yield pool


def outcomes(pool, *paths):
    return [outcome for _, outcome in pool.read(paths, ahead=4)]


def test_files_come_in_order_each_with_its_pages_and_one_end(pool, tmp_path):
    counts = [9, 1, 0, 3, 1, 14, 0]
    paths = [
        document(tmp_path, *[GOOD] * count, name=str(i)) if count else saved(tmp_path, b"", str(i))
        for i, count in enumerate(counts)
    ]
    expected = []
    for path, count in [*zip(paths, counts, strict=True), (paths[0], 9)]:
        end = FileEnd(None if count else "empty file: it has no bytes")
        expected += [(path, outcome) for outcome in (*range(1, count + 1), end)]
    assert list(pool.read([*paths, paths[0]], ahead=4)) == expected


def test_a_new_file_under_an_old_name_is_read_anew(pool, tmp_path):
    assert outcomes(pool, document(tmp_path, GOOD, GOOD)) == [1, 2, FileEnd()]
    assert outcomes(pool, document(tmp_path, GOOD)) == [1, FileEnd()]


def test_paths_are_taken_only_a_little_ahead(pool, tmp_path):
    path, taken, ended = document(tmp_path, GOOD), 0, 0

    def paths():
        nonlocal taken
        for taken in range(1, 41):  # noqa: B007
            yield path

    for _, outcome in pool.read(paths(), ahead=4):
        assert taken - ended <= 4
        ended += isinstance(outcome, FileEnd)
    assert ended == 40


@pytest.mark.parametrize("error", [ConnectionError("outage"), BadFile("not ours")])
def test_an_error_of_the_paths_comes_through_unchanged(pool, tmp_path, error):
    def paths():
        yield from [document(tmp_path, GOOD)] * 6
        raise error

    with pytest.raises(type(error)) as raised:
        list(pool.read(paths(), ahead=4))
    assert raised.value is error


def test_a_reading_that_is_dropped_leaves_the_pool_fit_for_the_next(pool, tmp_path):
    with closing(pool.read([document(tmp_path, *[GOOD] * 30, name="long")], ahead=4)) as events:
        next(events)
    assert outcomes(pool, document(tmp_path, GOOD)) == [1, FileEnd()]


def test_a_page_that_crashes_the_decoder_costs_only_itself(pool, tmp_path):
    first, crashed, *rest = outcomes(pool, document(tmp_path, GOOD, CRASHES, GOOD))
    assert (first, crashed.number, rest) == (1, 2, [3, FileEnd()])
    assert crashed.reason == "crashed the decoder: 3 times, the last with 'Segmentation fault'"


def test_a_file_that_devours_memory_costs_only_itself(pool, tmp_path):
    files = document(tmp_path, faults.DEVOURS, name="greedy"), document(tmp_path, GOOD)
    end, *rest = outcomes(pool, *files)
    assert end.error.startswith("too much memory")
    assert rest == [1, FileEnd()]


def test_a_decoder_killed_from_outside_condemns_no_file(pool, tmp_path):
    path = document(tmp_path, GOOD, faults.KILLED_ONCE, GOOD)
    assert outcomes(pool, path) == [1, 2, 3, FileEnd()]


def test_a_fault_of_the_machine_is_raised(pool, tmp_path):
    with pytest.raises(OSError, match="No space left"):
        outcomes(pool, document(tmp_path, faults.DISK_FAILS))


def test_a_decoder_that_cannot_start_is_no_files_fault(tmp_path):
    broken = Pool(Limits(), faults.fail_to_start, 1)
    with closing(broken), pytest.raises(NightdeskError, match=r"can't start \(exit code 3"):
        outcomes(broken, document(tmp_path, GOOD))


def test_pages_past_their_time_are_named_and_a_file_full_of_them_is_given_up(tmp_path):
    path = document(tmp_path, HANGS, GOOD, HANGS, HANGS, GOOD, *[HANGS] * 50)
    with closing(Pool(Limits(page_seconds=2), faults.make_step, 2)) as pool:
        found = outcomes(pool, path, document(tmp_path, GOOD, name="next"))
    slow = [BadPage(number, "too slow: the limit is 2 s a page") for number in (1, 3, 4)]
    assert found[:4] == [slow[0], 2, *slow[1:]]
    assert {page.reason.split(":")[0] for page in found[4:55]} == {"not tried"}
    assert found[55:] == [FileEnd(), 1, FileEnd()]


def test_two_thousand_pages_need_no_more_memory_than_twenty(tmp_path):
    scan = image(np.random.default_rng(0).integers(0, 256, (200, 150), np.uint8))
    path = saved(tmp_path, pdf(*[scan] * 2000))
    assert path.stat().st_size > 50e6
    with closing(Pool(Limits(), faults.make_reporter, 1)) as pool:
        *reports, _ = outcomes(pool, path)
    sizes = [report["rss"] for report in reports]
    assert len(sizes) == 2000
    assert max(sizes) - max(sizes[:20]) < 8e6
    assert not reports[-1]["torch"]
    assert not psutil.pid_exists(reports[-1]["pid"])
