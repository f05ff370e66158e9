"""Finds how a page lies in its image, and draws it cropped, upright and straight."""

from nightdesk_ml.align.aligner import Aligner
from nightdesk_ml.align.bundle import SHIPPED
from nightdesk_ml.align.drawing import straighten

__all__ = ["SHIPPED", "Aligner", "straighten"]
