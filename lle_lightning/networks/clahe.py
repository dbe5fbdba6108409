"""Untrained control: contrast-limited adaptive histogram equalisation."""

import itertools

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from lle_lightning.networks.base import Network, Plan, Prediction, Renderer
from lle_lightning.networks.layers.thumbnail import pick

LEVELS = 256


def _level(value: Tensor) -> Tensor:
    return (value * (LEVELS - 1) + 1e-4).long().clamp(0, LEVELS - 1)  # k / 255 may round down.


class CLAHE(Network, name="clahe"):
    """Equalises each pixel's brightest channel and scales the others with it, keeping hue.

    It equals kornia's CLAHE, which cannot apply a photo's tables to a part of the photo.
    """

    halo = 0
    stride = 1

    def __init__(self, clip_limit: NonNegativeFloat = 40.0, tiles: PositiveInt = 8) -> None:
        super().__init__()
        self.clip_limit = float(clip_limit)
        self.tiles = tiles

    def _table(self, region: Tensor) -> Tensor:
        """B×256: what each level becomes."""
        levels = _level(region.amax(dim=1)).flatten(1)
        pixels = levels.shape[1]
        counts = levels.new_zeros(len(levels), LEVELS)
        counts.scatter_add_(1, levels, torch.ones_like(levels))
        if self.clip_limit:
            counts.clamp_(max=max(1, int(self.clip_limit * pixels / LEVELS)))
        # What was clipped is shared out evenly, and the remainder at even steps, as OpenCV does.
        clipped = pixels - counts.sum(dim=1, keepdim=True)
        rest, bins = clipped % LEVELS, torch.arange(LEVELS, device=region.device)
        step = LEVELS // rest.clamp_min(1)
        counts += clipped // LEVELS + ((bins % step == 0) & (bins // step < rest))
        return (counts.cumsum(dim=1) * ((LEVELS - 1) / pixels)).round() / (LEVELS - 1)

    def renderer(self, photo: Tensor, plan: Plan) -> Renderer:
        # The regions have even sides, and the last ones repeat the photo's edge.
        sides = [length + -length % (2 * self.tiles) for length in photo.shape[2:]]
        rows, columns = (
            torch.arange(side, device=photo.device).clamp_max(length - 1).chunk(self.tiles)
            for side, length in zip(sides, photo.shape[2:], strict=True)
        )
        regions = (pick(photo, y, x) for y, x in itertools.product(rows, columns))
        tables = torch.stack([self._table(region) for region in regions], dim=2)
        tables = tables.unflatten(2, (self.tiles, self.tiles))[:, None]

        def render(tile: Tensor, top: int, left: int) -> Tensor:
            value = tile.amax(dim=1)
            y, x = (
                (torch.arange(start, start + count, device=tile.device) + 0.5) / side
                for start, count, side in zip((top, left), tile.shape[2:], sides, strict=True)
            )
            shares = torch.broadcast_tensors(x, y[:, None], (_level(value) + 0.5) / LEVELS)
            grid = 2 * torch.stack(shares, dim=3)[:, None] - 1
            equalised = F.grid_sample(tables, grid, padding_mode="border", align_corners=False)
            return tile * (equalised[:, 0] / value[:, None].clamp_min(1e-8))

        return render

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.renderer(image, Plan())(image, 0, 0))
