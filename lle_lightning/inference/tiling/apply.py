"""Running a network on images of any size: what scoring and `Enhancer` share."""

import psutil
import torch
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.inference.tiling.attention import tile_renderer
from lle_lightning.inference.tiling.tiles import tiles_for
from lle_lightning.networks.base import Network, Plan, Wish
from lle_lightning.networks.layers.thumbnail import from_unit, to_unit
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
    if out.shape[1] == 1:
        values = values.clamp(0, 1).mean(dim=1, keepdim=True)
    out.copy_(from_unit(values, out.dtype))


def _at_strength(image: Tensor, output: Tensor, strength: float) -> Tensor:
    return output if strength == 1 else image.lerp(output.clamp(0, 1), strength)


def enhance_into(out: Tensor, network: Network, photo: Tensor, plan: Plan) -> None:
    """Fill `out` from a 1×3×H×W photo, in tiles if it is large. Each may have any depth.

    An `out` of one channel gets the grey mean.
    """
    height, width = photo.shape[2:]
    tiles = [] if is_plain() else tiles_for(network, photo)
    if len(tiles) < 2:
        require_memory(network, height, width, photo.device.type)
        image = to_unit(photo)
        _store(_at_strength(image, network.render(image, plan), plan.strength), out)
        return
    render = tile_renderer(network, photo, plan)
    for tile in tiles:
        _store(tile.trim(render(to_unit(tile.cut(photo)), *tile.corner)), tile.place(out))
    if network.meets_prior and plan.prior is not None:
        gain = closing_gain(out, plan.prior.to(out.device))
        for part in (tile.place(out) for tile in tiles):
            _store(tone(to_unit(part), gain), part)
    for tile in tiles if plan.strength != 1 else []:
        image, output = (to_unit(tile.place(side).to(out.device)) for side in (photo, out))
        _store(_at_strength(image, output, plan.strength), tile.place(out))


def enhance(network: Network, images: Tensor, wish: Wish) -> Tensor:
    """B×3×H×W float32, clamped to 0..1."""
    if torch.is_grad_enabled() or is_plain():
        plan = network.plan(images, wish)
        return _at_strength(images, network.render(images, plan), plan.strength).clamp(0, 1)
    output = torch.empty(images.shape, device=images.device)
    priors = [None] * len(images) if wish.prior is None else wish.prior.split(1)
    for out, photo, prior in zip(output.split(1), images.split(1), priors, strict=True):
        enhance_into(out, network, photo, network.plan(photo, wish._replace(prior=prior)))
    return output
