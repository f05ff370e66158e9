import pytest

from nightdesk_ml.classify.card import ModelCard, OperatingPoint
from nightdesk_ml.errors import ModelError

CURVE = (
    OperatingPoint(0.95, 0.4, 0.01),
    OperatingPoint(0.8, 0.7, 0.05),
    OperatingPoint(0.3, 1, 0.2),
)
CARD = ModelCard("fast", ('Brief "ä"', "請求書"), CURVE)


def test_a_card_survives_being_written(tmp_path):
    CARD.write(tmp_path)
    assert ModelCard.read(tmp_path) == CARD


@pytest.mark.parametrize(
    ("error", "threshold", "share"),
    [(0.001, 1, 0), (0.04, 0.95, 0.4), (0.05, 0.8, 0.7), (1, 0.3, 1)],
)
def test_the_threshold_is_the_lowest_that_keeps_to_the_error(error, threshold, share):
    assert (CARD.threshold(error), CARD.sure_share(error)) == (threshold, share)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "not a model"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 9}', "another version"),
    ],
)
def test_a_folder_that_is_no_usable_model_is_refused_with_the_cause(tmp_path, text, message):
    if text:
        (tmp_path / "model.json").write_text(text)
    with pytest.raises(ModelError, match=message):
        ModelCard.read(tmp_path)
