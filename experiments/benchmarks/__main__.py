"""`make benchmark`. docs/speed.md explains the tables."""

import os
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

SUITES = ["enhancer", "step", "epoch", "start", "large", "streams", "evaluate", "quality"]


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(SUITES)}.")] = None,
    out: Annotated[Path, typer.Option(help="The report.")] = Path("outputs/benchmark.md"),
    longest: Annotated[float, typer.Option(help="Seconds a call, above 600×400.")] = 20,
) -> None:
    """Time each path beside its comparison. Run it on an idle machine."""
    if unknown := set(suites or []).difference(SUITES):
        raise UserError(f"No suite {min(unknown)!r}. Choose from {', '.join(SUITES)}.")
    samples()
    os.environ["WANDB_MODE"] = "offline"
    machine = elsewhere(work, "machine")
    precision = f"{'with' if machine['bfloat16'] else 'without'} native bfloat16"
    parts = [f"# Benchmark\n\n{machine['hardware']}, {precision}; torch {machine['torch']}.\n"]
    print(parts[0])
    with tempfile.TemporaryDirectory() as scratch:
        for name in suites or SUITES:
            parts.append(markdown(getattr(Suites(Path(scratch), machine, longest), name)()))
            print(parts[-1], flush=True)
            write_atomically(out, "\n".join(parts))
    say(f"Wrote {out}")


if __name__ == "__main__":
    with errors_as_messages():
        typer.run(main)
