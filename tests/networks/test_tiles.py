import kornia
import pytest
import torch
from torch.overrides import TorchFunctionMode

from lle_lightning import Enhancer
from lle_lightning.common.paths import UNTRAINED, WEIGHTS
from lle_lightning.inference.tiling import tiles
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.media.images import to_tensor
from lle_lightning.metrics.pixel_scores import psnr
from lle_lightning.networks import Network, build_network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.layers.tuning import plain
from tests.fakes import dim, scene

PRIOR = Wish(torch.tensor([[0.4, 0.5, 0.3]]))


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(Network, "whole_pixels", 0)
    monkeypatch.setattr(tiles, "TILE_BYTES", {"cpu": 2**18})
    monkeypatch.setattr(tiles, "SMALLEST_SIDE", 2)


class Shapes(TorchFunctionMode):
    """Collects the height and width of every float tensor that is made."""

    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and result.is_floating_point():
            self.seen.add(tuple(result.shape[-2:]))
        return result


@pytest.mark.parametrize("size", [(1, 60_000), (60_000, 3), (257, 301)])
def test_tiles_cover_each_pixel_once_and_start_on_the_stride(small_tiles, size):
    network, counts = build_network("priori", {"width": 4}), torch.zeros(1, 1, *size)
    cut = tiles.cut_into_tiles(network, counts, network.halo)
    for tile in cut:
        tile.place(counts).add_(tile.trim(tile.cut(torch.ones_like(counts))))
    assert len(cut) > 1
    assert (counts == 1).all()
    assert {edge % network.stride for tile in cut for edge in tile.corner} == {0}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gain", {}),
        ("clahe", {}),
        ("zero_dce", {"width": 4, "init_std": 0.2}),
        ("zlen", {"width": 4, "init_std": 0.2}),
        ("zlen", {"width": 4, "init_std": 0.2, "noise_blur": 31, "fusion": False}),
        ("priori", {"width": 4, "ga": False}),
    ],
)
@torch.no_grad()
def test_these_tiles_equal_the_whole_image(small_tiles, name, settings):
    network, image = build_network(name, settings).eval(), torch.rand(1, 3, 203, 211) / 4
    with plain():
        whole = enhance(network, image, PRIOR)
    torch.testing.assert_close(enhance(network, image, PRIOR), whole, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", [*UNTRAINED, *(p.stem for p in WEIGHTS.glob("*.safetensors"))])
def test_every_named_model_tiles_without_seams_or_a_float_copy(small_tiles, monkeypatch, name):
    monkeypatch.setattr(tiles, "TILE_BYTES", {"cpu": 2**22})
    monkeypatch.setattr(tiles, "SMALLEST_SIDE", 6)
    monkeypatch.setattr("lle_lightning.inference.tiling.attention.SMALL_COPY_PIXELS", 2**15)
    photo = dim(scene(0, (403, 661)))
    with Shapes() as shapes:
        tiled = Enhancer.load(name, "cpu", bfloat16=False)(photo)
    whole = Enhancer.load(name, "cpu", plain=True)(photo)
    assert photo.shape[:2] not in shapes.seen
    assert psnr(tiled, whole) > 45


def test_a_benchmarks_image_is_not_tiled(monkeypatch):
    network = build_network("priori", {"width": 4})
    monkeypatch.setattr(network, "renderer", None)
    with torch.no_grad():
        assert enhance(network, torch.zeros(1, 3, 720, 960), PRIOR).shape == (1, 3, 720, 960)


@pytest.mark.parametrize("clip_limit", [0.0, 2.0, 40.0])
def test_clahe_equals_kornias(clip_limit):
    grey = to_tensor(dim(scene(0, (96, 128)), 0.4))[None, :1]
    ours = build_network("clahe", {"clip_limit": clip_limit})(grey.expand(-1, 3, -1, -1)).image
    expected = kornia.enhance.equalize_clahe(grey, clip_limit)
    torch.testing.assert_close(ours[:, :1], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize(("dtype", "white"), [("uint16", 65535), ("float32", 1)])
def test_tiles_meet_the_prior_at_any_depth_and_keep_alpha(small_tiles, channels, dtype, white):
    photo = (dim(scene(0, (150, 280)))[..., [0, 1, 2, 0][:channels]] / 255 * white).astype(dtype)
    bright = Enhancer.load()(photo, brightness=0.5)
    assert (bright.shape, bright.dtype) == (photo.shape, photo.dtype)
    assert bright[..., :3].mean() / white == pytest.approx(0.5, abs=0.015)
    assert (bright[..., 3:] == photo[..., 3:]).all()
