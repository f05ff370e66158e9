"""A file in, its pages out. This runs in the caller's process; `guard` runs it safely."""

from nightdesk_ml.decode.document import ANALYSIS_SIDE, Document, read_pages, usable

__all__ = ["ANALYSIS_SIDE", "Document", "read_pages", "usable"]
