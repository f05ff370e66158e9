"""Puts the steps of alignment in order."""

from pathlib import Path

from nightdesk_ml.align.ink import find_ink
from nightdesk_ml.align.scaling import to_grey
from nightdesk_ml.align.skew import find_skew
from nightdesk_ml.records import Geometry, RawPage


class Aligner:
    @classmethod
    def load(cls, folder: Path) -> "Aligner":
        return cls()

    def find(self, page: RawPage) -> Geometry:
        return Geometry(page.size, skew=find_skew(find_ink(to_grey(page.pixels))))
