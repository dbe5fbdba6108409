"""Untrained control: what the prior is worth with no network at all."""

from torch import Tensor

from lle_lightning.inference.prior import channel_means
from lle_lightning.networks.base import Network, Prediction, Renderer


class Gain(Network, name="gain"):
    """Multiplies each channel so that its mean becomes the prior's, before clipping."""

    takes_prior = True
    halo = 0

    def __init__(self) -> None:
        super().__init__()

    def renderer(self, photo: Tensor, prior: Tensor | None) -> Renderer:
        assert prior is not None
        gain = prior / channel_means(photo).clamp_min(1e-8)
        return lambda tile, top, left: tile * gain[:, :, None, None]

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.renderer(image, prior)(image, 0, 0))
