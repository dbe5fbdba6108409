"""VGG16's convolutions with torchvision's ImageNet weights, for LPIPS and perceptual losses."""

from pathlib import Path

import safetensors
import torch

from lle_lightning.common.transfer import DownloadError, require_online
from lle_lightning.metrics.weights import Unavailable, downloading, require, users_copy

__all__ = ["VGG16", "Unavailable", "vgg16_features"]

REPOSITORY = "timm/vgg16.tv_in1k"
VGG16 = "vgg16.tv_in1k.safetensors"
"""What the repository's model.safetensors is called in LLE_WEIGHTS_DIR."""


def _from_hub() -> Path:
    require("huggingface_hub")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cache = Path(torch.hub.get_dir()) / "huggingface"
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, "model.safetensors", cache), str):
        return Path(cached)
    with downloading(VGG16):
        require_online()
        try:
            return Path(hf_hub_download(REPOSITORY, "model.safetensors", cache_dir=cache))
        except Exception as error:  # The client's errors have no common base.
            raise DownloadError(f"the hub's client failed ({type(error).__name__})") from error


def vgg16_features() -> torch.nn.Sequential:
    """torchvision's `vgg16().features`, frozen. It takes images normalised as ImageNet's."""
    require("torchvision")
    path = users_copy(VGG16) or _from_hub()
    from torchvision.models.vgg import cfgs, make_layers

    with torch.device("meta"):  # So that loading draws no random numbers.
        features: torch.nn.Sequential = make_layers(cfgs["D"])
    try:
        with safetensors.safe_open(path, "pt") as file:
            state = {key: file.get_tensor(f"features.{key}") for key in features.state_dict()}
        features.load_state_dict(state, assign=True)
    except (safetensors.SafetensorError, RuntimeError) as error:
        raise Unavailable(f"{VGG16} is damaged, or is not {REPOSITORY}'s file") from error
    return features.eval().requires_grad_(False)
