"""HVI-CIDNet (Yan et al., CVPR 2025), a rival, as the spandrel package builds it."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from lle_lightning.common.extras import needs_extra
from lle_lightning.networks.base import Network, Prediction, require
from lle_lightning.networks.layers import hvi

Four = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class _ColourSpace(nn.Module):
    """In place of spandrel's, which cannot be traced, and has no gradient on a grey pixel."""

    def __init__(self, vividness: float) -> None:
        super().__init__()
        self.density_k = nn.Parameter(torch.full([1], hvi.DENSITY))
        self.vividness = vividness

    def HVIT(self, image: Tensor) -> Tensor:
        return hvi.to_hvi(image, self.density_k)

    def PHVIT(self, values: Tensor) -> Tensor:
        return hvi.from_hvi(values, self.density_k.detach(), self.vividness)


class HVICIDNet(Network, name="hvi_cidnet"):
    """1.98 M parameters at the defaults. Its attention spans the image, so it is never tiled."""

    stride = 8
    vividness = 1.0

    def __init__(
        self, widths: Four = (36, 36, 72, 144), heads: Four = (1, 2, 4, 8), norm: bool = False
    ) -> None:
        super().__init__()
        require(
            all(width % count == 0 for width, count in zip(widths[1:], heads[1:], strict=True)),
            f"widths {list(widths)} must be multiples of heads {list(heads)}.",
        )
        with needs_extra("rivals"):
            from spandrel.architectures.HVICIDNet import HVICIDNet as Original

        self.module = Original(channels=list(widths), heads=list(heads), norm=norm)
        self.module.trans = _ColourSpace(self.vividness)  # type: ignore[assignment]
        self.floats_per_pixel = 12 * widths[0]

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        output = self.module(image)
        if torch.is_grad_enabled():
            # The network discards this block's result, and DDP would wait for its gradient.
            output = output + 0 * sum(each.sum() for each in self.module.I_LCA5.parameters())
        return Prediction(output)


class AsTestedOnLOLv1(HVICIDNet):
    """On that set alone, the authors' test script multiplies the saturation by 1.3."""

    vividness = 1.3
