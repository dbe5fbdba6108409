"""The metrics and protocols by name, in the order in which they are shown."""

from typing import Literal, NamedTuple

MetricName = Literal[
    "psnr",
    "ssim",
    "niqe",
    "lpips",
    "niqe_matlab",
    "pi",
    "ssim_grey",
    "lpips_vgg",
    "ciede2000",
    "loe",
]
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
    variant: str = ""
    """For a title that leaves it open."""

    @property
    def heading(self) -> str:
        """Over a column of our own measurements."""
        return f"{self.title} ({self.variant})" if self.variant else self.title

    @property
    def arrow(self) -> str:
        return "↑" if self.higher_is_better else "↓"


METRICS = {
    "psnr": Metric("PSNR", True, True, 2, 1),
    "ssim": Metric("SSIM", True, True, 3, 11, variant="RGB"),
    "niqe": Metric("NIQE (LIVE)", False, False, 3, 96),
    "lpips": Metric("LPIPS", True, False, 3, 32, variant="AlexNet"),
    "niqe_matlab": Metric("NIQE (MATLAB)", False, False, 3, 96),
    "pi": Metric("PI", False, False, 3, 104),
    "ssim_grey": Metric("SSIM (grey)", True, True, 3, 11),
    "lpips_vgg": Metric("LPIPS (VGG)", True, False, 3, 16),
    "ciede2000": Metric("CIEDE2000", True, False, 2, 1),
    "loe": Metric("LOE (50 px)", False, False, 1, 1, needs_dark=True),
}
