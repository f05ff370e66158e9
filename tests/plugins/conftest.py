from uuid import uuid4

import pytest
from tests.nights import fresh_archive


@pytest.fixture
def archive(services, tmp_path):
    return fresh_archive(services, tmp_path / uuid4().hex)
