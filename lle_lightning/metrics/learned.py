"""LPIPS, NIQE and PI: the metrics that need weights."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lle_lightning.media.images import Pixels, to_tensor
from lle_lightning.metrics.lpips_vgg import LpipsVgg
from lle_lightning.metrics.weights import ALEXNET, lpips_layers, require, weights_file

NIQE_LIVE = "niqe_modelparameters.mat"
NIQE_MATLAB = "niqe_matlab_params.mat"
NRQM = "NRQM_model.mat"

Measure = Callable[..., Tensor | float]


def apply(measure: Measure, images: Sequence[Pixels], device: torch.device | None) -> float:
    """In full float32, by default on CUDA when present. NaN where the metric is undefined."""
    device = device or torch.device("cuda" if torch.cuda.is_available() else "cpu")
    exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
    with torch.no_grad(), torch.autocast(device.type, enabled=False), exact:
        return float(measure(*(to_tensor(image)[None].to(device) for image in images)))


def lpips() -> Measure:
    require("torchvision")
    path = weights_file(ALEXNET)
    # The public class can only download its backbone; this one lets us hand it a file.
    from torchmetrics.functional.image.lpips import _NoTrainLpips

    model = _NoTrainLpips(net="alex", pnet_rand=True, pretrained=False)
    model.load_state_dict(lpips_layers("alex"), strict=False)
    state = torch.load(path, map_location="cpu", weights_only=True)
    # The backbone's `slice2.3.weight` is AlexNet's `features.3.weight`.
    model.net.load_state_dict(
        {key: state["features." + key.partition(".")[2]] for key in model.net.state_dict()}
    )
    return lambda output, reference: model.to(output.device)(output, reference, normalize=True)


def lpips_vgg() -> Measure:
    return LpipsVgg()


def _niqe(file: str, **options: Any) -> Measure:
    require("pyiqa")
    path = weights_file(file)
    from lle_lightning.metrics.niqe import Niqe

    return Niqe(path, **options)


def niqe() -> Measure:
    return _niqe(NIQE_LIVE)


def niqe_matlab() -> Measure:
    return _niqe(NIQE_MATLAB)


def pi() -> Measure:
    """(10 − NRQM + NIQE) / 2, with the options of pyiqa's PI, which accepts no weights file."""
    require("pyiqa")
    path = weights_file(NRQM)
    from pyiqa.archs import nrqm_arch

    options = {"crop_border": 4, "color_space": "ycbcr"}
    naturalness = _niqe(NIQE_LIVE, **options)
    quality = nrqm_arch.NRQM(pretrained_model_path=str(path), **options)

    def measure(output: Tensor) -> float:
        try:
            return (10 - float(quality(output)) + float(naturalness(output))) / 2
        except torch.linalg.LinAlgError, AssertionError:  # type: ignore[attr-defined]
            return math.nan  # NRQM has no statistics for a flat image.

    return measure
