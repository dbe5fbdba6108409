"""Any image-to-image `nn.Module` as a `Network`."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from lle_lightning.common.errors import UserError
from lle_lightning.networks.base import Network, Prediction

STRIDES = (1, 2, 4, 8, 16, 32, 64)
_TRIAL_SIDE = 32


class Foreign(Network):
    """Wraps a module that maps B×3×H×W to the same. It may say its own `halo` and `stride`."""

    def __init__(self, module: nn.Module, settings: dict[str, Any]) -> None:
        super().__init__()
        self.module, self.settings = module, settings
        self.name = f"{type(module).__module__}.{type(module).__qualname__}"
        for trait in "halo", "stride":
            if isinstance(value := getattr(module, trait, None), int):
                setattr(self, trait, value)

    def arrange(self, plain: bool = False) -> Self:
        return self  # Its `view` calls may rely on the default layout.

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.module(image.contiguous()).float())


def _smallest_stride(network: Network) -> int:
    """By trial, on sides that are multiples of a stride and not of twice that."""
    device = next(network.parameters(), torch.empty(0)).device
    failure = "it returns another shape"
    for stride in (each for each in STRIDES if each >= network.stride):
        count = _TRIAL_SIDE // stride | 1
        image = torch.full((1, 3, stride * count, stride * (count + 2)), 0.5, device=device)
        try:
            if network(image, image.mean(dim=(2, 3)))[0].shape == image.shape:
                return stride
        except (RuntimeError, ValueError, AssertionError, AttributeError) as error:
            failure = str(error).partition("\n")[0]
    raise UserError(f"{network.name} does not map B×3×H×W to one tensor of that shape: {failure}")


def as_network(module: nn.Module, settings: dict[str, Any] | None = None) -> Network:
    """`module`, with its stride found out unless it says one."""
    network = module if isinstance(module, Network) else Foreign(module, settings or {})
    if not any("stride" in vars(owner) for owner in _below_base(network)):
        training = network.training
        with torch.no_grad(), torch.random.fork_rng([]):
            network.stride = _smallest_stride(network.eval())
        network.train(training)
    return network


def _below_base(network: Network) -> list[object]:
    kinds = type(network).__mro__
    return [network, *kinds[: kinds.index(Network)]]
