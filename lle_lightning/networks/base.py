"""The contract that every network follows, and the table of known names."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.common.errors import UserError
from lle_lightning.networks.layers.thumbnail import channel_means
from lle_lightning.networks.layers.tone import with_mean


class Prediction(NamedTuple):
    image: Tensor
    """B×3×H×W float32. Not clamped, so that losses see an overshoot."""
    alphas: Tensor | None = None
    """B×3k×H×W curve parameters, for networks that predict curves."""


class Wish(NamedTuple):
    """What a caller asks of the exposure. At most one of the first three is given."""

    prior: Tensor | None = None
    """B×3, the wanted mean of each channel."""
    gamma: float | None = None
    """A factor on the photo's own means."""
    brightness: float | None = None
    """The wanted mean of all channels."""
    strength: float = 1.0
    target_mean: float = 0.45
    """What a network with no exposure of its own aims at."""
    foretold: bool = False
    """The plan must have its `prior`, also where rendering can do without one."""


class Plan(NamedTuple):
    """What is decided once for a whole photo, before any pixel is rendered."""

    prior: Tensor | None = None
    """B×3, the mean of each channel that the result should have."""
    strength: float = 1.0
    """The share of the network's change that is applied. `gains` already hold theirs."""
    gains: Tensor | None = None
    """B×levels×rows×columns log gains over `box`. This and the rest are `priori_photo`'s."""
    box: Tensor | None = None
    """B×2×2: the picture within its margins, as (top, bottom), (left, right) shares."""
    style: Tensor | None = None
    """B×C, which tells the denoiser what kind of photo this is."""
    colour: Tensor | None = None
    """B×1×1×1, from 0 for a grey photo to 1 for one with any colour."""
    pale: Tensor | None = None
    """B×1×1×1, the saturation given up to reach a very high mean that the caller named."""
    balance: Tensor | None = None
    """B×3×1×1 gains of `tone`, which give the colour of a prior that the caller named."""


Renderer = Callable[[Tensor, int, int], Tensor]
"""A B×3×h×w part of a photo, and the row and column of its corner, to that part enhanced."""


def pad(image: Tensor, stride: int) -> Tensor:
    """Repeat the last row and column until both sides are multiples of `stride`."""
    if stride == 1:
        return image
    # Written as a rounding up, so that an exported graph knows the sides to be multiples.
    down, across = ((side + stride - 1) // stride * stride - side for side in image.shape[-2:])
    return F.pad(image, (0, across, 0, down), mode="replicate")


class Network(nn.Module):
    """Maps B×3×H×W in 0..1 to a `Prediction` of the same size.

    A subclass writes `forward`, for sides that are multiples of `stride`; `predict` takes any.
    `prior` is B×3, the wanted mean of each channel, and is given when `takes_prior` is true.
    `class Foo(Network, name="foo")` in `networks/foo.py` registers a name for configs and files.
    """

    known: ClassVar[dict[str, type[Network]]] = {}
    name: str
    takes_prior: bool = False
    meets_prior: bool = False
    """It ends with `tone.closing_gain`, which tiles can only get once all are done."""
    floats_per_pixel: int = 32
    """Roughly the most values held for each pixel during inference."""
    halo: int | None = None
    """The pixels that a tile needs around itself. `None` if the network only runs whole."""
    stride: int = 1
    """A tile's corner and the halo are multiples of this too."""
    whole_pixels: int = 2**20
    """A photo of up to this many pixels is not tiled. The benchmarks' images are within it."""
    settings: dict[str, Any]
    """The constructor's arguments, which a weights file stores."""

    def __init_subclass__(cls, name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = name or f"{cls.__module__}.{cls.__qualname__}"
        if name:
            Network.known[name] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        network = super().__new__(cls)
        network.settings = arguments_of(cls, *args, **kwargs)
        return network

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        raise NotImplementedError

    def arrange(self, plain: bool = False) -> Self:
        """Put the filters in the layout that is fastest, or in torch's default."""
        layout = torch.contiguous_format if plain else torch.channels_last
        return cast(Self, self.to(memory_format=layout))  # type: ignore[call-overload]

    def predict(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        """`forward` at any size: padded, run and cropped."""
        height, width = image.shape[-2:]
        padded = self(pad(image, self.stride), prior if self.takes_prior else None)
        return Prediction(*(part[..., :height, :width] for part in padded if part is not None))

    def own_prior(self, photo: Tensor) -> Tensor | None:
        """B×3 from B×3×H×W of any depth, for a network that chooses its own prior."""
        return None

    def plan(self, photo: Tensor, wish: Wish, alpha: Tensor | None = None) -> Plan:
        """For a B×3×H×W photo of any depth, which is black where its `alpha` is 0."""
        if not self.takes_prior:
            return Plan(strength=wish.strength)
        return Plan(self._prior(photo, wish), wish.strength)

    def _prior(self, photo: Tensor, wish: Wish) -> Tensor:
        if wish.prior is not None:
            return wish.prior
        brightness = wish.brightness
        if wish.gamma is None and (own := self.own_prior(photo)) is not None:
            return own if brightness is None else with_mean(own, own.new_tensor(brightness))
        means = channel_means(photo)
        mean = means.mean(dim=1, keepdim=True).clamp_min(1e-8)
        # Unless asked, a well-lit photo does not become darker.
        scale = brightness / mean if brightness else (wish.target_mean / mean).clamp_min(1)
        return (means * (wish.gamma or scale)).clamp(0, 1)

    def render(self, image: Tensor, plan: Plan) -> Tensor:
        """A whole B×3×H×W float image, as planned."""
        return self.predict(image, plan.prior).image

    def renderer(self, photo: Tensor, plan: Plan) -> Renderer:
        """For the parts of a photo of any depth.

        A network that looks further than `halo` overrides this, and takes what it needs of the
        whole photo here, once.
        """
        return lambda part, top, left: self.render(part, plan)


def arguments_of(kind: type, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """By name, with every default spelled out."""
    named = list(inspect.signature(kind.__init__).parameters.values())[1:]  # type: ignore[misc]
    defaults = {each.name: each.default for each in named if each.default is not each.empty}
    return defaults | dict(zip((each.name for each in named), args, strict=False)) | kwargs


def require(condition: bool, message: str) -> None:
    """Refuse a bad setting while the network is being built."""
    if not condition:
        raise UserError(f"model.{message}")
