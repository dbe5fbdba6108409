"""`make benchmark`. docs/speed.md explains the tables."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from experiments.benchmarks.material import samples
from experiments.benchmarks.suites import Suites, work
from experiments.benchmarks.timing import elsewhere
from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_atomically
from lle_lightning.common.terminal import errors_as_messages, say
from lle_lightning.reporting.formats import markdown

SUITES = ["default", "enhancer", "step", "epoch", "start", "large", "rates", "page"]
SUITES += ["streams", "growth", "evaluate", "quality"]
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
"""With these, torch works as on a processor without AVX-512 and bfloat16."""


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(SUITES)}.")] = None,
    out: Annotated[Path, typer.Option(help="The report.")] = Path("outputs/benchmark.md"),
    longest: Annotated[float, typer.Option(help="Seconds a call, above 600×400.")] = 20,
    graph: Annotated[
        list[Path] | None, typer.Option(exists=True, help="An .onnx or .pt2 rival; repeatable.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(exists=True, resolve_path=True, help="Another checkout.")
    ] = None,
    avx2: Annotated[bool, typer.Option(help="On a faster processor, repeat it as on AVX2.")] = True,
) -> None:
    """Time each path beside its comparison. Run it on an idle machine."""
    if unknown := set(suites or []).difference(SUITES):
        raise UserError(f"No suite {min(unknown)!r}. Choose from {', '.join(SUITES)}.")
    samples()
    os.environ["WANDB_MODE"] = "offline"
    machine = elsewhere(work, "machine")
    precision = f"{'with' if machine['bfloat16'] else 'without'} native bfloat16"
    kind = f"{machine['hardware']}, {machine['capability']}, {precision}"
    parts = [f"# Benchmark\n\n{kind}; torch {machine['torch']}.\n"]
    print(parts[0])
    with tempfile.TemporaryDirectory() as scratch:
        tables = Suites(Path(scratch), machine, longest, graph or [], against)
        for name in suites or SUITES:
            parts.append(markdown(getattr(tables, name)()))
            print(parts[-1], flush=True)
            write_atomically(out, "\n".join(parts))
    say(f"Wrote {out}")
    if avx2 and machine["device"] == "cpu" and machine["capability"] == "AVX512":
        again = [*sys.argv[1:], "--out", str(out.with_stem(f"{out.stem}-avx2"))]
        command = [sys.executable, "-m", str(__package__), *again]
        sys.exit(subprocess.call(command, env=os.environ | AVX2))


if __name__ == "__main__":
    with errors_as_messages():
        typer.run(main)
