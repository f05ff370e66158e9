"""The corner networks on offer: ours, and DocAligner's six."""

from dataclasses import dataclass

from nightdesk_ml.errors import ModelError


@dataclass(frozen=True)
class Recipe:
    """A timm backbone, the width and depth of what follows it, and the side of its input."""

    backbone: str
    width: int
    depth: int
    side: int = 256


ZOO = {
    ("heatmap", "nightdesk"): Recipe("mobilenetv4_conv_small.e2400_r224_in1k", 48, 0, side=224),
    ("heatmap", "fastvit_sa24"): Recipe("fastvit_sa24.apple_in1k", 64, 3),
    ("heatmap", "mobilenetv2_140"): Recipe("mobilenetv2_140.ra_in1k", 64, 3),
    ("heatmap", "fastvit_t8"): Recipe("fastvit_t8.apple_in1k", 64, 3),
    ("heatmap", "lcnet100"): Recipe("lcnet_100.ra2_in1k", 64, 3),
    ("heatmap", "lcnet050"): Recipe("lcnet_050.ra2_in1k", 48, 3),
    ("point", "lcnet050"): Recipe("lcnet_050.ra2_in1k", 128, 4),
}


@dataclass(frozen=True)
class Design:
    """Names one network of the zoo."""

    model_type: str = "heatmap"
    model_cfg: str = "nightdesk"

    def __post_init__(self) -> None:
        if (self.model_type, self.model_cfg) not in ZOO:
            known = ", ".join(" ".join(key) for key in ZOO)
            raise ModelError(
                f"There is no {self.model_type} aligner {self.model_cfg}. Choose from: {known}."
            )

    @property
    def recipe(self) -> Recipe:
        return ZOO[self.model_type, self.model_cfg]

    @property
    def side(self) -> int:
        return self.recipe.side
