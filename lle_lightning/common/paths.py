"""Where things are: the files that ship with the package, and the user's folders."""

import os
from pathlib import Path

from lle_lightning.common.errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]


def _shipped(in_wheel: str, in_checkout: str) -> Path:
    packed = PACKAGE / in_wheel
    return packed if packed.is_dir() else PACKAGE.parent / in_checkout


CONF = _shipped("conf", "conf")
PUBLISHED = _shipped("published", "experiments/published")
WEIGHTS = PACKAGE / "weights"
UNTRAINED = ("clahe", "gain")
DEFAULT_MODEL = "priori_photo"


def data_dir() -> Path:
    return Path(os.environ.get("LLE_DATA_DIR") or "data").expanduser()


def weights_path(name_or_file: str | Path) -> Path | None:
    """`None` for a control, which has no weights. A run's folder stands for its weights."""
    shipped = {path.stem: path for path in WEIGHTS.glob("*.safetensors")}
    if name_or_file in UNTRAINED:
        return None
    path = shipped.get(name_or_file) if isinstance(name_or_file, str) else None
    path = path or Path(name_or_file).expanduser()
    path = path / "model.safetensors" if path.is_dir() else path
    if not path.is_file():
        names = ", ".join(sorted([*shipped, *UNTRAINED]))
        raise UserError(f"No weights at {path}. Give a model.safetensors file or one of: {names}.")
    return path
