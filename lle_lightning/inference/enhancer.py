"""The Python interface for enhancing an image."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
import torch
from PIL import Image
from torch import nn

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.pictures import Picture, as_batch, keep_hidden, like, upright, visible
from lle_lightning.inference.precision import best_device, has_bfloat16
from lle_lightning.inference.tiling.apply import enhance_into
from lle_lightning.inference.weights import Card, OwnNetwork, load_weights
from lle_lightning.networks import as_network
from lle_lightning.networks.base import Plan, Wish
from lle_lightning.networks.layers import tuning

MOST_STRENGTH = 2


class Enhancer:
    """A network, ready for images of any size up to `MAX_PIXELS`.

    >>> bright = Enhancer.load()(dark)
    """

    def __init__(
        self,
        network: nn.Module,
        card: Card | None = None,
        device: str | None = None,
        bfloat16: bool | None = None,
        plain: bool = False,
        compiled: bool = False,
    ) -> None:
        self.device = best_device(device)
        native = not plain and has_bfloat16(self.device.type)
        self.bfloat16 = native if bfloat16 is None else bfloat16
        self.network = as_network(network).eval().to(self.device).arrange(plain)
        self.card = card or Card.of(self.network)
        self.plain = plain
        if not plain:
            tuning.keep_freed_memory()
        if compiled:
            self.network.render = torch.compile(self.network.render)  # type: ignore[method-assign]

    @classmethod
    def load(
        cls,
        name_or_file: str | Path = DEFAULT_MODEL,
        device: str | None = None,
        bfloat16: bool | None = None,
        plain: bool = False,
        compiled: bool = False,
        network: OwnNetwork = None,
    ) -> Self:
        """By default on a GPU when present, and in bfloat16 where the hardware has it.

        `plain` gives up speed and bounded memory: float32, the default layout and no tiles.
        `compiled` is for many images of one size: it needs a C compiler and a slow first call.
        `network` is the class of your own network, its import path, or one that you built.
        """
        return cls(*load_weights(name_or_file, network), device, bfloat16, plain, compiled)

    @overload
    def __call__(self, image: Picture, *args: Any, **kwargs: Any) -> Picture: ...
    @overload
    def __call__(self, image: Sequence[Picture], *args: Any, **kwargs: Any) -> list[Picture]: ...

    def __call__(  # type: ignore[misc]
        self,
        image: Any,
        prior: Sequence[float] | None = None,
        gamma: float | None = None,
        brightness: float | None = None,
        strength: float = 1.0,
        bgr: bool = False,
    ) -> Any:
        """Return the enhanced image, of the same kind, size and depth; for a list, a list.

        Arrays are H×W, H×W×C or B×H×W×C; tensors are C×H×W or B×C×H×W. Values are 8 or 16 bits,
        or floats in 0..1. Alpha is kept. At most one of these sets the exposure: `prior`, the
        wanted mean R, G, B in 0..1; `gamma`, a factor on the image's own means; `brightness`,
        the wanted overall mean. `strength` 0 returns the input, and up to 2 goes further than 1.
        `bgr` is for OpenCV's order of channels.
        """
        wish = self._wish(prior, gamma, brightness, strength)
        if isinstance(image, list | tuple):
            return [self._apply(each, wish, bgr) for each in image]
        return self._apply(image, wish, bgr)

    def plan(
        self,
        image: Picture,
        prior: Sequence[float] | None = None,
        gamma: float | None = None,
        brightness: float | None = None,
        strength: float = 1.0,
        bgr: bool = False,
    ) -> Plan:
        """What a call decides for one whole image. `render` applies it, to that or another."""
        wish, batch = self._wish(prior, gamma, brightness, strength), as_batch(image, bgr)
        if len(batch) > 1:
            raise UserError(f"A plan or prior is for one image, not for a batch of {len(batch)}.")
        with self._running():
            photo, alpha = visible(batch.to(self.device))
            return self.network.plan(photo, wish._replace(foretold=True), alpha)

    def render(self, image: Picture, plan: Plan, bgr: bool = False) -> Picture:
        return self._apply(image, plan, bgr)

    def prior_for(
        self, image: Picture, gamma: float | None = None, brightness: float | None = None
    ) -> tuple[float, float, float]:
        """The mean R, G, B that a call with these arguments aims at, for one image."""
        self._require_prior()
        prior = self.plan(image, None, gamma, brightness).prior
        assert prior is not None
        red, green, blue = prior[0].tolist()
        return red, green, blue

    def _apply(self, image: Picture, asked: Wish | Plan, bgr: bool) -> Picture:
        image = upright(image) if isinstance(image, Image.Image) else image
        batch = as_batch(image, bgr)
        output = torch.empty_like(batch)
        colours = 3 if batch.shape[1] >= 3 else 1
        for planes, out in zip(batch.split(1), output.split(1), strict=True):
            with self._running():
                photo, alpha = visible(planes.to(self.device))
                plan = asked if isinstance(asked, Plan) else self.network.plan(photo, asked, alpha)
                enhance_into(out[:, :colours], self.network, photo, plan)
            if alpha is not None:
                keep_hidden(out, planes)
        return like(image, output, bgr)

    @contextmanager
    def _running(self) -> Iterator[None]:
        precision = torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)
        with torch.no_grad(), precision, tuning.plain(self.plain):
            yield

    def _require_prior(self) -> None:
        if not self.network.takes_prior:
            raise UserError(f"This {self.card.network} model takes no prior, gamma or brightness.")

    def _wish(self, prior: Any, gamma: Any, brightness: Any, strength: Any) -> Wish:
        given = sum(value is not None for value in (prior, gamma, brightness))
        if given > 1:
            raise UserError("Give only one of prior, gamma and brightness.")
        if given:
            self._require_prior()
        if prior is not None and not (np.shape(prior) == (3,) and all(0 <= v <= 1 for v in prior)):
            raise UserError(f"prior is the wanted mean R, G, B, each in 0..1, not {prior!r}.")
        if gamma is not None and not (isinstance(gamma, Real) and 0 < float(gamma) < math.inf):
            raise UserError(f"gamma must be a number above 0, not {gamma!r}.")
        if brightness is not None and not (
            isinstance(brightness, Real) and 0 < float(brightness) <= 1
        ):
            raise UserError(f"brightness must be above 0 and at most 1, not {brightness!r}.")
        if not (isinstance(strength, Real) and 0 <= float(strength) <= MOST_STRENGTH):
            raise UserError(f"strength must be from 0 to {MOST_STRENGTH}, not {strength!r}.")
        means = None if prior is None else torch.tensor([[*map(float, prior)]], device=self.device)
        gamma, brightness = (value and float(value) for value in (gamma, brightness))
        return Wish(means, gamma, brightness, float(strength), self.card.target_mean)
