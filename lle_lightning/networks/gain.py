"""Untrained control: what the prior is worth with no network at all."""

from torch import Tensor

from lle_lightning.networks.base import Network, Prediction


class Gain(Network, name="gain"):
    """Multiplies each channel so that its mean becomes the prior's, before clipping."""

    takes_prior = True

    def __init__(self) -> None:
        super().__init__()

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        assert prior is not None
        means = image.mean(dim=(2, 3), keepdim=True).clamp_min(1e-8)
        return Prediction(image * (prior[:, :, None, None] / means))
