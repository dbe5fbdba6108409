"""`lle compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.cli.evaluate import Fitting, GtMean, Inputs, Metrics, References
from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import say
from lle_lightning.metrics.names import Protocol, usable_metrics

COLUMNS = ("psnr", "ssim", "ssim_grey", "lpips", "lpips_vgg", "ciede2000", "niqe", "loe")


def _by_name(words: Sequence[str], form: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for word in words:
        name, _, value = word.partition("=")
        if not (name.strip() and value):
            raise UserError(f"Expected {form}, not {word!r}.")
        if name in values:
            raise UserError(f"{name!r} is named twice.")
        values[name] = value
    return values


def compare(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=PATH...",
            help="A run, a weights file, a shipped model or a folder of outputs. The others' "
            "differences are from the first.",
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")],
    reference: References = None,
    inputs: Inputs = None,
    metric: Metrics = None,
    gt_mean: GtMean = False,
    oracle: Annotated[
        bool, typer.Option("--oracle", help="Give each model its reference's channel means.")
    ] = False,
    pattern: Annotated[
        list[str] | None,
        typer.Option(help="Which of a folder's files are outputs: 'NAME={}_out.png'; repeatable."),
    ] = None,
    fit: Fitting = None,
    about: Annotated[
        list[str] | None,
        typer.Option(help="A YAML file of sizes, training data and published figures; repeatable."),
    ] = None,
    show: Annotated[
        list[str] | None,
        typer.Option(help="IMAGE or IMAGE@LEFT,TOP,SIDE for the figure; repeatable."),
    ] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(help="The class of your own network: NAME=package.Class; repeatable."),
    ] = None,
    time: Annotated[bool, typer.Option(help="Time each network on this machine.")] = True,
) -> None:
    """Score any methods on the same images; write a paper's table and figure, and a page."""
    paths = _by_name(methods, "NAME=PATH")
    patterns = _by_name(pattern or [], "--pattern NAME=PATTERN")
    networks = _by_name(network or [], "--network NAME=CLASS")
    if unknown := (patterns | networks).keys() - paths.keys():
        raise UserError(f"No method is named {min(unknown)!r}; they are {', '.join(paths)}.")
    if not (reference or inputs):
        raise UserError("Give --reference, --input or both.")
    if gt_mean and oracle:
        raise UserError("A table holds one protocol: give --gt-mean or --oracle.")
    protocol: Protocol = "gt_mean" if gt_mean else "oracle" if oracle else "blind"
    if protocol != "blind" and not reference:
        raise UserError(f"--{protocol.replace('_', '-')} needs --reference.")
    usable = usable_metrics(metric or [], bool(reference), bool(inputs))

    from lle_lightning.comparison import views
    from lle_lightning.comparison.about import read_about
    from lle_lightning.comparison.benchmark import Benchmark
    from lle_lightning.comparison.command import open_methods, write_comparison
    from lle_lightning.comparison.method import Source
    from lle_lightning.comparison.scoring import Comparison
    from lle_lightning.metrics.scorer import Scorer
    from lle_lightning.runs.score_table import print_unavailable

    benchmark = Benchmark(inputs, reference, protocol, fit)
    chosen = views.choose(benchmark.cases, show or [])
    sources = {k: Source(path, patterns.get(k), networks.get(k)) for k, path in paths.items()}
    opened = open_methods(sources, read_about(about or []), benchmark)
    scorer = Scorer(usable if metric else [name for name in COLUMNS if name in usable])
    print_unavailable(scorer.unavailable)
    if not scorer.measures:
        raise UserError("No metric is available. PSNR needs only --reference, and LOE --input.")
    print(write_comparison(Comparison(benchmark, opened, scorer), chosen, time, out))
    say(f"table.md, table.csv, table.tex, figure.pdf and report.html are in {out}")
