"""What is timed. Each function here runs in a contender's own process, and builds its action."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import cv2
import torch

from experiments.benchmarks.material import Size, mosaic, samples
from experiments.benchmarks.timing import Action
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.precision import has_bfloat16
from lle_lightning.media.images import read_image, read_pair, to_pixels, to_tensor
from lle_lightning.metrics.pixel_scores import psnr
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.networks.layers import tuning
from lle_lightning.training.assembly import module_of, network_of
from lle_lightning.training.config import compose_job
from lle_lightning.training.provenance import hardware, versions

Setting = Literal["ours", "float32", "compiled", "plain"]


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def machine() -> dict[str, Any]:
    return {
        "device": device(),
        "hardware": hardware(device()),
        "bfloat16": has_bfloat16(device()),
        "torch": versions()["torch"],
    }


def _options(setting: Setting) -> dict[str, Any]:
    return {
        "bfloat16": False if setting == "float32" else None,
        "plain": setting == "plain",
        "compiled": setting == "compiled",
    }


def enhancing(model: str, setting: Setting, size: Size) -> Action:
    """At the paper's size, whose weights are not shipped. Time does not depend on their values."""
    torch.manual_seed(0)
    enhancer = Enhancer(*network_of(compose_job([f"model={model}"])), **_options(setting))
    photo = mosaic(size)
    return lambda: enhancer(photo)


def peer(name: str, size: Size) -> Action:
    """As its authors run it: eager float32, padded to a multiple of 8."""
    from spandrel.architectures.HVICIDNet import HVICIDNet
    from spandrel.architectures.RetinexFormer import RetinexFormer

    network = HVICIDNet() if name == "HVI-CIDNet" else RetinexFormer(stage=1, num_blocks=[1, 2, 2])
    network, photo = network.eval().to(device()), mosaic(size)

    @torch.no_grad()
    def action() -> object:
        image = to_tensor(photo)[None].to(device())
        padded = torch.nn.functional.pad(image, (0, -size[0] % 8, 0, -size[1] % 8), "reflect")
        return to_pixels(network(padded)[0, :, : size[1], : size[0]])

    return action


def training(overrides: Sequence[str], setting: Setting, size: Size, count: int) -> Action:
    """Loss, backward pass and update, on a batch that is already in memory."""
    torch.manual_seed(0)
    job, plain = compose_job(overrides), setting == "plain"
    module = module_of(job, *network_of(job), Scorer([])).to(device())
    if plain:
        module.to(memory_format=torch.contiguous_format)
    else:
        tuning.keep_freed_memory()
    losses = torch.compile(module.losses) if setting == "compiled" else module.losses
    strips = (to_tensor(mosaic((size[0] * count, size[1]), side)) for side in (False, True))
    batch = [torch.stack(strip.chunk(count, dim=2)).to(device()) for strip in strips]
    optimizer = torch.optim.AdamW(module.parameters(), job.budget.lr, fused=not plain)
    bfloat16 = setting in ("ours", "compiled") and has_bfloat16(device())

    def action() -> None:
        optimizer.zero_grad()
        with tuning.plain(plain):
            with torch.autocast(device(), torch.bfloat16, bfloat16):
                loss = losses(batch)["total"]
            loss.backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), job.budget.clip_norm or torch.inf)
        optimizer.step()

    return action


def bare_folder(folder: Path) -> Action:
    """Decode, enhance and encode each PNG, with nothing else."""
    enhancer = Enhancer.load()

    def action() -> None:
        for path in folder.iterdir():
            cv2.imencode(".png", enhancer(read_image(path)))

    return action


def bare_video(clip: Path, out: Path) -> Action:
    """Decode, enhance and encode each frame, with the product's encoder settings."""
    import av

    from lle_lightning.media.video_codecs import settings

    enhancer = Enhancer.load()

    def action() -> None:
        with av.open(clip) as source, av.open(out, "w") as target:
            video = target.add_stream("libx264", 25, settings("h264"))
            video.width, video.height = (
                source.streams.video[0].width,
                source.streams.video[0].height,
            )
            for frame in source.decode(video=0):
                bright = enhancer(frame.to_ndarray(format="rgb24"))
                target.mux(video.encode(av.VideoFrame.from_ndarray(bright, "rgb24")))
            target.mux(video.encode())

    return action


def blind_psnr(model: str, setting: Setting) -> float:
    enhancer = Enhancer.load(model, **_options(setting))
    pairs = (read_pair(sample.dark, sample.reference) for sample in samples())
    return fmean(psnr(enhancer(dark), reference) for dark, reference in pairs)
