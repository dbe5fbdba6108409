"""Reading a `.pth` file without running code from it.

torch does that only for its zip format. Zero-DCE's weights and LPIPS's are in the older one: five
pickles, of which the fourth is the content and the fifth names the storages that follow.
"""

import pickle
from collections import OrderedDict
from typing import IO, Any, NamedTuple

import torch

_STORAGES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "LongStorage": torch.int64,
}


class _View(NamedTuple):
    storage: str
    offset: int
    size: tuple[int, ...]
    stride: tuple[int, ...]


class _Outline(pickle.Unpickler):
    """Builds plain values, with a `_View` in place of each tensor."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.types: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *parts: _View(*parts[:4])
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is no plain value.")

    def persistent_load(self, identity: Any) -> Any:
        _, dtype, key, *_ = identity
        self.types[key] = dtype
        return key


def _read_old_format(file: IO[bytes]) -> Any:
    for _ in "magic number", "version", "system":
        _Outline(file).load()
    content = (outline := _Outline(file)).load()
    storages = {}
    for key in _Outline(file).load():
        dtype, count = outline.types[key], int.from_bytes(file.read(8), "little")
        storages[key] = torch.frombuffer(bytearray(file.read(count * dtype.itemsize)), dtype=dtype)

    def filled(value: Any) -> Any:
        if isinstance(value, _View):  # torch refuses a view that reaches beyond its storage.
            return storages[value.storage].as_strided(value.size, value.stride, value.offset)
        return {k: filled(v) for k, v in value.items()} if isinstance(value, dict) else value

    return filled(content)


def read_pth(file: IO[bytes]) -> Any:
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    return torch.load(file, "cpu", weights_only=True) if is_zip else _read_old_format(file)
