"""Says what a page is and what it looks like. Importing this package loads no network."""

from nightdesk_ml.classify.encoder import Encoder, load_encoder
from nightdesk_ml.classify.hub import fetch_tower
from nightdesk_ml.classify.inputs import prepare

__all__ = ["Encoder", "fetch_tower", "load_encoder", "prepare"]
