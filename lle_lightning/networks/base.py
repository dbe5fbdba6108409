"""The contract that every network follows, and the table of known names."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from lle_lightning.common.errors import UserError


class Prediction(NamedTuple):
    image: Tensor
    """B×3×H×W float32. Not clamped, so that losses see an overshoot."""
    alphas: Tensor | None = None
    """B×3k×H×W curve parameters, for networks that predict curves."""


Renderer = Callable[[Tensor, int, int], Tensor]
"""A 1×3×h×w tile, and the row and column of its corner in the photo, to the enhanced tile."""


class Network(nn.Module):
    """Maps B×3×H×W in 0..1, of any size, to a `Prediction` of the same size.

    `prior` is B×3, the wanted mean of each channel. It is given when `takes_prior` is true.
    A subclass registers itself with `class Foo(Network, name="foo")` in `networks/foo.py`, and
    gives every setting a default.
    """

    known: ClassVar[dict[str, type["Network"]]] = {}
    name: ClassVar[str]
    takes_prior: bool = False
    meets_prior: bool = False
    """`forward` ends with `tone.closing_gain`, which tiles can only get once all are done."""
    floats_per_pixel: int = 32
    """Roughly the most values held for each pixel during inference."""
    halo: int | None = None
    """The pixels that a tile needs around itself. `None` if the network only runs whole."""
    stride: int = 1
    """A tile's corner and the halo are multiples of this."""
    whole_pixels: int = 2**20
    """A photo of up to this many pixels is not tiled. The benchmarks' images are within it."""

    def __init_subclass__(cls, name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name:
            cls.name = name
            Network.known[name] = cls

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        raise NotImplementedError

    def own_prior(self, photo: Tensor) -> Tensor | None:
        """B×3 from B×3×H×W of any depth, for a network that chooses its own exposure."""
        return None

    def renderer(self, photo: Tensor, prior: Tensor | None) -> Renderer:
        """For the tiles of a 1×3×H×W photo of any depth.

        A network that looks further than `halo` overrides this, and takes what it needs of the
        whole photo here, once.
        """
        return lambda tile, top, left: self(tile, prior).image


def require(condition: bool, message: str) -> None:
    """Refuse a bad setting while the network is being built."""
    if not condition:
        raise UserError(f"model.{message}")
