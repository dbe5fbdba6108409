"""Low-light image enhancement: Priori DCE, ZLEN and Zero-DCE."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lle_lightning.inference.enhancer import Enhancer

__all__ = ["Enhancer"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that commands which need no torch start at once.
    if name == "Enhancer":
        from lle_lightning.inference.enhancer import Enhancer

        return Enhancer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
