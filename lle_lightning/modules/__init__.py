"""LightningModules: one for each way of training, over a base that owns evaluation."""

from lle_lightning.modules.base import EnhancementModule
from lle_lightning.modules.guided import GuidedModule
from lle_lightning.modules.photo import PhotoModule
from lle_lightning.modules.supervised import PrioriDCEModule, SupervisedModule
from lle_lightning.modules.zero_reference import ZeroReferenceModule, ZLENModule

__all__ = [
    "EnhancementModule",
    "GuidedModule",
    "PhotoModule",
    "PrioriDCEModule",
    "SupervisedModule",
    "ZLENModule",
    "ZeroReferenceModule",
]
