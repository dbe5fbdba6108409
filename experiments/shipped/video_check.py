"""Flicker and boiling on real clips: `python -m experiments.shipped.video_check --help`."""

import itertools
import json
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import typer
from numpy.typing import NDArray

from lle_lightning import Enhancer
from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import DEFAULT_MODEL
from lle_lightning.common.terminal import errors_as_messages
from lle_lightning.inference.video_enhancer import VideoEnhancer
from lle_lightning.media.video_formats import VIDEOS, VideoOptions
from lle_lightning.media.video_reader import VideoReader, open_video

Clip = NDArray[Any]
"""T×H×W×3 in levels of 0 to 255."""
BLOCK = 16


def block_means(clip: Clip) -> NDArray[Any]:
    size = clip.shape[2] // BLOCK, clip.shape[1] // BLOCK
    shrunk = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in clip]
    return np.asarray(np.mean(shrunk, axis=3).reshape(len(clip), -1))


def measure(clip: Clip, dark: Clip) -> dict[str, float]:
    """`boiling` is the mean step of a pixel in the half of the blocks where `dark` is stillest."""
    steps = np.diff(clip, axis=0)
    blurred = np.stack([cv2.GaussianBlur(frame, (0, 0), 3) for frame in dark])
    motion = block_means(np.abs(np.diff(blurred, axis=0)))
    still = motion <= np.median(motion, axis=1, keepdims=True)
    return {
        "mean": clip.mean(),
        "flicker": np.abs(steps.mean(axis=(1, 2, 3))).mean(),
        "local_flicker": np.abs(block_means(steps))[still].mean(),
        "boiling": block_means(np.abs(steps))[still].mean(),
    }


def compare(path: Path, enhancer: Enhancer, count: int) -> dict[str, dict[str, float]]:
    with open_video(path) as container:
        reader = VideoReader(container, VideoOptions())
        frames = [frame.pixels for frame in itertools.islice(reader.frames(), count)]
    steady = VideoEnhancer(enhancer, float(reader.rate))
    ways = {"input": frames, "frame_by_frame": enhancer(frames), "video": [*map(steady, frames)]}
    scale = np.float32(255 / np.iinfo(frames[0].dtype).max)
    clips = {way: np.stack(clip) * scale for way, clip in ways.items()}
    return {way: measure(clip, clips["input"]) for way, clip in clips.items()}


def main(
    folder: Path,
    model: str = DEFAULT_MODEL,
    clips: Annotated[int, typer.Option(min=1, help="Spread evenly over the sorted files.")] = 16,
    frames: Annotated[int, typer.Option(min=2, help="The most of each clip.")] = 60,
) -> None:
    """Print each measure's mean over the clips, in levels of 0 to 255 and before encoding."""
    with errors_as_messages():
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEOS)
        if not paths:
            raise UserError(f"{folder} holds no video.")
        enhancer, clips = Enhancer.load(model), min(clips, len(paths))
        rows = [compare(paths[at * len(paths) // clips], enhancer, frames) for at in range(clips)]
    report: dict[str, Any] = {"model": model, "clips": clips}
    for name in rows[0]["input"]:
        values = {way: np.array([row[way][name] for row in rows], float) for way in rows[0]}
        report[name] = {way: round(each.mean(), 3) for way, each in values.items()}
        if name != "mean":
            halved = values["video"] <= values["frame_by_frame"] / 2
            report[name]["clips_at_most_half"] = int(halved.sum())
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    typer.run(main)
