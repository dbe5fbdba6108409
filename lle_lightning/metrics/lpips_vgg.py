"""LPIPS 0.1 on VGG16 (Zhang et al., 2018), a tile at a time. A whole photo would need 1 GB a MP."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.metrics.tiles import tiles
from lle_lightning.metrics.vgg import vgg16_features
from lle_lightning.metrics.weights import lpips_layers

TAPS = (3, 8, 15, 22, 29)
"""The last ReLU at each of the five scales."""
TILE = 640
MARGIN = 96
"""Whole cells of the coarsest scale, and as far as it sees."""
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class LpipsVgg:
    def __init__(self) -> None:
        self.features = vgg16_features()[: TAPS[-1] + 1]
        state = lpips_layers("vgg")
        self.channel_weights = [state[f"lin{i}.model.1.weight"] for i in range(len(TAPS))]

    def _taps(self, image: Tensor) -> Iterator[Tensor]:
        mean, deviation = (image.new_tensor(v).view(3, 1, 1) for v in (_MEAN, _DEVIATION))
        values = ((image - mean) / deviation).contiguous(memory_format=torch.channels_last)
        for index, layer in enumerate(self.features.to(image.device)):
            values = layer(values)
            if index in TAPS:
                yield values

    def __call__(self, output: Tensor, reference: Tensor) -> float:
        """Of two 1×3×H×W in 0..1."""
        height, width = output.shape[-2:]
        total = 0.0
        for tile in tiles(output, TILE, MARGIN):
            both = (self._taps(tile.around(image)) for image in (output, reference))
            for scale, maps in enumerate(zip(*both, strict=True)):
                first, second = (F.normalize(tile.inside(m, 2**scale), dim=1) for m in maps)
                distances = first.sub_(second).square_().sum((0, 2, 3)).cpu()
                cells = (height >> scale) * (width >> scale)
                total += float(distances @ self.channel_weights[scale].flatten()) / cells
        return total
