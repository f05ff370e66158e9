"""A present-day page of any category, the same for the same seed and installed fonts."""

from random import Random

from PIL import Image

from nightdesk_ml.generate import correspondence, published, tabular
from nightdesk_ml.generate.sheet import Sheet

LAYOUTS = {
    layout.__name__: layout
    for layout in (
        correspondence.email,
        correspondence.file_folder,
        correspondence.handwritten,
        correspondence.letter,
        correspondence.memo,
        correspondence.resume,
        published.advertisement,
        published.news_article,
        published.presentation,
        published.scientific_publication,
        published.scientific_report,
        tabular.budget,
        tabular.form,
        tabular.invoice,
        tabular.questionnaire,
        tabular.specification,
    )
}
CATEGORIES = tuple(sorted(LAYOUTS))
LETTER, A4 = (850, 1100), (827, 1169)
SIZES = {
    "presentation": [(1000, 750), (1200, 675)],
    "budget": [LETTER, A4, A4[::-1]],
    "file_folder": [(1175, 950), (950, 1175)],
}


def page(category: str, seed: int, dpi: int = 100) -> Image.Image:
    """An upright RGB page of one of `CATEGORIES`; about 850 x 1,100 pixels at 100 dpi."""
    random = Random(f"{category} {seed}")
    sheet = Sheet(random, random.choice(SIZES.get(category, [LETTER, A4])), dpi)
    LAYOUTS[category](sheet)
    return sheet.image
