"""Writes the graphs with which `lle enhance` runs the default model without torch.

Run `python -m experiments.shipped.graphs` after changing its weights or its network.
"""

import json
from typing import cast

import torch
from torch import Tensor, nn

from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.export import TRACED_SIZE, convert
from lle_lightning.inference.graphs import PLAN, RENDER, TILING
from lle_lightning.inference.tiling.tiles import Tiling
from lle_lightning.inference.weights import load_weights
from lle_lightning.networks.base import Plan
from lle_lightning.networks.layers.thumbnail import from_unit, to_unit
from lle_lightning.networks.priori_photo import PrioriPhoto

PLANNED = ["gains", "box", "style", "colour"]


class _Stage(nn.Module):
    """Pixels are H×W×3 of 8 bits."""

    def __init__(self, network: PrioriPhoto) -> None:
        super().__init__()
        self.network = network


class _Planning(_Stage):
    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        plan, *_ = self.network.measure(pixels.permute(2, 0, 1)[None])
        return tuple(getattr(plan, name) for name in PLANNED)


class _Rendering(_Stage):
    def forward(
        self,
        pixels: Tensor,
        corner: Tensor,
        sides: Tensor,
        gains: Tensor,
        box: Tensor,
        style: Tensor,
        colour: Tensor,
    ) -> Tensor:
        plan = Plan(gains=gains, box=box, style=style, colour=colour)
        part = to_unit(pixels.permute(2, 0, 1)[None])
        output = self.network.render_part(part, plan, corner, sides)
        return from_unit(output, torch.uint8)[0].permute(1, 2, 0)


def main() -> None:
    network = cast(PrioriPhoto, load_weights(DEFAULT_MODEL)[0]).eval().requires_grad_(False)
    inputs = {"pixels": torch.randint(40, (*TRACED_SIZE, 3), dtype=torch.uint8)}
    planning = _Planning(network)
    write_atomically(PLAN, convert(planning, inputs, PLANNED).SerializeToString())
    plan = dict(zip(PLANNED, planning(inputs["pixels"]), strict=True))
    inputs |= {"corner": torch.zeros(1, 2), "sides": torch.tensor([TRACED_SIZE]).float()} | plan
    graph = convert(_Rendering(network), inputs, ["enhanced"])
    traits = {name: getattr(network, name) for name in Tiling.__annotations__}
    graph.metadata_props.add(key=TILING, value=json.dumps(traits))
    write_atomically(RENDER, graph.SerializeToString())


if __name__ == "__main__":
    main()
