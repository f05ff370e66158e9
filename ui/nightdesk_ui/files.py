"""What the browser fetches beside the app: images, downloads and Data Docs."""

import mimetypes
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from nightdesk import exports, search
from nightdesk.errors import NotFound
from nightdesk.ids import thumbnail_key
from nightdesk.ingest import data_docs
from nightdesk.originals import open_original
from nightdesk.previews import preview
from nightdesk.search import Hit
from nightdesk.teaching import categories
from nightdesk_ui import results
from nightdesk_ui.address import Address
from nightdesk_ui.desk import desk
from nightdesk_ui.markup import render

_CACHED = {"Cache-Control": "private, max-age=3600"}
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"}


def _thumbnail(request: Request) -> Response:
    key = thumbnail_key(
        _plain(request, "model"), _plain(request, "document"), request.path_params["number"]
    )
    try:
        image = desk().archive.work.get(key)
    except NotFound:
        raise NotFound("A thumbnail is lost. `nightdesk check --repair` makes it again.") from None
    return Response(image, headers=_CACHED, media_type="image/webp")


def _straightened(request: Request) -> Response:
    image = preview(desk().archive, _page(request)).straightened
    return Response(image, headers=_CACHED, media_type="image/jpeg")


def _as_scanned(request: Request) -> Response:
    image = preview(desk().archive, _page(request)).original
    return Response(image, headers=_CACHED, media_type="image/jpeg")


def _original(request: Request) -> Response:
    hit = _page(request)

    def chunks() -> Iterator[bytes]:
        with open_original(desk().archive, hit.document) as download:
            yield from download.chunks

    return _attachment(exports.file_name(hit.key), chunks(), "application/octet-stream")


def _pdf(request: Request) -> Response:
    hit = _page(request)
    name = f"{PurePosixPath(exports.file_name(hit.key)).stem} (straightened).pdf"
    return _attachment(name, exports.as_pdf(desk().archive, hit))


def _csv(request: Request) -> Response:
    archive = desk().archive
    rows = exports.as_csv(archive, _listed(request), categories.titles(archive))
    return _attachment("nightdesk-pages.csv", rows)


def _zip(request: Request) -> Response:
    hits = _listed(request, exports.MOST_ZIPPED)
    return _attachment("nightdesk-originals.zip", exports.as_zip(desk().archive, hits))


def _checks(request: Request) -> Response:
    run = _plain(request, "run")
    names = [PurePosixPath(key).stem for key in data_docs.pages_of(desk().archive, run)]
    return HTMLResponse(render("checks", run=run, names=names, message=None))


def _check(request: Request) -> Response:
    key = f"{data_docs.PREFIX}{_plain(request, 'run')}/{request.path_params['name']}.html"
    return HTMLResponse(desk().archive.work.get(key), headers=_INERT)


def _page(request: Request) -> Hit:
    return search.find(desk().archive, request.path_params["id"])


def _plain(request: Request, name: str) -> str:
    """A part of the path that is about to become part of an object's key."""
    value = request.path_params[name]
    if value.startswith("."):
        raise NotFound("There is nothing at this address.")
    return value


def _listed(request: Request, most: int | None = None) -> Iterable[Hit]:
    query = request.query_params
    return results.to_export(Address.parse(query.get("view", "/"), query.multi_items()), most)


def _attachment(name: str, chunks: Iterator[bytes], kind: str | None = None) -> Response:
    """The first chunk is made before the answer begins, so that an error can still be told."""
    first = next(chunks, b"")
    headers = _INERT | {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Encoding": "identity",  # Else Streamlit spends a core on compressing scans.
    }
    kind = kind or mimetypes.guess_type(name)[0]
    return StreamingResponse(chain([first], chunks), headers=headers, media_type=kind)


ROUTES = [
    Route("/thumbnails/{model}/{document}/{number:int}", _thumbnail),
    Route("/pages/{id}/straightened", _straightened),
    Route("/pages/{id}/as-scanned", _as_scanned),
    Route("/pages/{id}/original", _original),
    Route("/pages/{id}/pdf", _pdf),
    Route("/export/csv", _csv),
    Route("/export/zip", _zip),
    Route("/data-docs/{run}", _checks),
    Route("/data-docs/{run}/{name}", _check),
]
