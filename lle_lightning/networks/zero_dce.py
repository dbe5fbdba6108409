"""Zero-DCE (Guo et al., CVPR 2020), the baseline of both papers."""

from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from lle_lightning.networks.base import Network, Prediction
from lle_lightning.networks.layers import curves
from lle_lightning.networks.layers.curve_estimator import LAYERS, CurveEstimator, initialise


class ZeroDCE(Network, name="zero_dce"):
    """k quadratic curves for every pixel; 79,416 parameters at the defaults."""

    halo = LAYERS
    stride = 1

    def __init__(
        self, width: PositiveInt = 32, k: PositiveInt = 8, init_std: NonNegativeFloat = 0.02
    ) -> None:
        super().__init__()
        self.estimator = CurveEstimator([width] * 6, k, skips=True)
        self.floats_per_pixel = 8 * width + 9 * k
        initialise(self, init_std)

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        alphas = self.estimator(image)
        return Prediction(curves.iterate(curves.noisy_quadratic, image, alphas), alphas)
