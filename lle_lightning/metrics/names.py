"""The metrics and protocols by name, in the order in which they are shown."""

from typing import Literal, NamedTuple

MetricName = Literal["psnr", "ssim", "niqe", "lpips", "niqe_matlab", "pi"]
PROTOCOLS = {
    "blind": "only the dark image is read",
    "oracle": "a model that takes a prior is given the reference's three channel means",
    "gt_mean": "the blind output is scaled to the reference's grey mean",
}


class Metric(NamedTuple):
    title: str
    needs_reference: bool
    higher_is_better: bool
    digits: int
    smallest_side: int
    needs_dark: bool = False


METRICS = {
    "psnr": Metric("PSNR", True, True, 2, 1),
    "ssim": Metric("SSIM", True, True, 3, 11),
    "niqe": Metric("NIQE (LIVE)", False, False, 3, 96),
    "lpips": Metric("LPIPS", True, False, 3, 32),
    "niqe_matlab": Metric("NIQE (MATLAB)", False, False, 3, 96),
    "pi": Metric("PI", False, False, 3, 104),
}
