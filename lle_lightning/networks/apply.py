"""Running a network on whole images: what scoring and `Enhancer` share."""

import psutil
from torch import Tensor

from lle_lightning.errors import UserError
from lle_lightning.networks.base import Network


def require_memory(network: Network, height: int, width: int, device_type: str) -> None:
    """Refuse an image for which the system would kill the process. CUDA raises by itself."""
    needed = 4 * network.floats_per_pixel * height * width
    if device_type == "cpu" and needed > (total := psutil.virtual_memory().total):
        raise UserError(
            f"A {width}×{height} image needs about {needed / 1e9:.0f} GB in this network, and "
            f"the machine has {total / 1e9:.0f} GB. Scale it down, or use a narrower network."
        )


def enhance(network: Network, image: Tensor, prior: Tensor) -> Tensor:
    """B×3×H×W, clamped to 0..1. A network that takes no prior does not see it."""
    output: Tensor = network(image, prior if network.takes_prior else None).image
    return output.clamp(0, 1)
