"""Services that many tests share, since they are slow to start."""

import pytest


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    """The settings of a running MinIO and index. Give each test its own buckets and prefix."""
    from tests.stack import services

    with services(tmp_path_factory.mktemp("services")) as settings:
        yield settings


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """The settings of a whole running stack, with the `fast` profile. Leave it healthy."""
    from tests.stack import full_stack

    with full_stack(tmp_path_factory.mktemp("stack"), retry_seconds=2) as settings:
        yield settings


@pytest.fixture(scope="session")
def tesseract(tmp_path_factory):
    """Installed as `nightdesk up` does it, once for each user."""
    from nightdesk_ops.stack import conda

    home = tmp_path_factory.mktemp("tesseract")
    (home / "logs").mkdir()
    conda.install_tesseract(home)
