"""Retinexformer (Cai et al., ICCV 2023), a rival, as the spandrel package builds it."""

from pydantic import PositiveInt
from torch import Tensor

from lle_lightning.common.extras import needs_extra
from lle_lightning.networks.base import Network, Prediction, require


class Retinexformer(Network, name="retinexformer"):
    """1.61 M parameters at the defaults. Its attention spans the image, so it is never tiled."""

    stride = 4

    def __init__(
        self,
        width: PositiveInt = 40,
        blocks: tuple[PositiveInt, PositiveInt, PositiveInt] = (1, 2, 2),
        stages: PositiveInt = 1,
    ) -> None:
        super().__init__()
        require(width % 4 == 0, f"width must be a multiple of 4, not {width}.")
        with needs_extra("rivals"):
            from spandrel.architectures.RetinexFormer import RetinexFormer

        self.module = RetinexFormer(n_feat=width, stage=stages, num_blocks=list(blocks))
        self.floats_per_pixel = 21 * width

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.module(image).float())
