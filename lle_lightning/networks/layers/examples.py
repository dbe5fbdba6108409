"""Choosing a prior by likeness to the training pairs: kernel ridge regression.

A few hundred pairs are too few for a network, which learns them by heart and guesses elsewhere.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.networks.layers.exposure import (
    QUANTILES,
    is_dark,
    is_like_pairs,
    quantiles,
    rule_prior,
)
from lle_lightning.networks.layers.tone import logit, solve_gain, tone

RIDGE = 0.005
_FEATURES = 138


def describe(small: Tensor) -> Tensor:
    """B×138 from thumbnails, scaled so that each group of features counts about equally."""
    values = small.flatten(2)
    levels = (values.mean(dim=2) + 1e-3).log()
    level = levels.mean(dim=1, keepdim=True)
    # At one exposure and with no cast, so that the rest describes the scene alone.
    scene = tone(small, solve_gain(values, torch.full_like(levels, 0.45)[..., None])[..., None])
    grey = scene.mean(dim=1, keepdim=True)
    edges = [
        step.abs().mean(dim=(2, 3))
        for x in (grey, F.avg_pool2d(grey, 4))
        for step in (x[:, :, 1:] - x[:, :, :-1], x[..., 1:] - x[..., :-1])
    ]
    groups = [
        0.15 * level,
        0.22 * (levels - level),
        0.08 * (torch.cat(edges, dim=1) + 1e-3).log(),
        0.1 * quantiles(scene.flatten(2), QUANTILES[:-1]),
        0.45 * quantiles((scene - grey).flatten(2), [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98]),
        0.06 * F.avg_pool2d(grey, 8),
    ]
    return torch.cat([group.flatten(1) for group in groups], dim=1)


def _likeness(features: Tensor, examples: Tensor) -> Tensor:
    """A Laplacian kernel. `torch.cdist` has no ONNX form."""
    return torch.exp(-(features[:, None] - examples).square().sum(dim=2).sqrt())


class ExamplePredictor(nn.Module):
    """Holds up to `count` examples. It is fitted at once, and takes no gradient."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count
        self.examples = nn.Parameter(torch.zeros(count, _FEATURES), requires_grad=False)
        self.weights = nn.Parameter(torch.zeros(count, 3), requires_grad=False)
        self.usual = nn.Parameter(torch.zeros(3), requires_grad=False)

    def fit(self, small: Tensor, priors: Tensor) -> None:
        """Replace the examples with at most `count` thumbnails and their right priors."""
        count, examples, wanted = len(small), describe(small), logit(priors)
        likeness = _likeness(examples, examples).fill_diagonal_(1 + RIDGE)
        self.usual.copy_(usual := wanted.mean(dim=0))
        self.examples.zero_()[:count] = examples
        self.weights.zero_()[:count] = torch.linalg.solve(likeness, wanted - usual)

    def forward(self, small: Tensor) -> Tensor:
        likeness = _likeness(describe(small), self.examples)
        learned = torch.sigmoid(self.usual + likeness @ self.weights)
        return torch.lerp(rule_prior(small), learned, is_dark(small) * is_like_pairs(small))
