"""Low-light image enhancement: Priori DCE, ZLEN, Zero-DCE, and small models beyond them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lle_lightning.data.datamodule import LowLightData
    from lle_lightning.inference.batch import enhance_files
    from lle_lightning.inference.enhancer import Enhancer
    from lle_lightning.inference.video_enhancer import VideoEnhancer
    from lle_lightning.modules import PrioriDCEModule, ZLENModule

_HOMES = {
    "Enhancer": "inference.enhancer",
    "LowLightData": "data.datamodule",
    "PrioriDCEModule": "modules",
    "VideoEnhancer": "inference.video_enhancer",
    "ZLENModule": "modules",
    "enhance_files": "inference.batch",
}
__all__ = [
    "Enhancer",
    "LowLightData",
    "PrioriDCEModule",
    "VideoEnhancer",
    "ZLENModule",
    "enhance_files",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no torch start at once.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
