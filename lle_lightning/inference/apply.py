"""Running a network on images of any size: what scoring and `Enhancer` share."""

import psutil
import torch
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.inference.tiles import cut_into_tiles
from lle_lightning.networks.base import Network
from lle_lightning.networks.layers.thumbnail import FULL_SCALE, to_unit
from lle_lightning.networks.layers.tone import closing_gain, tone
from lle_lightning.networks.layers.tuning import is_plain


def require_memory(network: Network, height: int, width: int, device_type: str) -> None:
    """Refuse an image for which the system would kill the process. CUDA raises by itself."""
    if network.halo is not None and height * width > network.whole_pixels and not is_plain():
        return
    needed = 4 * network.floats_per_pixel * height * width
    if device_type == "cpu" and needed > (total := psutil.virtual_memory().total):
        raise UserError(
            f"A {width}×{height} image needs about {needed / 1e9:.0f} GB in this network, and "
            f"the machine has {total / 1e9:.0f} GB. Scale it down, or use a narrower network."
        )


def _store(values: Tensor, out: Tensor) -> None:
    values = values.clamp(0, 1)
    if out.shape[1] == 1:
        values = values.mean(dim=1, keepdim=True)
    scale = FULL_SCALE.get(out.dtype)
    out.copy_(values.mul_(scale).round_().to(out.dtype) if scale else values)


def enhance_into(out: Tensor, network: Network, photo: Tensor, prior: Tensor) -> None:
    """Fill `out` from a 1×3×H×W photo, in tiles if it is large. Each may have any depth.

    An `out` of one channel gets the grey mean. A network that takes no prior does not see it.
    """
    given = prior if network.takes_prior else None
    height, width = photo.shape[2:]
    whole = network.halo is None or height * width <= network.whole_pixels or is_plain()
    tiles = [] if whole else cut_into_tiles(network, photo, network.halo or 0)
    if len(tiles) < 2:
        require_memory(network, height, width, photo.device.type)
        _store(network(to_unit(photo.contiguous()), given).image, out)
        return
    render = network.renderer(photo, given)
    for tile in tiles:
        _store(tile.trim(render(tile.cut(photo), *tile.corner)), tile.place(out))
    if network.meets_prior:
        gain = closing_gain(out, prior.to(out.device))
        for part in (tile.place(out) for tile in tiles):
            _store(tone(to_unit(part.contiguous()), gain), part)


def enhance(network: Network, image: Tensor, prior: Tensor) -> Tensor:
    """B×3×H×W float32, clamped to 0..1."""
    if torch.is_grad_enabled() or is_plain():
        output: Tensor = network(image, prior if network.takes_prior else None).image
        return output.clamp(0, 1)
    output = torch.empty(image.shape, device=image.device)
    for out, photo, wanted in zip(output, image, prior, strict=True):
        enhance_into(out[None], network, photo[None], wanted[None])
    return output
