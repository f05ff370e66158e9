"""Finds SigLIP 2's files: in a folder that the user named, or in the Hugging Face cache."""

import os
from pathlib import Path

from nightdesk_ml.classify.card import ModelCard
from nightdesk_ml.errors import ModelError

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"


def fetch_tower(folder: Path, tower: str | None = None) -> None:
    """Download what the model in `folder` needs and doesn't hold (1.5 GB), unless it is there."""
    if ModelCard.read(folder).has_tower:
        for name in (WEIGHTS, TOKENIZER):
            tower_file(name, tower)


def tower_file(name: str, tower: str | None = None) -> Path:
    """One file of the tower. The network is used only if there is no folder and no cached copy."""
    if tower:
        path = Path(tower).expanduser() / name
        if not path.is_file():
            raise ModelError(f"{path} is missing. The folder must hold a copy of {REPOSITORY}.")
        return path
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:
        raise ModelError(
            f"Could not download {name} of {REPOSITORY} ({type(error).__name__}). Check the "
            "connection and the free disk space, copy that model to a folder and name it in the "
            "`tower` setting, or use the `fast` profile, which needs no download."
        ) from error
