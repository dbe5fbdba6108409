"""A network's size and speed on one 600×400 image."""

import statistics
import time
from collections.abc import Callable

import torch
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode

from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.networks import Network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.layers.tuning import plain

HEIGHT, WIDTH = 400, 600


def macs(network: Network) -> int:
    """Multiply-accumulates in convolutions and matrix products, counted from shapes alone."""
    device = next(network.parameters(), torch.empty(0)).device
    with (
        FakeTensorMode(allow_non_fake_inputs=True),
        plain(),
        FlopCounterMode(display=False) as counter,
    ):
        image = torch.empty(1, 3, HEIGHT, WIDTH, device=device)
        enhance(network, image, Wish())
    return int(counter.get_total_flops()) // 2


def median_seconds(action: Callable[[], object], enough: float) -> float:
    """After one warm-up call: over three calls, or as many more as fit in `enough` seconds."""
    action()
    times: list[float] = []
    while len(times) < 3 or sum(times) < enough:
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def measure(enhancer: Enhancer) -> dict[str, float]:
    """The time is `Enhancer`'s, from 8-bit pixels in main memory to the same."""
    image = torch.randint(0, 40, (HEIGHT, WIDTH, 3), dtype=torch.uint8).numpy()
    seconds = median_seconds(lambda: enhancer(image), enough=2)
    return {
        "params_m": sum(p.numel() for p in enhancer.network.parameters()) / 1e6,
        "macs_g": macs(enhancer.network) / 1e9,
        "seconds": seconds,
        "fps": 1 / seconds,
    }
