"""Choosing a prior from a thumbnail: by a rule, and by a small network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.layers.tone import solve_gain, tone, with_mean

WELL_LIT = 0.33
"""From this mean up, a photo is left as it is."""
NIGHT_LIFT = 0.75
"""The share of the way to `WELL_LIT` that a night scene is taken."""
NIGHT_GAIN = 12.0
UNDEREXPOSED_GAIN = 80.0
LIGHTS = 0.998
"""The quantile of brightness at which lamps show."""
QUANTILES = [0.005, 0.02, 0.05, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.98, 0.995, 1]
REMOVED_CAST = 0.85
"""Of a very dark photo's warm or cold cast, since a camera's white balance fails there."""


def quantiles(values: Tensor, shares: list[float]) -> Tensor:
    """Along the last axis. `torch.quantile` has no ONNX form."""
    last = values.shape[-1] - 1
    return values.sort(dim=-1).values[..., [round(share * last) for share in shares]]


def _ramp(x: Tensor, zero: float, one: float) -> Tensor:
    return ((x - zero) / (one - zero)).clamp(0, 1)


def rule_prior(small: Tensor) -> Tensor:
    """B×3 from B×3×64×64, with no learned part.

    A dark photo with lights in it is a night scene: it is lifted part of the way and keeps its
    colour. One with none is underexposed: it gets a full exposure.
    """
    values = small.flatten(2)
    means = values.mean(dim=2)
    mean = means.mean(dim=1, keepdim=True).clamp_min(1e-6)
    bright, highlights, lights = quantiles(values.amax(dim=1), [0.9, 0.98, LIGHTS]).chunk(3, dim=1)
    lifted = mean + NIGHT_LIFT * (WELL_LIT - mean).relu()
    gain = solve_gain(values.flatten(1), lifted).clamp(1.0, NIGHT_GAIN)
    night = tone(values, gain[:, :, None]).mean(dim=2)
    # An evenly lit scene can be brighter than a contrasty one before its highlights suffer.
    full = 0.34 + 0.27 * mean / bright.maximum(mean)
    full = full.minimum(mean * (1.6 / highlights.clamp_min(1e-6)).clamp_max(UNDEREXPOSED_GAIN))
    # Half of the gap between red and blue, with opposite signs. Green is the scene's own.
    warmth = (means - means.flip(1)) / 2
    colour = means - REMOVED_CAST * _ramp(lights, 0.6, 0.35) * warmth
    colour = colour.minimum(3 * means)  # A nearly empty channel means coloured light, not a cast.
    exposed = with_mean(colour / mean * full / 2, full)
    return torch.lerp(night, exposed, _ramp(lights, 0.9, 0.5) * _ramp(mean, WELL_LIT, 0.18))


def need_of_work(small: Tensor, gain: Tensor) -> Tensor:
    """0 for a well-lit photo that keeps its exposure, up to 1 for a dark or a brightened one."""
    darkness = _ramp(small.mean(dim=(1, 2, 3), keepdim=True), WELL_LIT, 0.2)
    return darkness.maximum(_ramp(gain.log().abs().amax(dim=1, keepdim=True), 0, 0.5))


def is_dark(small: Tensor) -> Tensor:
    """B×1 in 0..1. A learned prior must not change a well-lit photo."""
    return _ramp(small.mean(dim=(1, 2, 3))[:, None], WELL_LIT + 0.07, WELL_LIT)


def is_like_pairs(small: Tensor) -> Tensor:
    """B×1 in 0..1. Training pairs hold almost no lamps, coloured light or pure black."""
    lights = quantiles(small.flatten(2).amax(dim=1), [LIGHTS])
    means = small.mean(dim=(2, 3))
    whiteness = means.amin(dim=1, keepdim=True) / means.mean(dim=1, keepdim=True).clamp_min(1e-6)
    return _ramp(lights, 0.9, 0.7) * _ramp(whiteness, 0.1, 0.25)


class PriorPredictor(nn.Module):
    """Overrules `rule_prior` as far as it recognises the kind of photo from its training pairs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scene = nn.Sequential(
            nn.Conv2d(3, width, 3, 2, 1),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, 3, 2, 1),
            nn.ReLU(),
            nn.Conv2d(2 * width, 2 * width, 3, 2, 1),
            nn.ReLU(),
        )
        self.decide = nn.Sequential(
            nn.Linear(3 * len(QUANTILES) + 3 + 2 * width, 8 * width),
            nn.GELU(),
            nn.Linear(8 * width, 8 * width),
            nn.GELU(),
            nn.Linear(8 * width, 5),
        )

    def forward(self, small: Tensor) -> Tensor:
        levels = (small.mean(dim=(2, 3)) + 1e-3).log()
        level = levels.mean(dim=1, keepdim=True)
        # Relative to the means, the picture looks the same at any exposure.
        relative = (F.avg_pool2d(small, 2) + 2e-3).log() - levels[:, :, None, None]
        features = [
            2 * quantiles(relative.flatten(2), QUANTILES).flatten(1),
            4 * (levels - level) + level + 2.5,
            4 * self.scene(relative).mean(dim=(2, 3)),
        ]
        trust, brightness, colour = self.decide(torch.cat(features, dim=1)).split([1, 1, 3], dim=1)
        trust = trust.sigmoid() * is_dark(small) * (1 if self.training else is_like_pairs(small))
        return torch.lerp(rule_prior(small), torch.sigmoid(brightness + 0.3 * colour), trust)
