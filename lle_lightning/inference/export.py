"""ONNX files that take any height and width, checked against PyTorch before they are written."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnxruntime
import onnxscript  # noqa: F401  # torch.onnx needs it, but says so only once it has traced.
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.destinations import require_free
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.inference.weights import OwnNetwork, load_weights
from lle_lightning.networks import Network
from lle_lightning.networks.base import Wish

OPSET = 20
TRACED_SIZE = (70, 91)
CHECKED_SIZES = ((1, 1), (33, 18), (96, 160))


class _Blind(nn.Module):
    """A network together with the choice of its prior."""

    def __init__(self, network: Network, target_mean: float) -> None:
        super().__init__()
        self.network, self.target_mean = network, target_mean

    def forward(self, image: Tensor) -> Tensor:
        return enhance(self.network, image, Wish(target_mean=self.target_mean))


def export_onnx(
    model: str | Path = DEFAULT_MODEL,
    out: str | Path | None = None,
    overwrite: bool = False,
    network: OwnNetwork = None,
) -> tuple[Path, float]:
    """Returns the file, and its largest difference from PyTorch in grey levels of 255.

    The graph maps `image` to `enhanced`, both 1×3×H×W float32 RGB in 0..1.
    """
    loaded, card = load_weights(model, network)
    if not list(loaded.parameters()):
        raise UserError(f"{card.network} is an untrained control; there is nothing to export.")
    path = Path(out or f"{card.network}.onnx").expanduser()
    if path.suffix.lower() != ".onnx":
        raise UserError(f"Cannot write {path}: end its name in .onnx.")
    require_free(path, overwrite)
    blind = _Blind(loaded, card.target_mean).eval()
    with torch.no_grad():
        graph = convert(blind, {"image": _sample(*TRACED_SIZE)}, ["enhanced"]).SerializeToString()
        difference = _largest_difference(blind, graph)
    if not difference <= 1:
        raise UserError(f"Not written: ONNX Runtime is {difference:.1f} grey levels off PyTorch.")
    write_atomically(path, graph)
    return path, difference


def _sample(height: int, width: int) -> Tensor:
    """A dark, noisy 8-bit picture."""
    random = torch.Generator().manual_seed(0)
    scene = F.interpolate(
        torch.rand(1, 3, 6, 6, generator=random), (height, width), mode="bilinear"
    )
    return (40 * scene + 5 * torch.rand(scene.shape, generator=random)).round() / 255


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter's remarks are for its developers; the result is checked by running it."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def convert(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> Any:
    """The first input may have any height and width."""
    first, *rest = inputs.values()
    sides = {2: "height", 3: "width"} if first.ndim == 4 else {0: "height", 1: "width"}
    with _quietly(), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            (first, *rest),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=(sides, *[None] * len(rest)),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:
        del node.metadata_props[:]  # Stack traces, with this machine's paths.
    return proto


def _largest_difference(blind: _Blind, graph: bytes) -> float:
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    differences = []
    for size in CHECKED_SIZES:
        image = _sample(*size)
        (result,) = session.run(None, {"image": image.numpy()})
        differences.append((torch.from_numpy(result) - blind(image)).abs().max())
    return 255 * float(torch.stack(differences).max())
