"""The metrics and protocols by name, in the order in which they are shown."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lle_lightning.common.errors import UserError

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
Protocol = Literal["blind", "oracle", "gt_mean"]
PROTOCOLS = {
    "blind": "only the dark image is read",
    "oracle": "a model that takes a prior is given the reference's three channel means",
    "gt_mean": "the blind output is scaled to the reference's grey mean",
}
Fit = Literal["resize", "crop", "centre"]
FITS: dict[Fit, str] = {
    "resize": "had another size, and were scaled to the test image's.",
    "crop": "had another size, so only the area shared from the top left is scored.",
    "centre": "had another size, so only the area shared around the centre is scored.",
}
LOSSY = "are lossy files, such as JPEG. That moves every score, and NIQE most."


class Metric(NamedTuple):
    title: str
    needs_reference: bool
    higher_is_better: bool
    digits: int
    smallest_side: int
    needs_dark: bool = False
    variant: str = ""
    """For a title that leaves it open."""
    costly: bool = False
    """It needs a large download, and is slow on a CPU."""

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
    "lpips_vgg": Metric("LPIPS (VGG)", True, False, 3, 16, costly=True),
    "ciede2000": Metric("CIEDE2000", True, False, 2, 1),
    "loe": Metric("LOE (50 px)", False, False, 1, 1, needs_dark=True),
}


def usable_metrics(asked: Sequence[str], has_reference: bool, has_dark: bool) -> list[str]:
    """`asked`, checked; or with none asked, all that these images allow."""
    lacks = {
        name: "--reference" if about.needs_reference else "--input"
        for name, about in METRICS.items()
        if (about.needs_reference and not has_reference) or (about.needs_dark and not has_dark)
    }
    usable = [name for name in METRICS if name not in lacks]
    if unknown := next((name for name in asked if name not in usable), None):
        without = f" without {lacks[unknown]}" if unknown in lacks else ""
        raise UserError(f"No metric {unknown!r}{without}. Choose from {', '.join(usable)}.")
    return list(dict.fromkeys(asked)) or usable
