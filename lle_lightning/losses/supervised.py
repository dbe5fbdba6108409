"""Loss terms against a reference (Priori DCE, Eq. 14 and 15)."""

import torch.nn.functional as F
from torch import Tensor

from lle_lightning.metrics.fidelity import mean_ssim


def mse(output: Tensor, reference: Tensor) -> Tensor:
    return F.mse_loss(output, reference)


def dissimilarity(output: Tensor, reference: Tensor) -> Tensor:
    """1 − SSIM. kornia's own SSIM loss is half of this."""
    return 1 - mean_ssim(output, reference)
