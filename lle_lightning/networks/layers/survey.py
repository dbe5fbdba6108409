"""Looking at a whole photo through a few of its pixels, leaving out what is not the picture."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lle_lightning.networks.layers.thumbnail import pick, spread

SAMPLES = 128
"""Along each side of the picture."""
_PER_LINE = 32


class Surround(NamedTuple):
    """What counts as a border, a bar or a caption. Values are in 0..1."""

    black: float
    white: float
    slack: float
    """How far a margin's colour may stray, as a share of its brightness: JPEG rings near edges."""


class Survey(NamedTuple):
    samples: Tensor
    """B×3×128×128 pixels of the picture."""
    counts: Tensor
    """B×1×128×128: 1 where a sample says something about the exposure, else 0."""
    box: Tensor
    """B×2×2: the picture's (top, bottom) and (left, right), in pixels."""


def _margin(lines: Tensor, surround: Surround) -> Tensor:
    """How many of B×3×N×K `lines`, from the first, are a margin.

    A margin has one colour, and is either pure black or white or ends in a sharp edge. So a
    smooth sky is none, and leaving a margin alone makes no seam.
    """
    colour = lines[:, :, :1].mean(dim=3, keepdim=True)
    distances = (lines - colour).abs().amax(dim=1)
    furthest, colour = distances.amax(dim=2), colour.flatten(1)
    slack = surround.black + surround.slack * colour.amax(dim=1, keepdim=True)
    exact, near = ((furthest > limit).int().argmax(dim=1) for limit in (surround.black / 3, slack))
    edge = distances[torch.arange(len(near), device=near.device), near]
    sharp = ((edge > 2 * slack).float().mean(dim=1) > 0.4) & (furthest[:, 0] <= surround.black)
    pure = (colour.amax(dim=1) < surround.black / 3) | (colour.amin(dim=1) > surround.white)
    return (exact * pure).maximum(near * sharp)


def find_picture(photo: Tensor, surround: Surround) -> Tensor:
    """The box of a B×3×H×W photo of any depth that lies within its flat margins."""
    sides = photo.shape[2:]
    every, some = (
        [spread(count or side, side, photo.device) for side in sides] for count in (0, _PER_LINE)
    )
    strips = pick(photo, every[0], some[1]), pick(photo, some[0], every[1]).mT
    spans = []
    for lines, side in zip(strips, sides, strict=True):
        start = _margin(lines, surround)
        stop = side - _margin(lines.flip(2), surround)
        # Two flat halves, such as a flag, would leave nothing.
        spans.append(torch.stack([start * (stop > start), stop.where(stop > start, side)], dim=1))
    return torch.stack(spans, dim=1)


def sample(photo: Tensor, box: Tensor) -> Tensor:
    """B×C×128×128 pixels from an even grid over each photo's box."""
    places = box[..., :1] + spread(SAMPLES, box[..., 1:] - box[..., :1], box.device)
    return torch.cat([pick(one, *at) for one, at in zip(photo.split(1), places, strict=True)])


def _grown(mask: Tensor) -> Tensor:
    """By one sample in each direction."""
    mask = F.pad(mask, (1, 1, 1, 1))
    mask = mask[..., :-2] | mask[..., 1:-1] | mask[..., 2:]
    return mask[..., :-2, :] | mask[..., 1:-1, :] | mask[..., 2:, :]


def survey(photo: Tensor, surround: Surround) -> Survey:
    """Pure white and areas of pure black hold no signal, wherever they are, and do not count."""
    box = find_picture(photo, surround)
    samples = sample(photo, box)
    lit = _grown(samples.amax(dim=1, keepdim=True) > surround.black)
    white = _grown(samples.amin(dim=1, keepdim=True) > surround.white)
    return Survey(samples, (lit & ~white).float(), box)
