"""What the text tower expects each category to look like."""

from collections.abc import Sequence

import numpy as np

from nightdesk_ml.classify.readout import unit
from nightdesk_ml.classify.text import TextTower

TEMPLATES = ("{}", "a scanned document: {}", "an image of a page: {}")
NAMES = {
    "advertisement": ("an advertisement", "a magazine advert", "a promotional flyer"),
    "budget": ("a budget", "a financial spreadsheet", "a table of planned expenses"),
    "email": ("an email", "a printed email message", "an email with from, sent, to and subject"),
    "file_folder": ("a file folder", "a folder with a label on its tab"),
    "form": ("a form", "an application form with fields to fill in", "an official form"),
    "handwritten": ("a handwritten note", "a page of handwriting"),
    "invoice": ("an invoice", "a bill for payment", "an invoice with items, prices and a total"),
    "letter": ("a letter", "a typed business letter with a signature"),
    "memo": ("a memo", "an interoffice memorandum"),
    "news_article": ("a news article", "a newspaper clipping"),
    "presentation": ("a presentation slide", "a powerpoint slide", "a slide from a talk"),
    "questionnaire": ("a questionnaire", "a survey with multiple choice questions"),
    "resume": ("a resume", "a curriculum vitae"),
    "scientific_publication": ("a scientific paper", "a page of an academic journal article"),
    "scientific_report": ("a scientific report", "an internal laboratory report"),
    "specification": ("a specification sheet", "a technical data sheet"),
}


def category_vectors(categories: Sequence[str], tower: str | None) -> np.ndarray:
    """Unit vectors, (categories, 768). A category that is not in `NAMES` goes by its own name."""
    text = TextTower(None, tower)
    vectors = []
    for category in categories:
        names = NAMES.get(category, (category.replace("_", " "),))
        prompts = [template.format(name) for name in names for template in TEMPLATES]
        vectors.append(text.embed(prompts).mean(0))
    return unit(np.stack(vectors))
