"""Which device the convolutions run on, and in which precision."""

import torch

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import say


def _fault(device: torch.device) -> str | None:
    """Why not, if a kernel cannot run there: PyPI's torch has none for older NVIDIA cards."""
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().partition("\n")[0]
    return None


def best_device(name: str | None = None) -> torch.device:
    """The device named, or else the first of CUDA, Apple's MPS and the CPU that works."""
    if name in (None, "auto"):
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        for device in (torch.device(kind) for kind, found in present.items() if found):
            if not (fault := _fault(device)):
                return device
            say(f"The {device} device cannot be used ({fault}), so the CPU is.", "yellow")
        return torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UserError(f"No device {name!r}. Choose from cpu, cuda, cuda:N and mps.") from None
    if fault := _fault(device):
        raise UserError(f"The device {name} cannot be used: {fault}")
    return device


def has_bfloat16(device_type: str) -> bool:
    """True where bfloat16 is native. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # See ATEN_CPU_CAPABILITY.
    return device_type == "cpu" and allowed and bool(torch.cpu._is_avx512_bf16_supported())
