"""The inbox's door to the network: TLS in front of a MinIO that stays on loopback.

MinIO checks each request's signature. The door keeps out all that is not the inbox, and stops
a scan from being replaced, which no S3 policy can: to S3, adding and overwriting are one right.
"""

import httpx
import uvicorn
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from nightdesk.settings import Settings

_NOT_SENT_ON = (b"connection", b"expect", b"if-none-match", b"if-match")
# With these, MinIO unpacks an archive or acts as a replica, and checks no condition.
_MINIO_EXTENSIONS = ("x-minio-", "x-amz-meta-snowball", "x-amz-meta-minio-snowball")


def create_app(settings: Settings) -> ASGIApp:
    minio = httpx.AsyncClient(timeout=300, trust_env=False, limits=httpx.Limits())

    async def forward(request: Request) -> Response:
        if not _allowed(request, settings.inbox_bucket):
            return _error(403, "AccessDenied", "This port only takes new scans for the inbox.")
        headers = [(name, value) for name, value in request.headers.raw if name not in _NOT_SENT_ON]
        writes = request.method in ("PUT", "POST")
        if writes:
            headers.append((b"if-none-match", b"*"))
        query = request.scope["query_string"]
        # Byte for byte, because the signature covers it.
        target = request.scope["raw_path"] + (b"?" + query if query else b"")
        onward = httpx.Request(
            request.method,
            settings.s3_endpoint,
            headers=headers,
            content=request.stream() if writes else None,
            extensions={"target": target},
        )
        try:
            answer = await minio.send(onward, stream=True)
        except (httpx.TransportError, ClientDisconnect):
            return _error(503, "ServiceUnavailable", "The inbox is not answering. Try again.")
        if answer.status_code == 412:
            await answer.aclose()
            return _error(412, "PreconditionFailed", "A scan has this name already. Use another.")
        closing = BackgroundTask(answer.aclose)
        return StreamingResponse(
            answer.aiter_raw(), answer.status_code, answer.headers, None, closing
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        response = await forward(Request(scope, receive))
        await response(scope, receive, send)

    return app


def _allowed(request: Request, inbox: str) -> bool:
    bucket, _, key = request.scope["path"].removeprefix("/").partition("/")
    if bucket != inbox or any(name.startswith(_MINIO_EXTENSIONS) for name in request.headers):
        return False
    if not key.strip("/"):  # A form upload, posted to the bucket, would name its key in its body.
        return request.method in ("GET", "HEAD")
    return request.method != "DELETE" or "uploadId" in request.query_params


def _error(status: int, code: str, message: str) -> Response:
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Response(body, status, media_type="application/xml")


def main() -> None:
    settings = Settings.load()
    assert settings.inbox_host and settings.tls_cert
    uvicorn.run(
        create_app(settings),
        host=settings.inbox_host,
        port=settings.inbox_port,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        lifespan="off",
        ws="none",
        access_log=False,  # A presigned URL is a credential.
        server_header=False,
        date_header=False,
    )


if __name__ == "__main__":
    main()
