"""`lle`. Each command imports what it needs, so that `lle --help` starts at once."""

from pathlib import Path
from typing import Annotated

import typer

from lle_lightning import __version__
from lle_lightning.cli import compare, data, enhance, evaluate
from lle_lightning.common.terminal import errors_as_messages

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    help="Low-light image enhancement. Training is `lle-run`.",
)
for command in enhance.enhance, enhance.serve, enhance.export, evaluate.evaluate, compare.compare:
    app.command()(command)
app.add_typer(data.commands, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"lle-lightning {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    overrides: Annotated[list[str] | None, typer.Argument(help="As for lle-run.")] = None,
    out: Annotated[Path, typer.Option(help="Where to write.")] = Path("outputs/demo"),
) -> None:
    """Train on built-in photographs; write scores, before/after pictures and a report."""
    from lle_lightning.cli.demo import run_demo

    run_demo(out, overrides or [])


@app.command()
def report(folder: Annotated[Path, typer.Argument(help="A run's folder, or a sweep's.")]) -> None:
    """Write the scores, curves and before/after sliders to FOLDER/report.html."""
    from lle_lightning.cli.report import write_run_report

    write_run_report(folder)


@app.command()
def reproduce(
    overrides: Annotated[
        list[str] | None, typer.Argument(help="For every job, as for lle-run.")
    ] = None,
    budget: Annotated[str, typer.Option(help="paper, cpu or smoke.")] = "paper",
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Runs of each configuration.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, help="Jobs at a time.")] = 1,
    study: Annotated[list[str] | None, typer.Option(help="Only this study; repeatable.")] = None,
    runs: Annotated[Path, typer.Option(help="Holds finished and new runs.")] = Path("outputs"),
    out: Annotated[Path | None, typer.Option(help="By default RUNS/tables/BUDGET.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would run.")] = False,
    keep_stale: Annotated[
        bool, typer.Option("--keep-stale", help="Score weights that older code trained.")
    ] = False,
) -> None:
    """Run what is missing, then write the papers' tables, figures and a report."""
    from lle_lightning.cli.reproduce import reproduce_tables

    out = out or runs / "tables" / "-".join([budget, *(study or [])])
    reproduce_tables(
        budget, seeds, jobs, study or [], overrides or [], runs, out, dry_run, keep_stale
    )


@app.command()
def workspace(
    entity: Annotated[str | None, typer.Option(help="By default your login's.")] = None,
    project: Annotated[str, typer.Option(help="As in logger.project.")] = "lle-lightning",
    data: Annotated[list[str] | None, typer.Option(help="A test set; repeatable.")] = None,
    swept: Annotated[list[str] | None, typer.Option(help="A config key; repeatable.")] = None,
) -> None:
    """Make a W&B workspace with curves, scores by protocol, pictures and a sweep's comparison."""
    from lle_lightning.common.extras import needs_extra

    with needs_extra("workspace"):
        from lle_lightning.training.workspace import save_workspace

    keys = swept or ["model.name", "budget.lr", "seed"]
    print(save_workspace(entity, project, data or ["lolv1"], keys))


def main() -> None:
    with errors_as_messages():
        app()
