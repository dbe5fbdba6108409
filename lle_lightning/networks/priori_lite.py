"""Priori DCE's prior, attention and curves, in a small network that predicts its own prior."""

from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor

from lle_lightning.networks.layers.examples import ExamplePredictor
from lle_lightning.networks.layers.exposure import PriorPredictor, rule_prior
from lle_lightning.networks.layers.guided import HEADROOM, GuidedNetwork


class PrioriLite(GuidedNetwork, name="priori_lite"):
    """The prior comes from up to so many `examples`, or with none from a small network.

    With `predict` off, it comes from the rule alone. `headroom` is that of `GuidedNetwork`.
    """

    def __init__(
        self,
        width: PositiveInt = 16,
        ga: bool = True,
        residual: bool = True,
        predict: bool = True,
        examples: NonNegativeInt = 0,
        headroom: float = HEADROOM,
    ) -> None:
        super().__init__(width, ga, residual, headroom=headroom)
        self.predictor: ExamplePredictor | PriorPredictor | None = None
        if predict:
            self.predictor = ExamplePredictor(examples) if examples else PriorPredictor(width)

    def expose(self, small: Tensor) -> Tensor:
        prior: Tensor = (self.predictor or rule_prior)(small)
        return prior
