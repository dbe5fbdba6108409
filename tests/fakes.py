"""Generated datasets in the real layouts, and readers for what runs leave behind."""

import json
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from lle_lightning.common.paths import CONF
from lle_lightning.inference.weights import load_weights
from lle_lightning.media.images import write_image

ROOT = Path(__file__).resolve().parents[1]


def options(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def scene(seed, size=(40, 48)):
    coarse = np.random.default_rng(seed).integers(20, 236, (20, 20, 3), dtype=np.uint8)
    return cv2.resize(coarse, size[::-1])


def dim(pixels, factor=0.15):
    return np.rint(pixels * factor).astype(np.uint8)


def write_layout(root, layout, size=(40, 48), seed=0, prefixes=("", ""), **counts):
    counts = {"train": 10, "test": 3, "all": 10} | counts
    for offset, (split, folders) in enumerate(layout.items()):
        for number in range(1, counts[split] + 1):
            bright = scene([seed, offset, number], size)
            for folder, prefix, image in zip(
                folders, prefixes, [dim(bright), bright], strict=False
            ):
                write_image(root / folder / f"{prefix}{number}.png", image)
    return root


def write_sequences(root, scenes=4):
    for number in range(1, scenes + 1):
        bright = scene([99, number])
        write_image(root / "Dataset_Part1" / "Label" / f"{number}.PNG", bright)
        for exposure, factor in enumerate([0.2, 0.6, 1.08], start=1):
            path = root / "Dataset_Part1" / str(number) / f"{exposure}.PNG"
            write_image(path, dim(bright, factor))
    return root


def run_py(*arguments):
    command = [sys.executable, str(ROOT / "run.py"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def tensors(folder):
    return load_weights(folder.weights)[0].state_dict()


def wandb_records(folder):
    """The records of the newest offline run in `folder`. The file is a LevelDB log."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = Path(folder).glob("wandb/latest-run/*.wandb")
    content, at, partial, records = path.read_bytes(), 7, b"", []
    while at + 7 <= len(content):
        if (left := -at % 32768) and left < 7:
            at += left
            continue
        _, length, kind = struct.unpack_from("<IHB", content, at)
        partial += content[at + 7 : at + 7 + length]
        at += 7 + length
        if kind in (1, 4):  # Whole, or the last piece.
            records.append(Record.FromString(partial))
            partial = b""
    return records


def wandb_run(folder):
    """The run's header, the values logged under each key, and its exit code."""
    records, logged = wandb_records(folder), {}
    for item in (item for record in records for item in record.history.item):
        key = ".".join(item.nested_key) or item.key
        logged.setdefault(key, []).append(json.loads(item.value_json))
    header = next(record.run for record in records if record.HasField("run"))
    return header, logged, next(r.exit.exit_code for r in records if r.HasField("exit"))
