"""`make gpu-check`: every path that only a GPU takes, on generated data, in one report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.terminal import errors_as_messages, say
from lle_lightning.data.sources.demo import write_demo
from lle_lightning.media.images import read_image, resize, write_image

LIMIT = 570
"""Seconds for all of it."""
MODELS = ("priori", "zlen", "zero_dce", "priori_lite", "zlen_plus", "priori_photo")
_TAIL = 30
"""Lines of a command's output that the report keeps."""


def write_stand_in(folder: Path) -> None:
    """Pairs of LOLv1's size, in its layout."""
    write_demo(folder / "demo")
    for split, name in ("train", "our485"), ("test", "eval15"):
        for path in (folder / "demo" / split).glob("*/*-[1-4].png"):
            target = folder / "LOLv1" / name / path.parent.name / path.name
            write_image(target, resize(read_image(path), 400, 600))


def checks(scratch: Path, gpus: int) -> Iterator[tuple[str, list[str]]]:
    """With no GPU, the same commands are rehearsed at the smallest size."""
    yield "CUDA tests", ["-m", "pytest", "-q", "tests/test_cuda.py"]
    budget = ["budget=paper", "trainer=gpu"] if gpus else ["budget=smoke", "trainer=cpu"]
    words = [*budget, "data=lolv1", "logger=none", "metrics=[psnr,ssim]", "budget.steps=12"]
    words += ["budget.rounds=2", "+trainer.enable_progress_bar=false"]
    runs = {f"{model}, 12 steps": [f"model={model}"] for model in MODELS}
    if gpus:
        runs["priori in float16"] = ["trainer.precision=16-mixed"]
    if gpus > 1:
        runs["priori on every GPU"] = ["trainer.devices=auto"]
    for number, (title, own) in enumerate(runs.items()):
        yield title, ["run.py", *words, *own, f"hydra.run.dir={scratch / str(number)}"]
    if gpus:
        report = ["--longest", "1", "--out", str(scratch / "benchmark.md")]
        yield "Benchmark", ["-m", "experiments.benchmarks", "step", "default", *report]


def main(
    out: Annotated[Path, typer.Option(help="The report.")] = Path("outputs/gpu-check.md"),
    rehearse: Annotated[bool, typer.Option(help="Without a GPU, try the commands.")] = False,
) -> None:
    import torch

    gpus = torch.cuda.device_count()
    if not (gpus or rehearse):
        raise UserError("CUDA finds no GPU. --rehearse tries the commands on the CPU.")
    device = f"{gpus} × {torch.cuda.get_device_name()}" if gpus else "A rehearsal with no GPU"
    parts, failed = [f"# GPU check\n\n{device}; torch {torch.__version__}. Generated data.\n"], []
    deadline = time.monotonic() + LIMIT
    with tempfile.TemporaryDirectory() as folder:
        write_stand_in(scratch := Path(folder))
        env = os.environ | {"LLE_DATA_DIR": folder, "LLE_OFFLINE": "1", "COLUMNS": "100"}
        for title, words in checks(scratch, gpus):
            began = time.monotonic()
            try:
                done = subprocess.run(
                    [sys.executable, *words],
                    env=env,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=max(1, deadline - began),
                )
                verdict, said = "FAILED" if done.returncode else "passed", done.stdout
            except subprocess.TimeoutExpired as error:
                verdict, said = "OUT OF TIME", error.output or b""
            failed += [title] * (verdict != "passed")
            lines = said.decode(errors="replace").replace(folder, "TMP").splitlines()
            text = "\n".join(lines if title == "Benchmark" else lines[-_TAIL:])
            say(heading := f"{title}: {verdict} in {time.monotonic() - began:.0f} s")
            parts.append(f"## {heading}\n\n```\n{text}\n```\n")
            write_atomically(out, "\n".join(parts))
    say(f"Wrote {out}")
    if failed:
        raise UserError(f"Not passed: {', '.join(failed)}.")


if __name__ == "__main__":
    with errors_as_messages():
        typer.run(main)
