"""Scans with chosen words on them, and shorthand for reading and searching."""

import io

from PIL import Image, ImageDraw, ImageFont

from nightdesk.catalog.tables import now
from nightdesk.filters import Filters
from nightdesk.ingest.runs import Request
from nightdesk.text.read import read_text
from nightdesk.text.search import search_text


def read(archive, asked=None, seconds=60, **request):
    return read_text(archive, Request(**request), asked or now(), seconds)


def search(archive, query, limit=20, **filters):
    return search_text(archive, query, Filters(**filters), limit)


def keys(archive, query, **filters):
    return [found.hit.key for found in search(archive, query, **filters)]


def printed(*texts):
    """A TIFF with a page for each text."""
    images = [Image.new("L", (560, 700), 255) for _ in texts]
    for image, text in zip(images, texts, strict=True):
        ImageDraw.Draw(image).text((50, 80), text, 0, ImageFont.load_default(22), spacing=14)
    data = io.BytesIO()
    images[0].save(data, "TIFF", save_all=True, append_images=images[1:])
    return data.getvalue()
