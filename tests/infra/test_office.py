"""The inbox's door with TLS, scanners' keys, and the systemd unit."""

import io
import shutil
import ssl
import subprocess
import tarfile
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import urllib3
from minio import Minio, S3Error
from minio.commonconfig import CopySource
from minio.datatypes import PostPolicy
from tests.stack import certificate, nightdesk, services

from nightdesk.archive import Archive
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import systemd
from nightdesk_ops.stack.scanners import Scanners

PART = 5 * 2**20


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    home = tmp_path_factory.mktemp("office")
    opened = {"inbox_host": "127.0.0.1", **certificate(home)}
    with services(home, only=["minio", "inbox"], **opened) as settings:
        archive = Archive(settings)
        archive.inbox.ensure()
        archive.work.ensure()
        yield archive


def connect(settings, access_key, secret_key):
    pool = urllib3.PoolManager(ca_certs=str(settings.tls_cert), retries=False)
    return Minio(
        settings.inbox_url.removeprefix("https://"), access_key, secret_key, http_client=pool
    )


@pytest.fixture(scope="module")
def scanner(office):
    shown = nightdesk(office.settings.home, "scanner", "add", "front-desk").stdout
    told = {
        name: value.strip() for name, value in (line.split(": ") for line in shown.splitlines())
    }
    assert told["Endpoint"] == f"https://127.0.0.1:{office.settings.inbox_port}"
    return connect(office.settings, told["Access key"], told["Secret key"])


def put(client, key, data, bucket="inbox", **options):
    client.put_object(bucket, key, io.BytesIO(data), len(data), part_size=PART, **options)


@pytest.mark.parametrize(("key", "size"), [("2026/a b+c%20é.pdf", 10), ("large.tif", PART + 1)])
def test_a_scanner_adds_a_scan_but_cannot_replace_it(office, scanner, key, size):
    put(scanner, key, b"1" * size)
    with pytest.raises(S3Error, match="has this name already"):
        put(scanner, key, b"2" * size)
    assert office.inbox.get(key) == b"1" * size


@pytest.mark.parametrize(
    "attempt",
    [
        lambda client: client.get_object("inbox", "kept.pdf"),
        lambda client: list(client.list_objects("inbox")),
        lambda client: client.list_buckets(),
        lambda client: client.remove_object("inbox", "kept.pdf"),
        lambda client: client.copy_object("inbox", "copy.pdf", CopySource("inbox", "kept.pdf")),
        lambda client: put(client, "model", b"x", bucket="nightdesk-work"),
    ],
    ids=["read", "list", "list buckets", "delete", "copy", "another bucket"],
)
@pytest.mark.parametrize("way", ["door", "loopback"])
def test_a_scanner_can_do_nothing_else(office, scanner, attempt, way):
    office.inbox.put("kept.pdf", b"kept")
    direct = Minio(
        f"127.0.0.1:{office.settings.minio_port}", credentials=scanner._provider, secure=False
    )
    try:
        result = attempt(scanner if way == "door" else direct)
    except S3Error as error:
        assert error.code == "AccessDenied"
    else:  # MinIO names the buckets that a key has any right to.
        assert [bucket.name for bucket in result] == ["inbox"]
    assert office.inbox.get("kept.pdf") == b"kept"


def test_a_scan_cannot_be_replaced_by_an_archive_or_a_form(office, scanner):
    office.inbox.put("kept.pdf", b"kept")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("kept.pdf"))
    with pytest.raises(S3Error, match="AccessDenied"):
        put(scanner, "a.tar", packed.getvalue(), metadata={"snowball-auto-extract": "true"})
    policy = PostPolicy("inbox", datetime.now(UTC) + timedelta(minutes=5))
    policy.add_equals_condition("key", "kept.pdf")
    form = scanner.presigned_post_policy(policy) | {"key": "kept.pdf"}
    with door(office.settings) as client:
        assert client.post("/inbox", data=form, files={"file": b"new"}).status_code == 403
    assert office.inbox.get("kept.pdf") == b"kept"


def door(settings):
    trusted = ssl.create_default_context(cafile=settings.tls_cert)
    return httpx.Client(base_url=settings.inbox_url, verify=trusted, trust_env=False)


def test_the_door_needs_tls_and_a_key_and_hides_the_rest_of_minio(office):
    with door(office.settings) as client:
        assert client.put("/inbox/anonymous.pdf", content=b"x").status_code == 403
        assert client.get("/minio/health/live").status_code == 403
    with pytest.raises(httpx.TransportError):
        httpx.get(office.settings.inbox_url.replace("https", "http"), trust_env=False)


def test_a_removed_key_stops_working(office):
    scanners = Scanners(office.settings)
    client = connect(office.settings, *scanners.add("basement"))
    put(client, "before.pdf", b"x")
    assert "basement" in scanners.names()
    with pytest.raises(NightdeskError, match="has a key"):
        scanners.add("basement")
    scanners.remove("basement")
    with pytest.raises(S3Error, match="InvalidAccessKeyId"):
        put(client, "after.pdf", b"x")
    with pytest.raises(NightdeskError, match="no scanner basement"):
        scanners.remove("basement")


def test_a_key_that_is_not_the_certificates_stops_up_before_it_starts(tmp_path):
    (tmp_path / "other").mkdir()
    mixed = certificate(tmp_path) | {"tls_key": certificate(tmp_path / "other")["tls_key"]}
    with (
        pytest.raises(NightdeskError, match="a certificate and its key"),
        services(tmp_path, **mixed),
    ):
        pass


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    unit = systemd.write_unit(tmp_path / "a home, 100% odd")
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0
    assert unit.name not in checked.stderr
    assert f'"NIGHTDESK_HOME={tmp_path}/a home, 100%% odd"' in unit.read_text()


def test_no_unit_is_written_while_a_setting_would_be_lost_at_boot(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    refused = nightdesk(tmp_path, "service", check=False, profile="fast")
    assert "NIGHTDESK_PROFILE would be lost" in refused.stderr
    assert not (tmp_path / "systemd").exists()
