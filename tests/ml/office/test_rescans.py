import cv2
import numpy as np
import pytest
from tests.ml.office.forms import entries, filled, scanned

from nightdesk_ml.office.rescans import SAME, mismatch


@pytest.mark.parametrize("form", [1, 2, 3])
def test_two_scans_of_a_form_are_one_sheet_and_a_copy_with_one_other_entry_is_not(form):
    written = entries(form)
    sheet, copy = filled(form, written), filled(form, [*written[:3], entries(form + 50)[3]])
    first = scanned(sheet, 3 * form)

    assert mismatch(first, scanned(sheet, 3 * form + 1)) <= SAME
    assert mismatch(first, scanned(copy, 3 * form + 1)) > SAME


def test_entries_in_pencil_tell_copies_apart():
    first, second = (scanned(filled(4, entries(seed), ink=150), seed) for seed in (0, 1))
    assert mismatch(first, second) > SAME


def test_a_sheet_fed_upside_down_and_with_some_slip_is_the_same_sheet():
    sheet = filled(5, entries(5))
    rows, columns = np.indices(sheet.shape, np.float32)
    slipped = cv2.remap(sheet, columns, rows + 4 * np.sin(rows / 300), cv2.INTER_LINEAR, None, 1)
    assert mismatch(scanned(sheet, 0), scanned(np.rot90(slipped, 2), 1)) <= SAME


@pytest.mark.parametrize("shape", [(800, 600), (1, 1), (3, 4000), (700, 500, 3)])
def test_pages_with_nothing_to_lay_over_each_other_are_not_rescans(shape):
    empty = np.full(shape, 255, np.uint8)
    assert mismatch(empty, empty) > SAME
