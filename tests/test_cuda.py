"""What needs a GPU, and what of it can be shown without one. `make gpu-check` runs this file."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lle_lightning import Enhancer
from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.losses import SSIMLoss
from lle_lightning.metrics.pixel_scores import psnr
from lle_lightning.networks import Network
from tests.fakes import dim, scene
from tests.training.test_runs import MODELS

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
NAMED = [*UNTRAINED, *sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))]
DEEP = dim(scene(0, (150, 210)))[..., [0, 1, 2, 0]].astype(np.uint16) * 257


class AsOnCuda(TorchDispatchMode):
    """CUDA has few kernels for uint16 beyond copies."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        deep = any(getattr(each, "dtype", None) == torch.uint16 for each in args)
        copies = any(word in func.__name__ for word in ("copy", "clone", "empty", "contiguous"))
        assert not deep or func.is_view or copies, func
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", NAMED)
def test_16_bits_need_no_kernel_that_cuda_lacks(name):
    enhancer = Enhancer.load(name, "cpu")
    with AsOnCuda():
        assert enhancer(DEEP[:40, :50], bgr=True).dtype == np.uint16


@needs_cuda
@pytest.mark.parametrize("whole_pixels", [0, 2**20])
@pytest.mark.parametrize("name", NAMED)
def test_cuda_gives_the_cpus_picture_at_16_bits_whole_and_in_tiles(name, whole_pixels, monkeypatch):
    expected = Enhancer.load(name, "cpu", bfloat16=False)(DEEP)
    monkeypatch.setattr(Network, "whole_pixels", whole_pixels)
    monkeypatch.setattr("lle_lightning.inference.tiling.tiles.ACCELERATOR_TILE_BYTES", 2**20)
    monkeypatch.setattr("lle_lightning.inference.tiling.tiles.SMALLEST_SIDE", 2)
    output = Enhancer.load(name, "cuda")(DEEP)
    assert psnr(*((side // 257).astype(np.uint8) for side in (output, expected))) > 38


@needs_cuda
def test_cuda_gives_the_cpus_ssim_and_gradient():
    reference = 0.8 + 0.01 * torch.rand(2, 3, 64, 64)
    output, found = reference + 0.01 * torch.rand_like(reference), []
    for device in "cpu", "cuda":
        moved = output.detach().to(device).requires_grad_()
        (loss := SSIMLoss()(moved, reference.to(device))).backward()
        found.append((loss.detach().cpu(), moved.grad.cpu()))
    torch.testing.assert_close(*found, atol=2e-4, rtol=0.02)


@needs_cuda
@pytest.mark.parametrize("model", MODELS)
def test_every_model_trains_on_cuda(run, model):
    results = run(f"model={model}", "trainer=gpu").read_results()
    assert results["hardware"] == torch.cuda.get_device_name()
