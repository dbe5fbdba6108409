"""Priors: the wanted mean of each channel, B×3 in 0..1."""

from torch import Tensor


def channel_means(image: Tensor) -> Tensor:
    """Of the reference, this is the oracle prior (Priori DCE, Eq. 1)."""
    return image.float().mean(dim=(2, 3))


def blind_prior(
    image: Tensor, target: float, gamma: float | None = None, brightness: float | None = None
) -> Tensor:
    """The image's own channel means times γ, clamped to 0..1.

    Without `gamma`, γ takes the image's mean to `brightness`. With neither, γ takes it up to
    `target` and is at least 1, so that a well-lit photo is not asked to become darker.
    """
    means = channel_means(image)
    if gamma is not None:
        return (means * gamma).clamp(0, 1)
    mean = means.mean(dim=1, keepdim=True).clamp_min(1e-8)
    scale = (target / mean).clamp_min(1) if brightness is None else brightness / mean
    return (means * scale).clamp(0, 1)
