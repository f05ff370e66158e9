"""Made-up, present-day pages: for training, for tests and as sample scans."""

from nightdesk_ml.generate.pages import CATEGORIES, page
from nightdesk_ml.generate.samples import write_samples

__all__ = ["CATEGORIES", "page", "write_samples"]
