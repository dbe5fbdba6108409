"""The Python interface for enhancing an image."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.apply import enhance_into
from lle_lightning.inference.precision import has_bfloat16
from lle_lightning.inference.prior import blind_prior
from lle_lightning.inference.weights import Card, load_weights
from lle_lightning.media.formats import MAX_PIXELS
from lle_lightning.networks import Network
from lle_lightning.networks.layers import tuning
from lle_lightning.networks.layers.thumbnail import FULL_SCALE

Picture = TypeVar("Picture", NDArray[Any], Image.Image, Tensor)


class Enhancer:
    """A network, ready for images of any size up to `MAX_PIXELS`.

    >>> bright = Enhancer.load()(dark)
    """

    def __init__(
        self,
        network: Network,
        card: Card,
        device: str | None = None,
        bfloat16: bool | None = None,
        plain: bool = False,
        compiled: bool = False,
    ) -> None:
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        native = not plain and has_bfloat16(self.device.type)
        self.bfloat16 = native if bfloat16 is None else bfloat16
        layout = torch.contiguous_format if plain else torch.channels_last
        self.network = network.eval().to(self.device, memory_format=layout)  # type: ignore[call-overload]
        self.card = card
        self.plain = plain
        if not plain:
            tuning.keep_freed_memory()
        if compiled:
            self.network.compile()

    @classmethod
    def load(
        cls,
        name_or_file: str | Path = DEFAULT_MODEL,
        device: str | None = None,
        bfloat16: bool | None = None,
        plain: bool = False,
        compiled: bool = False,
    ) -> Self:
        """By default on CUDA when present, and in bfloat16 where the hardware has it.

        `plain` gives up speed and bounded memory: float32, the default layout and no tiles.
        `compiled` is for many images of one size: it needs a C compiler and a slow first call.
        """
        return cls(*load_weights(name_or_file), device, bfloat16, plain, compiled)

    def __call__(
        self,
        image: Picture,
        prior: Sequence[float] | None = None,
        gamma: float | None = None,
        brightness: float | None = None,
    ) -> Picture:
        """Return the enhanced image, of the same kind, size and depth.

        Arrays are H×W×3, H×W×4 or H×W; tensors are C×H×W or B×C×H×W. Values are 8 or 16 bits,
        or floats in 0..1. Alpha is kept. At most one of these sets the exposure: `prior`, the
        wanted mean R, G, B in 0..1; `gamma`, a factor on the image's own means; `brightness`,
        the wanted overall mean.
        """
        self._check_exposure(prior, gamma, brightness)
        if isinstance(image, Image.Image):
            upright = _upright(image)
            result = Image.fromarray(self(np.asarray(upright), prior, gamma, brightness))
            result.info = dict(upright.info)
            return result
        batch = _as_batch(image)
        output = torch.empty_like(batch)
        colours = 3 if batch.shape[1] >= 3 else 1
        output[:, colours:] = batch[:, colours:]
        for planes, out in zip(batch.split(1), output.split(1), strict=True):
            with self._running():
                photo = _rgb(planes).to(self.device)
                if prior is None:
                    wanted = self._blind_prior(photo, gamma, brightness)
                else:
                    wanted = torch.tensor([[float(value) for value in prior]], device=self.device)
                enhance_into(out[:, :colours], self.network, photo, wanted)
        if isinstance(image, np.ndarray):
            return output[0].permute(1, 2, 0).contiguous().numpy().reshape(image.shape)
        return output.reshape(image.shape)

    def prior_for(
        self, image: Picture, gamma: float | None = None, brightness: float | None = None
    ) -> tuple[float, float, float]:
        """The mean R, G, B that a call with these arguments aims at, for one image."""
        self._check_exposure(None, gamma, brightness)
        self._require_prior()
        batch = _as_batch(np.asarray(_upright(image)) if isinstance(image, Image.Image) else image)
        if len(batch) > 1:
            raise UserError(f"prior_for takes one image, not a batch of {len(batch)}.")
        with self._running():
            wanted = self._blind_prior(_rgb(batch).to(self.device), gamma, brightness)
        red, green, blue = wanted[0].tolist()
        return red, green, blue

    @contextmanager
    def _running(self) -> Iterator[None]:
        precision = torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)
        with torch.no_grad(), precision, tuning.plain(self.plain):
            yield

    def _blind_prior(self, photo: Tensor, gamma: float | None, brightness: float | None) -> Tensor:
        return blind_prior(self.network, photo, self.card.target_mean, gamma, brightness)

    def _require_prior(self) -> None:
        if not self.network.takes_prior:
            raise UserError(f"This {self.card.network} model takes no prior, gamma or brightness.")

    def _check_exposure(self, prior: Any, gamma: Any, brightness: Any) -> None:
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


def _upright(image: Image.Image) -> Image.Image:
    """Turned as its EXIF says, in a mode that has an array of known range."""
    upright = ImageOps.exif_transpose(image)
    if image.mode in ("L", "LA", "RGB", "RGBA") or image.mode.startswith("I;16"):
        return upright
    if image.mode in ("I", "F"):
        raise UserError(f"A PIL image of mode {image.mode} has no known range.")
    converted = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    if image.mode == "CMYK":  # Its profile does not describe the RGB pixels.
        converted.info.pop("icc_profile", None)
    return converted


def _as_batch(image: NDArray[Any] | Tensor) -> Tensor:
    """B×C×H×W at the image's own depth, checked, and sharing its memory where torch can."""
    if isinstance(image, np.ndarray):
        if image.ndim not in (2, 3) or image.dtype.kind not in "uf":
            raise UserError(f"Expected H×W×3 uint8, not {image.shape} {image.dtype}.")
        native = np.ascontiguousarray(np.atleast_3d(image), image.dtype.newbyteorder("="))
        with warnings.catch_warnings(action="ignore"):  # A read-only array is only read.
            image = torch.from_numpy(native).permute(2, 0, 1)
    if not isinstance(image, Tensor):
        raise UserError(f"Expected an array, a PIL image or a tensor, not {type(image)}.")
    if image.ndim not in (3, 4) or image.shape[-3] > 4 or not image.numel():
        raise UserError(
            "Expected 1 to 4 channels, last in an array and before H×W in a tensor, and at "
            f"least one pixel; the planes have shape {tuple(image.shape)}."
        )
    height, width = image.shape[-2:]
    if height * width > MAX_PIXELS:
        raise UserError(f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
    if image.dtype not in FULL_SCALE and not (
        image.is_floating_point() and image.min() >= 0 and image.max() <= 1
    ):
        raise UserError(f"Expected uint8, uint16 or floats in 0..1; this is {image.dtype}.")
    return image if image.ndim == 4 else image[None]


def _rgb(batch: Tensor) -> Tensor:
    return batch[:, : 3 if batch.shape[1] >= 3 else 1].expand(-1, 3, -1, -1)
