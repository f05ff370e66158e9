import pytest
from tests.nights import night
from tests.plugins.teaching import made_up

from nightdesk.ingest import analyze, checks
from nightdesk.teaching import background
from nightdesk_ml.classify.card import ModelCard


@pytest.fixture
def office(archive, monkeypatch):
    """24 letters, 24 memos and 20 receipts. Background work waits for the test's `catch_up`."""
    monkeypatch.setattr(analyze, "Analyzer", made_up.Analyzer)
    monkeypatch.setattr(background, "start", lambda archive: None)
    monkeypatch.setattr(checks, "check_results", lambda *_: True)
    monkeypatch.setattr(checks, "check_work", lambda *_: None)
    monkeypatch.setattr(checks, "compare_nights", lambda *_: [])
    monkeypatch.setattr(ModelCard, "threshold", lambda *_: 0.7)
    made_up.put(archive, "letter", 4, pages=6)
    made_up.put(archive, "memo", 4, pages=6)
    made_up.put(archive, "receipt", 20)
    night(archive)
    return archive
