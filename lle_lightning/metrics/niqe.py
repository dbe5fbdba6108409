"""pyiqa's NIQE, a tile at a time. On a whole photo it needs 500 bytes a pixel."""

import math
from pathlib import Path

import torch
from pyiqa.archs.func_util import normalize_img_with_gauss
from pyiqa.archs.niqe_arch import NIQE, compute_feature
from pyiqa.matlab_utils import blockproc, imresize, nancov, nanmean
from pyiqa.utils.color_util import to_y_channel
from torch import Tensor

from lle_lightning.metrics.tiles import Tile, tiles

BLOCK = 96
TILE = 2 * BLOCK
"""Larger tiles leave the cache, and are slower."""
MARGIN = 12
"""Even, and as far as halving and then the 7×7 window reach."""


class Niqe:
    def __init__(self, pristine: Path, crop_border: int = 0, color_space: str = "yiq") -> None:
        self.pristine = NIQE(pretrained_model_path=str(pristine))
        self.border = crop_border
        self.color_space = color_space

    def _features(self, image: Tensor, tile: Tile) -> Tensor:
        """1×blocks×36."""
        grey = to_y_channel(tile.around(image), 255, self.color_space).round().double()
        half = imresize(grey / 255, scale=0.5, antialiasing=True) * 255
        features = []
        for stride, plane in (1, grey), (2, half):
            contrast = tile.inside(normalize_img_with_gauss(plane, padding="replicate"), stride)
            features.append(blockproc(contrast, BLOCK // stride, fun=compute_feature))
        return torch.cat(features, -1)

    def __call__(self, image: Tensor) -> float:
        """Of 1×3×H×W in 0..1. NaN where no block has any detail."""
        rows, columns = (
            slice(self.border, self.border + (side - 2 * self.border) // BLOCK * BLOCK)
            for side in image.shape[-2:]
        )
        image = image[..., rows, columns]
        features = torch.cat([self._features(image, t) for t in tiles(image, TILE, MARGIN)], 1)
        if features.isnan().any(-1).all():
            return math.nan
        features = features.cpu()
        spread = (self.pristine.cov_pris_param + nancov(features)[0]) / 2
        distance = self.pristine.mu_pris_param - nanmean(features, dim=1)[0]
        return float((distance @ torch.linalg.pinv(spread) @ distance).sqrt())
