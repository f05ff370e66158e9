"""All that is done to read one page. It runs in the guarded workers."""

from pathlib import Path

import cv2
import numpy as np

from nightdesk_ml.align import straighten
from nightdesk_ml.align.scaling import to_grey
from nightdesk_ml.decode.kinds import identify
from nightdesk_ml.reading import pdf_text
from nightdesk_ml.reading.cleaning import clean, has_ink
from nightdesk_ml.reading.placing import moved
from nightdesk_ml.reading.tesseract import Tesseract
from nightdesk_ml.reading.words import Lines, Reading
from nightdesk_ml.records import Geometry, RawPage


def read_page(engine: Tesseract, page: RawPage, path: Path, geometry: Geometry) -> Reading:
    """A PDF's own text where it is sound, and OCR for the rest: a stamp, or a form's entries."""
    grey = to_grey(page.pixels)
    own = pdf_text.own_text(path, page.number, grey) if identify(path) == "PDF" else []
    rest = clean(straighten(_without(own, grey), geometry))
    seen = engine.read(rest) if has_ink(rest) else []
    lines = moved(own, Geometry(geometry.size), geometry) + seen
    return Reading(lines, geometry, "pdf" if own else "ocr")


def _without(lines: Lines, grey: np.ndarray) -> np.ndarray:
    """The page with these words painted over in the shade around them."""
    margin = max(2, max(grey.shape) // 800)
    for word in (word for line in lines for word in line):
        around = pdf_text.region(word.box, grey, margin)
        around[:] = cv2.mean(around[:: max(1, len(around) - 1)])[0]
    return grey
