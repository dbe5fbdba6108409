"""Which precision the convolutions run in."""

import torch


def has_bfloat16(device_type: str) -> bool:
    """True where bfloat16 is native. Emulated, it is slower than float32."""
    if device_type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device_type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
