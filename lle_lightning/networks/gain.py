"""Untrained control: what the prior is worth with no network at all."""

from torch import Tensor

from lle_lightning.networks.base import Network, Plan, Prediction, Renderer
from lle_lightning.networks.layers.thumbnail import channel_means


class Gain(Network, name="gain"):
    """Multiplies each channel so that its mean becomes the prior's, before clipping."""

    takes_prior = True
    halo = 0
    stride = 1

    def __init__(self) -> None:
        super().__init__()

    def renderer(self, photo: Tensor, plan: Plan) -> Renderer:
        assert plan.prior is not None
        gain = plan.prior / channel_means(photo).clamp_min(1e-8)
        return lambda tile, top, left: tile * gain[:, :, None, None]

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.renderer(image, Plan(prior))(image, 0, 0))
