"""The global tone curve that takes an image to a wanted mean."""

import torch
from torch import Tensor

from lle_lightning.networks.layers.thumbnail import thumbnail

NEWTON_STEPS = 3
LARGEST_LOG_GAIN = 6.0
LARGEST_CLOSING_GAIN = 4.0
"""More would only amplify what the network made up in a black picture."""
_TINY = 1e-4


def tone(x: Tensor, gain: Tensor) -> Tensor:
    """gx / (1 + (g − 1)x): slope g at black, 0 and 1 fixed, so that no light is clipped.

    It adds log g to the logit of x, and 1/g undoes it.
    """
    return x * gain / (x * (gain - 1) + 1)


def logit(x: Tensor) -> Tensor:
    x = x.clamp(_TINY, 1 - _TINY)
    return torch.log(x / (1 - x))


def solve_gain(values: Tensor, wanted: Tensor) -> Tensor:
    """The gain that gives `values` the mean `wanted` along the last axis, which is kept."""
    goal = logit(wanted)
    log_gain = goal - logit(values.mean(dim=-1, keepdim=True))
    # The mean's logit is nearly linear in log g, so Newton's method needs few steps there.
    for _ in range(NEWTON_STEPS):
        toned = tone(values, log_gain.clamp(-LARGEST_LOG_GAIN, LARGEST_LOG_GAIN).exp())
        mean = toned.mean(dim=-1, keepdim=True)
        slope = (toned * (1 - toned)).mean(dim=-1, keepdim=True) / (mean * (1 - mean) + 1e-8)
        log_gain = log_gain + (goal - logit(mean)) / slope.clamp_min(0.2)
    return log_gain.clamp(-LARGEST_LOG_GAIN, LARGEST_LOG_GAIN).exp()


def with_mean(prior: Tensor, brightness: Tensor) -> Tensor:
    """The prior's colour at another brightness. Scaling it could take a channel past 1."""
    prior = prior.clamp_min(0.01)  # Black has no colour to carry over.
    return tone(prior, solve_gain(prior, brightness))


def closing_gain(output: Tensor, prior: Tensor) -> Tensor:
    """B×3×1×1 that closes the last gap between an output of any depth and its prior."""
    gain = solve_gain(thumbnail(output).flatten(2), prior[:, :, None])
    return gain.clamp_max(LARGEST_CLOSING_GAIN)[..., None]
