"""Loss terms that a config can name, and their weighted sum.

A term is any `nn.Module` that maps an output and its target to a scalar, such as
`torch.nn.L1Loss`. Images are B×3×H×W in 0..1.
"""

from lle_lightning.losses.fidelity import CharbonnierLoss, FFTLoss, SSIMLoss, VGGLoss
from lle_lightning.losses.terms import Term, WeightedSum

__all__ = ["CharbonnierLoss", "FFTLoss", "SSIMLoss", "Term", "VGGLoss", "WeightedSum"]
