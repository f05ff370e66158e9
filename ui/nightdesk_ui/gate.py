"""Lets nobody past the sign-in page without a session, on HTTP and WebSocket alike."""

import re
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from nightdesk.errors import NotFound, Outage
from nightdesk.sessions import LIFETIME, TooManyTries, WrongPassword
from nightdesk_ml.errors import NightdeskError
from nightdesk_ui.desk import desk
from nightdesk_ui.markup import render

_OPEN = ("/healthz", "/sign-in")
_LONGEST_FORM = 32 * 1024
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_STATUS = {WrongPassword: 401, NotFound: 404, TooManyTries: 429, Outage: 503}
_HEADERS = {
    # Streamlit loads a component's script from a blob.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' blob:; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
    "object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await _refusal(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            return await WebSocketClose(1008)(scope, receive, send)
        return await (refusal or self._app)(scope, receive, send_with_headers)


def explain(request: HTTPConnection, error: NightdeskError) -> Response:
    """A known error as one sentence."""
    status = _STATUS.get(type(error), 400)
    if _wants_page(request):
        return HTMLResponse(render("sorry", message=str(error)), status)
    return PlainTextResponse(str(error), status)


async def _refusal(request: HTTPConnection) -> Response | None:
    # SameSite does not tell one port of a machine from another; the origin does.
    origin = request.headers.get("origin")
    if origin and origin.partition("://")[2] != request.headers.get("host"):
        return PlainTextResponse("Requests from other sites are refused.", 403)
    path = request.scope["path"]
    if path in _OPEN:
        return None
    try:
        if await run_in_threadpool(desk().sessions.user, _token(request)):
            return None
    except NightdeskError as error:
        return explain(request, error)
    if not _wants_page(request):
        return PlainTextResponse("You are not signed in. Reload to sign in.", 401)
    wanted = f"{quote(path)}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
    return RedirectResponse("/sign-in" + f"?{urlencode({'next': wanted})}" * (wanted != "/"), 303)


async def _sign_in(request: Request) -> Response:
    if request.method != "POST":
        return HTMLResponse(render("sign_in", name="", message=None))
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    name, sessions = form.get("name", ""), desk().sessions
    address = request.client.host if request.client else ""
    try:
        token = await run_in_threadpool(sessions.sign_in, name, form.get("password", ""), address)
    except NightdeskError as error:
        page = render("sign_in", name=name, message=str(error))
        return HTMLResponse(page, _STATUS.get(type(error), 400))
    wanted = request.query_params.get("next", "")
    response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
    response.set_cookie(
        sessions.cookie_name,
        token,
        max_age=int(LIFETIME.total_seconds()),
        secure=bool(desk().archive.settings.tls_cert),
        httponly=True,
        samesite="lax",
    )
    return response


def _sign_out(request: Request) -> Response:
    desk().sessions.sign_out(_token(request))
    response = RedirectResponse("/sign-in", 303, {"Clear-Site-Data": '"cache"'})
    response.delete_cookie(desk().sessions.cookie_name)
    return response


def _wants_page(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _token(request: HTTPConnection) -> str:
    return request.cookies.get(desk().sessions.cookie_name, "")


ROUTES = [
    Route("/healthz", lambda _: PlainTextResponse("ok")),
    Route("/sign-in", _sign_in, methods=["GET", "POST"], max_body_size=_LONGEST_FORM),
    Route("/sign-out", _sign_out, methods=["POST"]),
]
