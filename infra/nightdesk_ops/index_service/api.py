"""The routes, and the key that guards them."""

import json
import re
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hmac import compare_digest
from importlib.metadata import version

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nightdesk_ops.index_service.refusal import Refusal, unsupported
from nightdesk_ops.index_service.store import Store

_MAX_BODY = 32 * 2**20
"""A Qdrant server's own limit, so that what works here works there."""
_COLLECTION = re.compile(r"/collections/([^/]+)(.*)")
_READS = {
    "POST /points": "retrieve",
    "POST /points/scroll": "scroll",
    "POST /points/count": "count",
    "POST /points/query": "query",
    "POST /points/query/batch": "query_batch",
    "POST /facet": "facet",
}
_WRITES = {
    "PUT /index": "index",
    "PUT /points": "upsert",
    "POST /points/delete": "delete",
    "POST /points/payload": "set_payload",
    "PUT /points/payload": "overwrite_payload",
    "POST /points/payload/delete": "delete_payload",
    "POST /points/batch": "batch",
}


def create_app(store: Store, key: str) -> Starlette:
    about = {"title": "Nightdesk's embedded index", "version": version("qdrant-client")}

    async def respond(request: Request) -> Response:
        try:
            if not compare_digest(request.headers.get("api-key", "").encode(), key.encode()):
                raise Refusal(401, "Must provide a valid API key")
            if request.url.path == "/":
                return JSONResponse(about)
            body = await request.body()
            result = await run_in_threadpool(_route, store, request.method, request.url.path, body)
        except Refusal as refusal:
            return JSONResponse({"status": {"error": refusal.reason}}, refusal.status)
        except OSError as error:
            return JSONResponse({"status": {"error": str(error)}}, 500)
        envelope = b'{"status":"ok","time":0,"result":%s}' % result
        return Response(envelope, media_type="application/json")

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=store.tend, daemon=True).start()
        yield
        store.close()

    methods = ["GET", "PUT", "POST", "PATCH", "DELETE"]
    return Starlette(routes=[Route("/{path:path}", respond, methods=methods)], lifespan=lifespan)


def _route(store: Store, method: str, path: str, body: bytes) -> bytes:
    if len(body) > _MAX_BODY:
        raise Refusal(400, f"Payload error: JSON payload is larger than {_MAX_BODY} bytes.")
    if (method, path) == ("GET", "/collections"):
        return json.dumps({"collections": [{"name": name} for name in store.names()]}).encode()
    if found := _COLLECTION.fullmatch(path):
        name, call = found[1], f"{method} {found[2]}".strip()
        if call in _READS:
            return store[name].read(_READS[call], body)
        if call in _WRITES:
            return store[name].write(_WRITES[call], body)
        if call == "GET /exists":
            return json.dumps({"exists": store.holds(name)}).encode()
        if call == "DELETE":
            return json.dumps(store.delete(name)).encode()
        if call == "PUT":
            store.create(name, body or b"{}")
            return b"true"
    raise unsupported(f"{method} {path}")
