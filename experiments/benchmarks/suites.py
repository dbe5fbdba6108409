"""The comparisons. Each suite gives one table."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from experiments.benchmarks import material
from experiments.benchmarks.epochs import paused_run
from experiments.benchmarks.material import LOL, Size
from experiments.benchmarks.timing import Contender, Timing, elsewhere, race, run
from lle_lightning.common.paths import DEFAULT_MODEL, WEIGHTS
from lle_lightning.reporting.table import Cell, NotRun, Number, Table

SIZES = [(256, 256), LOL, (1920, 1080), (4000, 3000)]
PEERS = ["HVI-CIDNet", "Retinexformer"]
FEW, MANY = 25, 200
EPOCH_STEPS = 57
"""One pass over LOLv1 in batches of 8."""
PIXEL_METRICS = "--metric=psnr", "--metric=ssim"
LLE = Path(sys.executable).with_name("lle")
COLUMNS = ["Case", "Contender", "Milliseconds", "Peak MB", "Time over the first's"]
Rows = Iterator[list[Cell]]


def work(function: str, *arguments: object) -> Any:
    """By name, since importing `work` here would load torch into the measuring process."""
    return getattr(import_module("experiments.benchmarks.work"), function)(*arguments)


def _rows(case: str, timings: Mapping[str, Timing]) -> Rows:
    first = next(iter(timings.values())).seconds
    for name, (seconds, peak) in timings.items():
        memory = Number(peak / 1e6, 0) if peak else None
        yield [case, name, Number(1000 * seconds, 1), memory, Number(seconds / first, 2)]


def _label(size: Size) -> str:
    return f"{size[0]}×{size[1]}"


@dataclass
class Suites:
    scratch: Path
    machine: Mapping[str, Any]
    longest: float
    """Seconds. Above 600×400, a call that would take longer is left out."""
    graphs: Sequence[Path] = ()
    """Exported networks, as further contenders."""
    against: Path | None = None
    """Another checkout, whose `lle enhance` is a further contender."""

    @property
    def settings(self) -> list[str]:
        if self.machine["device"] == "cuda":
            return ["ours", "compiled", "plain"]
        return ["ours", *["float32"] * self.machine["bfloat16"], "plain"]

    def _growing(
        self, model: str, peers: Iterable[str], pixels: str = "noisy", sizes: Sequence[Size] = SIZES
    ) -> Rows:
        builders = {name: partial(work, "enhancing", model, name) for name in self.settings}
        builders |= {name: partial(work, "peer", name) for name in peers}
        if model == DEFAULT_MODEL:
            builders |= {path.name: partial(work, "exported", path) for path in self.graphs}
        last: dict[str, Timing] = {}
        for before, size in zip([sizes[0], *sizes], sizes, strict=False):
            growth, case = size[0] * size[1] / before[0] / before[1], f"{model}, {_label(size)}"
            case += f", {pixels}" * (model == DEFAULT_MODEL)
            for name, (seconds, peak) in last.items() if size[0] > LOL[0] else []:
                fits = name in ("ours", "float32") or peak * growth < psutil.virtual_memory().total
                if seconds * growth > self.longest or not fits:
                    del builders[name]
                    reason = f"A call would take over {self.longest:g} s" if fits else "No memory"
                    yield [case, name, NotRun(reason), None, None]
            if last := race(
                {name: partial(build, size, pixels) for name, build in builders.items()}
            ):
                yield from _rows(case, last)

    def default(self) -> Table:
        rows = [*self._growing(DEFAULT_MODEL, PEERS, sizes=SIZES[1:3])]
        rows += self._growing(DEFAULT_MODEL, [], "clean", SIZES[:3])
        return Table("default", "The default model's Enhancer, array to array", COLUMNS, rows)

    def enhancer(self) -> Table:
        models = "priori_lite", "zero_dce", "zlen", "priori"
        rows = [row for name in models for row in self._growing(name, [], sizes=SIZES[:3])]
        return Table("enhancer", "Enhancer, array to array", COLUMNS, rows)

    def step(self) -> Table:
        rows: list[list[Cell]] = []
        size = LOL if self.machine["device"] == "cuda" else SIZES[0]
        for model, count in ("zero_dce", 4), ("zlen", 4), ("priori", 1):
            contenders = {
                name: partial(work, "training", [f"model={model}"], name, size, count)
                for name in self.settings
            }
            rows += _rows(f"{model}, {count} of {_label(size)}", race(contenders))
        return Table("step", "A training step, loss included", COLUMNS, rows)

    def epoch(self) -> Table:
        rows: list[list[Cell]] = []
        shapes = {"priori": ((144, 96), 1), "zero_dce": ((64, 64), 8), "zlen": ((64, 64), 8)}
        shapes |= {"priori_lite": (LOL, 6), "zlen_plus": (LOL, 6), DEFAULT_MODEL: (LOL, 8)}
        for model, (size, count) in shapes.items():
            words = [f"model={model}", "budget=cpu", "data=lolv1"]
            with paused_run(words, EPOCH_STEPS, self.scratch / model) as epochs:
                bare = partial(work, "training", words, "ours", size, count)
                rows += _rows(model, race({"bare steps": bare, "lle-run": epochs}))
        return Table("epoch", "An epoch on LOLv1 at budget=cpu, per step", COLUMNS, rows)

    def _enhance(self, source: Path) -> list[object]:
        return [LLE, "enhance", source, "-o", source.with_stem("out"), "--overwrite"]

    def start(self) -> Table:
        elsewhere(material.write_photo, photo := self.scratch / "one.jpg", LOL)
        commands: dict[str, Contender] = {
            "import torch": [sys.executable, "-c", "import torch"],
            "lle enhance": self._enhance(photo),
            "lle --help": [LLE, "--help"],
        }
        return Table("start", "Whole processes", COLUMNS, [*_rows("600×400", race(commands))])

    def large(self) -> Table:
        timings = {}
        for size in (3872, 2584), (6000, 4000), (12248, 8168):
            elsewhere(material.write_photo, photo := self.scratch / "large.jpg", size)
            timings[f"{size[0] * size[1] / 1e6:.0f} MP"] = run(self._enhance(photo))
        rows = [*_rows("lle enhance", timings)]
        return Table("large", "Large JPEGs, whole process, one call", COLUMNS, rows)

    def rates(self) -> Table:
        folder, clip = self.scratch / "12MP", self.scratch / "1080p.mp4"
        elsewhere(material.write_photo, first := folder / "0.jpg", SIZES[3])
        for number in range(1, 8):
            shutil.copy(first, first.with_stem(str(number)))
        elsewhere(material.write_clip, clip, 40, SIZES[2])
        rows: list[list[Cell]] = []
        for case, source in ("8 JPEGs of 12 MP", folder), ("40 frames of 1080p", clip):
            commands = {"ours": (command := self._enhance(source))}
            if self.against:
                commands[self.against.name] = ["env", f"PYTHONPATH={self.against}", *command]
            rows += _rows(case, {name: run(each) for name, each in commands.items()})
        return Table("rates", "lle enhance on large files, whole process, one call", COLUMNS, rows)

    def page(self) -> Table:
        elsewhere(material.write_photo, photo := self.scratch / "24MP.jpg", (6000, 4000))
        steps = {step: partial(work, "on_the_page", photo, step) for step in ("slider", "download")}
        return Table("page", "The page's server", COLUMNS, [*_rows("24 MP", race(steps))])

    def _per_item(self, case: str, few: Path, many: Path, bare: Contender) -> Rows:
        names = f"{FEW} items", f"{MANY} items"
        commands = dict(zip(names, map(self._enhance, (few, many)), strict=True))
        found = race({**commands, "bare": bare})
        yield from _rows(f"{case}, whole process", {name: found[name] for name in names})
        further = (found[names[1]].seconds - found[names[0]].seconds) / (MANY - FEW)
        least = Timing(found["bare"].seconds / (3 * FEW), 0)
        yield from _rows(f"{case}, each", {"model and coding": least, "ours": Timing(further, 0)})

    def streams(self) -> Table:
        counts = FEW, MANY, 3 * FEW
        folders = [self.scratch / f"photos{count}" for count in counts]
        clips = [self.scratch / f"clip{count}.mp4" for count in counts]
        for folder, clip, count in zip(folders, clips, counts, strict=True):
            material.write_folder(folder, count)
            elsewhere(material.write_clip, clip, count)
        photos = partial(work, "bare_folder", folders[2])
        frames = partial(work, "bare_video", clips[2], self.scratch / "bare.mp4")
        rows = [*self._per_item("PNGs", folders[0], folders[1], photos)]
        rows += self._per_item("Frames", clips[0], clips[1], frames)
        return Table("streams", "lle enhance on a folder and on video, 600×400", COLUMNS, rows)

    def _pairs(self, name: str, count: int) -> tuple[Path, Path]:
        dark, bright = (self.scratch / f"{name}-{side}{count}" for side in ("dark", "bright"))
        material.write_folder(dark, count)
        material.write_folder(bright, count, references=True)
        return dark, bright

    def growth(self) -> Table:
        comparing, scoring = {}, {}
        for count, size in (15, (1265, 949)), (150, SIZES[3]):
            dark, bright = self._pairs("growth", count)
            words = [f"A={dark}", "--reference", bright, "-o", self.scratch / f"compared{count}"]
            comparing[f"{count} images"] = run([LLE, "compare", *words, *PIXEL_METRICS])
            elsewhere(material.write_photo, photo := self.scratch / f"niqe{count}" / "a.png", size)
            scoring[_label(size)] = run([LLE, "evaluate", photo.parent, "--metric=niqe"])
        rows = [*_rows("lle compare", comparing), *_rows("NIQE", scoring)]
        return Table("growth", "Ten times the work, whole process, one call", COLUMNS, rows)

    def evaluate(self) -> Table:
        rows: list[list[Cell]] = []
        for count in 15, 150:
            dark, bright = self._pairs("evaluate", count)
            commands: dict[str, Contender] = {
                "ours": [LLE, "evaluate", dark, "--reference", bright, *PIXEL_METRICS],
                "scikit-image": [sys.executable, "-m", f"{__package__}.scikit_image", dark, bright],
            }
            rows += _rows(f"{count} pairs", race(commands))
        return Table("evaluate", "lle evaluate, PSNR and SSIM, whole process", COLUMNS, rows)

    def quality(self) -> Table:
        rows: list[list[Cell]] = []
        for model in sorted(path.stem for path in WEIGHTS.glob("*.safetensors")):
            ours, plain = (elsewhere(work, "blind_psnr", model, s) for s in ("ours", "plain"))
            rows.append([model, Number(ours, 3), Number(plain, 3), Number(ours - plain, 3)])
        columns = ["Shipped weights", "Ours", "Plain", "Difference"]
        return Table("quality", "PSNR on LOLv1's test images (blind)", columns, rows)
