"""Low-light image enhancement: Priori DCE, ZLEN, Zero-DCE, and two small models beyond them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lle_lightning.inference.batch import enhance_files
    from lle_lightning.inference.enhancer import Enhancer

_HOMES = {"Enhancer": "enhancer", "enhance_files": "batch"}
__all__ = ["Enhancer", "enhance_files"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no torch start at once.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.inference.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
