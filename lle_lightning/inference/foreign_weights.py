"""The weights that the authors of Zero-DCE, Retinexformer and HVI-CIDNet release."""

import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.common.pth import read_pth

Tensors = dict[str, Tensor]
_WRAPPERS = ("params_ema", "params", "state_dict")


class Released(NamedTuple):
    network: str
    settings: dict[str, Any]
    tensors: Tensors


def _read(path: Path) -> Tensors:
    try:
        content: Any = safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        try:
            with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
                content = read_pth(file)
        except Exception as error:  # A damaged pickle fails in many ways.
            raise UserError(
                f"{path} is damaged, is not a weights file, or holds objects that only running "
                "its code could build."
            ) from error
    if not isinstance(content, dict):
        return {}
    content = next((content[k] for k in _WRAPPERS if isinstance(content.get(k), dict)), content)
    return {
        str(name).removeprefix("module."): value
        for name, value in content.items()
        if isinstance(value, Tensor)
    }


def _zero_dce(theirs: Tensors) -> Released:
    """Its curve is x + α(x² − x), and ours x + α(x − x²). tanh is odd, so one sign mends it."""
    tensors = {
        f"estimator.convolutions.{layer}.{part}": theirs[f"e_conv{layer + 1}.{part}"]
        * (-1 if layer == 6 else 1)
        for layer in range(7)
        for part in ("weight", "bias")
    }
    settings = {"width": len(theirs["e_conv1.bias"]), "k": len(theirs["e_conv7.bias"]) // 3}
    return Released("zero_dce", settings, tensors)


def _count(tensors: Tensors, prefix: str) -> int:
    return len({found[1] for name in tensors if (found := re.match(rf"{prefix}\.(\d+)\.", name))})


def _wrapped(tensors: Tensors) -> Tensors:
    return {f"module.{name}": value for name, value in tensors.items()}


def _retinexformer(theirs: Tensors) -> Released:
    levels = ("encoder_layers.0.0", "encoder_layers.1.0", "bottleneck")
    settings = {
        "width": len(theirs["body.0.denoiser.embedding.weight"]),
        "blocks": [_count(theirs, f"body.0.denoiser.{level}.blocks") for level in levels],
        "stages": _count(theirs, "body"),
    }
    return Released("retinexformer", settings, _wrapped(theirs))


def _hvi_cidnet(theirs: Tensors) -> Released:
    filters = ["HVE_block0.1.weight", *(f"HVE_block{i}.down.0.weight" for i in (1, 2, 3))]
    settings = {
        "widths": [len(theirs[name]) for name in filters],
        "heads": [1, *(len(theirs[f"HV_LCA{i}.ffn.temperature"]) for i in (1, 2, 3))],
        "norm": "HVE_block1.norm.weight" in theirs,
    }
    return Released("hvi_cidnet", settings, _wrapped(theirs))


def read_released(path: Path) -> Released:
    """The network is known by the names of the tensors, and its settings by their shapes."""
    tensors = _read(path)
    for convert in _zero_dce, _retinexformer, _hvi_cidnet:
        try:
            return convert(tensors)
        except KeyError, TypeError:
            continue
    raise UserError(
        f"{path} is not a run's model.safetensors, nor its authors' weights for Zero-DCE, "
        "Retinexformer or HVI-CIDNet."
    )
