"""What is timed. Each function here runs in a contender's own process, and builds its action."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import cv2
import onnxruntime
import torch
from lightning.fabric.utilities.apply_func import move_data_to_device

from experiments.benchmarks.material import PIXELS, Size, mosaic, samples
from experiments.benchmarks.timing import Action
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.inference.enhancer import Enhancer
from lle_lightning.inference.page.darkroom import Darkroom, Settings, Visit
from lle_lightning.inference.precision import has_bfloat16
from lle_lightning.media.images import read_image, read_pair, to_pixels, to_tensor
from lle_lightning.metrics.pixel_scores import psnr
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.networks.layers import tuning
from lle_lightning.training.assembly import data_of, module_of, network_of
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
        "capability": torch.backends.cpu.get_cpu_capability(),
        "torch": versions()["torch"],
    }


def _options(setting: Setting) -> dict[str, Any]:
    return {
        "bfloat16": False if setting == "float32" else None,
        "plain": setting == "plain",
        "compiled": setting == "compiled",
    }


def enhancing(model: str, setting: Setting, size: Size, pixels: str = "noisy") -> Action:
    """The papers' networks have the paper's size, and random weights, which take the same time."""
    torch.manual_seed(0)
    words = [f"model={model}", *[f"weights={model}"] * (model == DEFAULT_MODEL)]
    enhancer = Enhancer(*network_of(compose_job(words)), **_options(setting))
    photo = PIXELS[pixels](size)
    return lambda: enhancer(photo)


def exported(path: Path, size: Size, pixels: str = "noisy") -> Action:
    """Any 1×3×H×W network: an ONNX file, or a `torch.export` program."""
    photo = PIXELS[pixels](size)
    if path.suffix == ".pt2":
        network = torch.no_grad()(torch.export.load(path).module().to(device()))
        return lambda: to_pixels(network(to_tensor(photo)[None].to(device()))[0])
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name

    def action() -> object:
        output = session.run(None, {name: to_tensor(photo)[None].numpy()})[0]
        return to_pixels(torch.from_numpy(output)[0])

    return action


def peer(name: str, size: Size, pixels: str = "noisy") -> Action:
    """As its authors run it: eager float32, padded to a multiple of 8."""
    from spandrel.architectures.HVICIDNet import HVICIDNet
    from spandrel.architectures.RetinexFormer import RetinexFormer

    network = HVICIDNet() if name == "HVI-CIDNet" else RetinexFormer(stage=1, num_blocks=[1, 2, 2])
    network, photo = network.eval().to(device()), PIXELS[pixels](size)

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
    batch: Any
    if module.mix:
        data = data_of(job)
        data.setup("fit")
        batch = move_data_to_device(next(iter(data.train_dataloader())), device())
    else:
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


def on_the_page(photo: Path, step: Literal["slider", "download"]) -> Action:
    darkroom, visit = Darkroom(DEFAULT_MODEL, photo.parent), Visit()
    settings = Settings(DEFAULT_MODEL, strength=1.2)
    if step == "slider":
        return lambda: darkroom.view(visit, photo, settings, whole=False).files[1]
    return lambda: darkroom.develop(visit, [photo], settings).files[0]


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
