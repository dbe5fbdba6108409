"""Priori DCE's prior, attention and curves, in a small network that predicts its own prior."""

from pydantic import PositiveInt
from torch import Tensor

from lle_lightning.networks.layers.exposure import PriorPredictor, rule_prior
from lle_lightning.networks.layers.guided import GuidedNetwork


class PrioriLite(GuidedNetwork, name="priori_lite"):
    """With `predict` off, the prior comes from the rule alone."""

    def __init__(
        self, width: PositiveInt = 16, ga: bool = True, residual: bool = True, predict: bool = True
    ) -> None:
        super().__init__(width, ga, residual)
        self.predictor = PriorPredictor(width) if predict else None

    def expose(self, small: Tensor) -> Tensor:
        prior: Tensor = (self.predictor or rule_prior)(small)
        return prior
