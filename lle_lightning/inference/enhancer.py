"""The Python interface for enhancing an image."""

import math
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from lle_lightning.errors import UserError
from lle_lightning.networks import Network
from lle_lightning.networks.apply import enhance, require_memory
from lle_lightning.networks.precision import has_bfloat16
from lle_lightning.networks.prior import blind_prior
from lle_lightning.networks.weights import Card, load_weights

Picture = TypeVar("Picture", NDArray[Any], Image.Image, Tensor)
_FULL_SCALE = {torch.uint8: 255, torch.uint16: 65535}


class Enhancer:
    """A network, ready for images of any size.

    >>> bright = Enhancer.load("zlen")(dark)
    """

    def __init__(
        self, network: Network, card: Card, device: str | None = None, bfloat16: bool | None = None
    ) -> None:
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.bfloat16 = has_bfloat16(self.device.type) if bfloat16 is None else bfloat16
        self.network = network.eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.card = card

    @classmethod
    def load(
        cls, name_or_file: str | Path, device: str | None = None, bfloat16: bool | None = None
    ) -> Self:
        """By default on CUDA when present, and in bfloat16 where the hardware has it."""
        return cls(*load_weights(name_or_file), device, bfloat16)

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
            upright = ImageOps.exif_transpose(image)
            mode = upright.mode
            if mode not in ("L", "LA", "RGB", "RGBA") and not mode.startswith("I;16"):
                if mode in ("I", "F"):
                    raise UserError(f"A PIL image of mode {mode} has no known range.")
                upright = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
            result = Image.fromarray(self(np.asarray(upright), prior, gamma, brightness))
            result.info = dict(upright.info)
            if mode == "CMYK":  # Its profile does not describe the RGB pixels.
                result.info.pop("icc_profile", None)
            return result
        if isinstance(image, np.ndarray):
            if image.ndim not in (2, 3) or image.dtype.kind not in "uf":
                raise UserError(f"Expected H×W×3 uint8, not {image.shape} {image.dtype}.")
            native = np.array(np.atleast_3d(image), image.dtype.newbyteorder("="), order="C")
            planes = self(torch.from_numpy(native).permute(2, 0, 1), prior, gamma, brightness)
            return planes.permute(1, 2, 0).contiguous().numpy().reshape(image.shape)
        if not isinstance(image, Tensor):
            raise UserError(f"Expected an array, a PIL image or a tensor, not {type(image)}.")
        with torch.no_grad():
            return self._enhance_tensor(image, prior, gamma, brightness)

    def _check_exposure(self, prior: Any, gamma: Any, brightness: Any) -> None:
        given = sum(value is not None for value in (prior, gamma, brightness))
        if given > 1:
            raise UserError("Give only one of prior, gamma and brightness.")
        if given and not self.network.takes_prior:
            raise UserError(f"This {self.card.network} model takes no prior, gamma or brightness.")
        if prior is not None and not (np.shape(prior) == (3,) and all(0 <= v <= 1 for v in prior)):
            raise UserError(f"prior is the wanted mean R, G, B, each in 0..1, not {prior!r}.")
        if gamma is not None and not (isinstance(gamma, Real) and 0 < float(gamma) < math.inf):
            raise UserError(f"gamma must be a number above 0, not {gamma!r}.")
        if brightness is not None and not (
            isinstance(brightness, Real) and 0 < float(brightness) <= 1
        ):
            raise UserError(f"brightness must be above 0 and at most 1, not {brightness!r}.")

    def _enhance_tensor(
        self,
        image: Tensor,
        prior: Sequence[float] | None,
        gamma: float | None,
        brightness: float | None,
    ) -> Tensor:
        if image.ndim not in (3, 4) or image.shape[-3] > 4 or not image.numel():
            raise UserError(
                "Expected 1 to 4 channels, last in an array and before H×W in a tensor, and at "
                f"least one pixel; the planes have shape {tuple(image.shape)}."
            )
        require_memory(self.network, image.shape[-2], image.shape[-1], self.device.type)
        scale = _FULL_SCALE.get(image.dtype, 1)
        batch = image.reshape(-1, *image.shape[-3:]).to(self.device).float().contiguous() / scale
        known = image.is_floating_point() or image.dtype in _FULL_SCALE
        if not (known and batch.min() >= 0 and batch.max() <= 1):
            raise UserError(f"Expected uint8, uint16 or floats in 0..1; this is {image.dtype}.")
        colours = 3 if batch.shape[1] >= 3 else 1
        for planes in batch.split(1):
            rgb = planes[:, :colours].expand(-1, 3, -1, -1)
            if prior is None:
                wanted = blind_prior(self.network, rgb, self.card.target_mean, gamma, brightness)
            else:
                wanted = rgb.new_tensor([[float(value) for value in prior]])
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
                output = enhance(self.network, rgb, wanted)
            planes[:, :colours] = output if colours == 3 else output.mean(dim=1, keepdim=True)
        batch = batch if scale == 1 else batch.mul(scale).round()
        return batch.reshape(image.shape).to(image.device, image.dtype)
