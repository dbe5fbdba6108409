"""The seven-convolution curve estimator that Zero-DCE and ZLEN share."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.base import require
from lle_lightning.networks.layers import curves

LAYERS = 7


class CurveEstimator(nn.Module):
    """B×3×H×W to B×3k×H×W curve parameters in −1..1.

    `widths` are the outputs of the first six layers. With `skips`, layers 5, 6 and 7 also read
    layers 3, 2 and 1. `dropout` lists the layers, from 1, whose output is dropped out: whole
    channels with `channel_dropout`, else single values.
    """

    def __init__(
        self,
        widths: Sequence[int],
        k: int,
        skips: bool,
        dropout: Sequence[int] = (),
        dropout_rate: float = 0.0,
        channel_dropout: bool = True,
    ) -> None:
        super().__init__()
        require(
            all(layer in range(1, LAYERS + 1) for layer in dropout),
            f"dropout must list layers from 1 to {LAYERS}, such as [5,7] or [], not {dropout!r}.",
        )
        require(dropout_rate < 1, f"dropout_rate must be below 1, not {dropout_rate}.")
        self.skip_from = {5: 3, 6: 2, 7: 1} if skips else {}
        sizes = [3, *widths, 3 * k]
        self.convolutions = nn.ModuleList()
        self.dropouts = nn.ModuleList()
        drop = nn.Dropout2d if channel_dropout else nn.Dropout
        for layer in range(1, LAYERS + 1):
            extra = sizes[self.skip_from[layer]] if layer in self.skip_from else 0
            self.convolutions.append(
                nn.Conv2d(sizes[layer - 1] + extra, sizes[layer], 3, padding=1)
            )
            self.dropouts.append(drop(dropout_rate) if layer in dropout else nn.Identity())

    def forward(self, image: Tensor) -> Tensor:
        features = image
        kept: dict[int, Tensor] = {}
        stages = zip(self.convolutions, self.dropouts, strict=True)
        for layer, (convolution, dropout) in enumerate(stages, start=1):
            if layer in self.skip_from:
                features = torch.cat([kept.pop(self.skip_from[layer]), features], dim=1)
            features = convolution(features)
            features = dropout(F.relu(features, inplace=True) if layer < LAYERS else features)
            if layer in self.skip_from.values():
                kept[layer] = features
        return curves.squash(features)


def initialise(network: nn.Module, std: float) -> None:
    """Both papers' start: Gaussian filters and a constant bias, here zero."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.normal_(layer.weight, std=std)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
