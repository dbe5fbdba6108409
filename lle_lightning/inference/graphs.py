"""The default model from its exported graphs, for a few photos: importing torch would take longer.

`experiments/shipped/graphs.py` writes them from the network, so no step of the model is here.
"""

import json
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from lle_lightning.common.paths import DEFAULT_MODEL, WEIGHTS
from lle_lightning.inference.tiling.tiles import Tiling, tiles_for

if TYPE_CHECKING:
    from lle_lightning.inference.enhancer import Enhancer

PLAN, RENDER = (WEIGHTS / f"{DEFAULT_MODEL}.{part}.onnx" for part in ("plan", "render"))
TILING = "tiling"
"""The key under which the second graph holds the network's `Tiling`."""


def _session(path: object) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Its waiting threads would take the cores that read and write the other photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


class GraphEnhancer:
    """Called like an `Enhancer`, on H×W×C arrays. A real one does what the graphs cannot."""

    def __init__(self, device: str | None = None) -> None:
        self.device = device
        self._plan, self._render = _session(PLAN), _session(RENDER)
        stored = self._render.get_modelmeta().custom_metadata_map[TILING]
        self._tiling: Tiling = SimpleNamespace(**json.loads(stored))

    @cached_property
    def _full(self) -> Enhancer:
        from lle_lightning.inference.enhancer import Enhancer

        return Enhancer.load(DEFAULT_MODEL, self.device)

    def __call__(self, pixels: NDArray[Any], **exposure: Any) -> NDArray[Any]:
        blind = exposure.items() <= {"gamma": None, "brightness": None, "strength": 1}.items()
        if not (blind and pixels.dtype == np.uint8 and pixels.shape[2:] == (3,)):
            return self._full(pixels, **exposure)
        names = [output.name for output in self._plan.get_outputs()]
        plan = dict(zip(names, self._plan.run(None, {"pixels": pixels}), strict=True))
        if not plan["gains"].any():
            return pixels
        output, sides = np.empty_like(pixels), np.array([pixels.shape[:2]], np.float32)
        photo, out = (image.transpose(2, 0, 1)[None] for image in (pixels, output))
        for tile in tiles_for(self._tiling, photo):
            part = np.ascontiguousarray(tile.cut(photo)[0].transpose(1, 2, 0))
            place = {"corner": np.array([tile.corner], np.float32), "sides": sides}
            (done,) = self._render.run(None, {"pixels": part} | plan | place)
            tile.place(out)[:] = tile.trim(done.transpose(2, 0, 1)[None])
        return output
