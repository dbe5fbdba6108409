"""Per-pixel tone curves. They always run in float32: iterating amplifies rounding."""

from collections.abc import Callable

from torch import Tensor

from lle_lightning.networks.layers.bands import in_bands


def cubic(x: Tensor, alpha: Tensor) -> Tensor:
    """h(x) = αx³ − 3x² + (4 − α)x with α in 1..3 (Priori DCE, Eq. 13).

    Monotone on 0..1, fixes 0 and 1, and multiplies a value by 3 at most.
    """
    square = x * x
    return x * (4 - 3 * x + alpha * (square - 1))


def quadratic(x: Tensor, alpha: Tensor) -> Tensor:
    """g(x) = αx² + (1 − α)x with α in −1..1 (Priori DCE, Eq. 12). A negative α brightens."""
    return x * (1 + alpha * (x - 1))


def noisy_quadratic(x: Tensor, alpha: Tensor, noise: Tensor | float = 0.0) -> Tensor:
    """x + αx(1 − x + N) with α in −1..1 (ZLEN, Eq. 1); Zero-DCE's curve at N = 0.

    A positive α brightens. With N > 0 the result can leave 0..1.
    """
    return x * (1 + alpha * (1 + noise - x))


def iterate(curve: Callable[..., Tensor], image: Tensor, alphas: Tensor, *maps: Tensor) -> Tensor:
    """Apply `curve` k times to B×3×H×W, taking three channels of B×3k×H×W `alphas` each time.

    `maps` are further per-pixel arguments of the curve.
    """

    def steps(image: Tensor, alphas: Tensor, *maps: Tensor) -> Tensor:
        # Planar memory: in channels-last, three-channel slices defeat vectorisation.
        image = image.float().contiguous()
        for alpha in alphas.float().split(3, dim=1):
            image = curve(image, alpha, *maps)
        return image

    return in_bands(steps, image, alphas, *maps)


def squash(logits: Tensor) -> Tensor:
    """tanh in float32, whatever precision the network ran in, and in planes for the curves."""
    return in_bands(lambda band: band.contiguous().float().tanh(), logits)
