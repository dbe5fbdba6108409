"""What priori_lite and zlen_plus share: a thumbnail of the whole photo guides the work.

All that is global comes from the thumbnail, so a crop, a tile and a smaller copy of a photo are
treated as the whole photo is.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.base import Network, Plan, Prediction, Renderer, Wish, pad, require
from lle_lightning.networks.layers import curves, restorer
from lle_lightning.networks.layers.exposure import need_of_work
from lle_lightning.networks.layers.gain_grid import interpolation
from lle_lightning.networks.layers.global_attention import GlobalAttention
from lle_lightning.networks.layers.restorer import Residual, Restorer
from lle_lightning.networks.layers.thumbnail import SIDE, sides_of, thumbnail
from lle_lightning.networks.layers.tone import closing_gain, logit, solve_gain, tone

BLOCK = 12
"""The values of 2×2 pixels."""
CELLS = 8
"""Along each side of the context."""
HEADROOM = 0.5


class Guide(NamedTuple):
    gain: Tensor
    """B×3×1×1, of the global tone curve."""
    style: Tensor
    context: Tensor
    """B×C×8×8, over the whole photo."""
    need: Tensor
    """B×1×1×1, of any change beyond the tone curve."""


def _interpolation(origin: Tensor, pixel: Tensor, length: int) -> Tensor:
    """B×1×cells×8 linear weights of the context along one axis, for the cells of a crop."""
    centres = torch.arange(length // restorer.STRIDE, device=pixel.device) + 0.5
    places = origin[:, None] + pixel[:, None] * restorer.STRIDE * centres
    return interpolation(places, CELLS)[:, None]


class GuidedNetwork(Network):
    """Tone curve to the prior, then a residual that denoises, then a curve for every pixel.

    `headroom` is the share of a toned pixel's distance from white that is kept, so that no lamp
    burns out.
    """

    takes_prior = meets_prior = True
    halo = restorer.HALO
    stride = restorer.STRIDE

    def __init__(
        self, width: int, ga: bool, residual: bool, hints: int = 0, headroom: float = HEADROOM
    ) -> None:
        super().__init__()
        require(width % 2 == 0, f"width must be even, not {width}.")
        require(0 <= headroom <= 1, f"headroom must be from 0 to 1, not {headroom}.")
        self.residual, self.headroom = residual, headroom
        self.floats_per_pixel = 2 * width + 24
        self.restorer = Restorer(BLOCK + hints, 2 * BLOCK, (2 * width, 3 * width, 6 * width))
        half, _, eighth = self.restorer.widths
        self.embed = nn.Conv2d(3, 4 * width, SIDE // CELLS, SIDE // CELLS)
        self.embed_exposure = nn.Linear(6, 4 * width)
        self.survey = Residual(4 * width)
        self.attention = GlobalAttention(4 * width) if ga else None
        self.summary = nn.Sequential(nn.Linear(4 * width, 4 * width), nn.ReLU())
        self.style = nn.Linear(4 * width, 2 * half)
        self.context = nn.Conv2d(4 * width, eighth, 1)

    def expose(self, small: Tensor) -> Tensor:
        """The prior for a photo with this thumbnail."""
        raise NotImplementedError

    def hints(self, image: Tensor) -> list[Tensor]:
        """Further inputs of the restorer, at half the image's size."""
        return []

    def guide(self, small: Tensor, prior: Tensor) -> Guide:
        # In float32: it is cheap, and a rounding here would shift the whole photo.
        with torch.autocast(small.device.type, enabled=False):
            gain = solve_gain(small.flatten(2), prior[:, :, None])[..., None]
            exposure = torch.cat([logit(prior), gain.flatten(1).log() / 2], dim=1)
            features = self.embed(4 * tone(small, gain) - 2)
            features = self.survey(features + self.embed_exposure(exposure)[:, :, None, None])
            if self.attention is not None:
                features = features + self.attention(features)
            summary = self.summary(features.mean(dim=(2, 3)))
            context = self.context(features + summary[:, :, None, None])
            return Guide(gain, self.style(summary), context, need_of_work(small, gain))

    def render_crop(self, crop: Tensor, guide: Guide, origin: Tensor, pixel: Tensor) -> Tensor:
        """`origin` is the crop's corner and `pixel` a pixel's size: B×2 shares of the photo."""
        height, width = crop.shape[-2:]
        crop = pad(crop, self.stride)
        down, across = (
            _interpolation(origin[:, i], pixel[:, i], crop.shape[2 + i]) for i in (0, 1)
        )
        context = down @ guide.context @ across.mT
        toned = F.pixel_unshuffle(tone(crop.float().contiguous(), guide.gain), 2)
        blocks = torch.cat([4 * toned - 2, *self.hints(crop)], dim=1)
        written = self.restorer(
            blocks.contiguous(memory_format=torch.channels_last), guide.style, context
        )
        residual, alpha = written.to(toned.dtype, memory_format=torch.contiguous_format).chunk(2, 1)
        restored = torch.add(toned, residual, alpha=0.25 * self.residual)
        curved = curves.quadratic(restored, alpha.clamp(-1, 1))
        if not self.training:
            highest = 1 - self.headroom + self.headroom * toned
            curved = toned.lerp(curved.minimum(highest), guide.need)
        return F.pixel_shuffle(curved, 2)[..., :height, :width]

    def own_prior(self, photo: Tensor) -> Tensor:
        with torch.autocast(photo.device.type, enabled=False):
            return self.expose(thumbnail(photo))

    def renderer(self, photo: Tensor, plan: Plan) -> Renderer:
        assert plan.prior is not None
        guide = self.guide(thumbnail(photo), plan.prior)
        pixel = (1 / sides_of(photo)).expand(photo.shape[0], 2)
        return lambda tile, top, left: self.render_crop(
            tile, guide, pixel * pixel.new_tensor([top, left]), pixel
        )

    def render(self, image: Tensor, plan: Plan) -> Tensor:
        assert plan.prior is not None
        output = self.renderer(image, plan)(image, 0, 0).clamp(0, 1)
        return tone(output, closing_gain(output, plan.prior))

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.render(image, self.plan(image, Wish(prior))))
