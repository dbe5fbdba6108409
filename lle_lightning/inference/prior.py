"""Priors: the wanted mean of each channel, B×3 in 0..1."""

from typing import cast

from torch import Tensor

from lle_lightning.networks.base import Network
from lle_lightning.networks.layers.thumbnail import to_unit
from lle_lightning.networks.layers.tone import with_mean
from lle_lightning.networks.layers.tuning import is_plain


def channel_means(image: Tensor) -> Tensor:
    """For B×3×H×W of any depth. Of the reference, this is the oracle prior (Priori DCE, Eq. 1)."""
    height, width = image.shape[2:]
    # A band at a time, since a float copy of a large photo would not fit.
    bands = [image] if is_plain() else image.split(max(1, 2**18 // width), dim=2)
    sums = sum(to_unit(band.contiguous()).sum(dim=(2, 3)) for band in bands)
    return cast(Tensor, sums) / (height * width)


def blind_prior(
    network: Network,
    image: Tensor,
    target: float,
    gamma: float | None = None,
    brightness: float | None = None,
) -> Tensor:
    """With `gamma`, the image's own channel means times γ, clamped to 0..1.

    Otherwise the network's own prior, moved to a mean of `brightness` if that is given. For a
    network without one, γ takes the image's mean to `brightness`, or else up to `target` and is
    at least 1, so that a well-lit photo is not asked to become darker.
    """
    if gamma is None and (own := network.own_prior(image)) is not None:
        return own if brightness is None else with_mean(own, own.new_tensor(brightness))
    means = channel_means(image)
    if gamma is not None:
        return (means * gamma).clamp(0, 1)
    mean = means.mean(dim=1, keepdim=True).clamp_min(1e-8)
    scale = (target / mean).clamp_min(1) if brightness is None else brightness / mean
    return (means * scale).clamp(0, 1)
