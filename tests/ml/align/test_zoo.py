import pytest
import torch
from tests.ml.align.scenes import FRAME, TILTED, page, photo

from nightdesk_ml.align import bundle
from nightdesk_ml.align.networks import corner_network, save_weights
from nightdesk_ml.align.outline import rough_outline
from nightdesk_ml.align.scaling import shrink
from nightdesk_ml.align.zoo import ZOO, Design
from nightdesk_ml.errors import ModelError
from nightdesk_ml.training.alignment import corners
from nightdesk_ml.training.alignment.jaccard import jaccard
from nightdesk_ml.training.alignment.synthesis import Example
from nightdesk_ml.training.loop import Schedule, fit

PUBLISHED_MILLIONS = {
    ("heatmap", "fastvit_sa24"): 20.8,
    ("heatmap", "mobilenetv2_140"): 3.7,
    ("heatmap", "fastvit_t8"): 3.3,
    ("heatmap", "lcnet100"): 1.2,
    ("heatmap", "lcnet050"): 0.4,
    ("point", "lcnet050"): 1.1,
}


@pytest.mark.parametrize(("name", "millions"), PUBLISHED_MILLIONS.items(), ids=str)
def test_each_of_docaligners_six_has_its_published_size(name, millions):
    with torch.device("meta"):
        network = corner_network(Design(*name))
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(millions * 1e6, rel=0.1)


def test_an_unknown_network_is_refused_with_the_choices():
    with pytest.raises(ModelError, match="point lcnet050"):
        Design("point", "fastvit_t8")


@pytest.mark.long
@pytest.mark.parametrize("name", ZOO, ids=" ".join)
def test_every_network_learns_two_photos_and_runs_once_exported(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)
    design = Design(*name)
    examples = [
        Example(shrink(photo(page(), quad), (design.side,) * 2), quad / FRAME, photo=True)
        for quad in (TILTED, 0.6 * TILTED + (330, 60))
    ]
    network, batch = corners.trainable(design, pretrained=False), corners.as_batch(examples)
    schedule = Schedule(100, learning_rate=8e-3 if design.model_type == "heatmap" else 1e-3)
    fit(network, iter(lambda: batch, None), lambda b: corners.corner_loss(network, b), schedule)
    save_weights(network, tmp_path / bundle.CORNERS)
    forward = bundle.corner_forward(tmp_path, design)
    for example in examples:
        assert jaccard(rough_outline(forward(example.image[None])).quad, example.quad) > 0.8
