"""Untrained control: contrast-limited adaptive histogram equalisation."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.networks.base import Network, Prediction


class CLAHE(Network, name="clahe"):
    """Equalises each pixel's brightest channel and scales the others with it, keeping hue."""

    def __init__(self, clip_limit: float = 40.0, tiles: int = 8) -> None:
        super().__init__()
        self.clip_limit = float(clip_limit)
        self.tiles = tiles

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        from kornia.enhance import equalize_clahe  # Slow to import; other networks do without.

        height, width = image.shape[-2:]
        value = image.amax(dim=1, keepdim=True)
        # kornia pads by reflection, which fails on tiny images; give it whole, even tiles.
        step = 2 * self.tiles
        padded = F.pad(value, (0, -width % step, 0, -height % step), mode="replicate")
        with torch.autocast(image.device.type, enabled=False):
            equalised = equalize_clahe(padded, self.clip_limit, (self.tiles, self.tiles))
        return Prediction(image * equalised[..., :height, :width] / value.clamp_min(1e-8))
