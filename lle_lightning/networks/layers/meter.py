"""The part of `priori_photo` that chooses the exposure."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.layers.restorer import Residual

CELLS = 8
"""Along each side of the grid of gains."""
PATCH = 8
"""Samples along each side of a histogram's area."""


class Meter(nn.Module):
    """A light meter: from a picture's local histograms and thumbnail to B×L×8×8 log gains.

    It also gives `styles` values that tell the denoiser what kind of photo this is.
    """

    def __init__(self, width: int, levels: int, local: bool, styles: int) -> None:
        super().__init__()
        self.levels = levels
        self.picture = nn.Conv2d(3, width, 3, 2, 1)
        self.fine = nn.Conv2d(width + levels + 1, 2 * width, 3, 2, 1)
        self.places = Residual(2 * width)
        self.coarse = nn.Sequential(
            nn.ReLU(), nn.Conv2d(2 * width, 3 * width, 3, 2, 1), nn.ReLU(), nn.Dropout2d(0.1)
        )
        self.scene = nn.Sequential(
            nn.Linear(3 * width + 2 * levels + 4, 6 * width),
            nn.GELU(),
            nn.Linear(6 * width, 6 * width),
            nn.GELU(),
        )
        self.overall = nn.Linear(6 * width, 1 + levels + styles)
        self.sizes = [1, levels, styles]
        self.local = None
        if local:
            self.brief = nn.Linear(6 * width, 2 * width)
            self.local = nn.Sequential(Residual(2 * width), head := nn.Conv2d(2 * width, levels, 1))
            head.weight.data.mul_(0.1)

    def _histograms(self, level: Tensor, counts: Tensor) -> Tensor:
        """B×L×16×16. Each sample's vote is shared between its two nearest levels."""
        place, votes = (F.pixel_unshuffle(each, PATCH) for each in (level, counts / PATCH**2))
        place = (place * (self.levels - 1)).clamp(0.0, self.levels - 1.001)
        below, upper = place.long(), votes * (place - place.floor())
        empty = torch.zeros_like(place[:, : self.levels])
        return empty.scatter_add(1, below, votes - upper).scatter_add(1, below + 1, upper)

    def forward(self, logs: Tensor, level: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        """All are B×·×128×128: each channel's and the brightest one's log, in 0..1, and weights."""
        histograms, share = self._histograms(level, counts), F.avg_pool2d(counts, PATCH)
        total = share.mean(dim=(2, 3)) + 1e-4
        histogram = histograms.mean(dim=(2, 3)) / total
        cells, weights = F.avg_pool2d(logs * counts, 4), F.avg_pool2d(counts, 4)
        means = cells.mean(dim=(2, 3)) / total
        # Relative to its means, a picture looks the same at any exposure and in any light.
        relative = (cells - means[:, :, None, None] * weights) / weights.clamp_min(0.25)
        spread = (relative.mean(dim=1).square().mean(dim=(1, 2))[:, None] / total + 1e-5).log()
        fine = [self.picture(6 * relative).relu(), 2 * (histograms + 1e-4).sqrt(), share]
        places = self.places(self.fine(torch.cat(fine, dim=1)))
        seen = (self.coarse(places) * F.avg_pool2d(share, 4)).mean(dim=(2, 3)) / total
        facts = [2 * seen, 4 * (histogram + 1e-5).sqrt(), 4 * histogram.cumsum(dim=1) - 2]
        scene = self.scene(torch.cat([*facts, 6 * means - 3, spread / 2 + 2], dim=1))
        offset, curve, style = self.overall(scene).split(self.sizes, dim=1)
        gains = (0.5 + 2 * offset + curve)[:, :, None, None].expand(-1, -1, CELLS, CELLS)
        if self.local is not None:
            gains = gains + self.local(places + self.brief(scene)[:, :, None, None])
        return gains, 0.3 * style
