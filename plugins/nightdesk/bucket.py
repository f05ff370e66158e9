"""One bucket of an S3 service, through plain S3 calls only."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any
from urllib.parse import urlsplit

import urllib3
from minio import Minio, S3Error
from minio.deleteobjects import DeleteObject
from minio.error import MinioException

from nightdesk.errors import NotFound, Outage
from nightdesk.settings import Settings

FILE_TIME = "x-amz-meta-mtime"
"""The file's own modification time in Unix seconds, under the name that rclone uses too."""
_CHUNK = 1024**2


class Refused(Outage):
    """The store is up, and said no to this request."""


@dataclass(frozen=True, slots=True)
class Entry:
    """An object as the listing shows it. The ETag is a hint of change, not an identity."""

    key: str
    etag: str
    size: int
    modified: datetime


@dataclass(frozen=True)
class Download:
    """An open object. `date` is the file's own time where that was recorded."""

    chunks: Iterator[bytes]
    size: int
    etag: str
    date: datetime


def addressable(key: str) -> bool:
    """HTTP cannot name a key that is blank, or has `.` or `..` for a folder."""
    return bool(key.strip()) and not {".", ".."} & set(key.split("/"))


def connect(settings: Settings) -> Minio:
    if not settings.s3_secret_key.get_secret_value():
        raise Outage(f"Nightdesk has not been started in {settings.home}. Run `nightdesk up`.")
    url = urlsplit(settings.s3_endpoint)
    pool = urllib3.PoolManager(
        timeout=urllib3.Timeout(connect=5, read=120),
        maxsize=16,
        retries=urllib3.Retry(3, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504]),
    )
    return Minio(
        url.netloc,
        settings.s3_access_key,
        settings.s3_secret_key.get_secret_value(),
        secure=url.scheme == "https",
        region=settings.s3_region,
        http_client=pool,
    )


@dataclass(frozen=True)
class Bucket:
    """Keys are opaque: they are never normalised, and never become paths."""

    client: Minio
    name: str

    def ensure(self) -> None:
        with self._errors():
            if not self.client.bucket_exists(self.name):
                self.client.make_bucket(self.name)

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        with self._errors():
            yield from map(_entry, self.client.list_objects(self.name, prefix, recursive=True))

    def stat(self, key: str) -> Entry | None:
        with suppress(NotFound), self._errors(key):
            return _entry(self.client.stat_object(self.name, key))
        return None

    @contextmanager
    def open(self, key: str, etag: str | None = None) -> Iterator[Download]:
        """Stream an object. With `etag`, one that has been overwritten counts as not found."""
        with self._errors(key):
            headers = {"If-Match": f'"{etag}"'} if etag else None
            response = self.client.get_object(self.name, key, request_headers=headers)  # type: ignore[arg-type]
            try:
                size = int(response.headers["content-length"])
                # A stored Content-Encoding is the uploader's claim, not ours to act on.
                chunks = response.stream(_CHUNK, decode_content=False)
                yield Download(
                    chunks, size, response.headers["etag"].strip('"'), _date(response.headers)
                )
            finally:
                response.close()
                response.release_conn()

    def get(self, key: str) -> bytes:
        with self.open(key) as download:
            return b"".join(download.chunks)

    def put(self, key: str, data: bytes) -> None:
        with self._errors(key):
            self.client.put_object(self.name, key, io.BytesIO(data), len(data))

    def put_stream(self, key: str, stream: IO[bytes], size: int, file_time: float) -> None:
        metadata: Any = {FILE_TIME: str(int(file_time))}
        with self._errors(key):
            self.client.put_object(self.name, key, stream, size, metadata=metadata)  # type: ignore[arg-type]

    def delete(self, keys: Iterable[str]) -> None:
        with self._errors():
            for failure in self.client.remove_objects(self.name, map(DeleteObject, keys)):
                raise Outage(f"The object store could not delete {failure.name!r}: {failure.code}.")

    @contextmanager
    def _errors(self, key: str | None = None) -> Iterator[None]:
        if key is not None and not addressable(key):
            raise NotFound(f"{key!r} is not a key that can be asked for.")
        try:
            yield
        except S3Error as error:
            if error.code in ("NoSuchKey", "PreconditionFailed"):
                raise NotFound(f"{key!r} is no longer in the bucket {self.name}.") from None
            raise Refused(
                f"The object store refused a request to the bucket {self.name}: "
                f"{error.code}: {error.message}"
            ) from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise Outage(
                "The object store is not answering, or its disk is full. "
                "Check it with `nightdesk status`, and start it with `nightdesk up`."
            ) from error


def _entry(found: Any) -> Entry:
    modified = found.last_modified.replace(microsecond=0)
    return Entry(found.object_name, found.etag or "", found.size or 0, modified)


def _date(headers: urllib3.HTTPHeaderDict) -> datetime:
    try:
        return datetime.fromtimestamp(int(float(headers[FILE_TIME])), UTC)
    except (KeyError, ValueError, OverflowError, OSError):
        return parsedate_to_datetime(headers["last-modified"])
