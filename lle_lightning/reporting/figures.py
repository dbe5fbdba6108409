"""The papers' plots, as PNG bytes. None of them holds a dataset's image."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lle_lightning.common.files import read_csv
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.reporting.findings import Findings, measured, metric_title
from lle_lightning.reporting.table import Number
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome


def _canvas(title: str, columns: int) -> tuple[Figure, Any]:
    figure = Figure((4.2 * max(columns, 1.6), 4.1), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(1, columns, squeeze=False).ravel()
    for panel in axes:
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _png(figure: Figure) -> bytes:
    for panel in figure.axes:
        if panel.get_legend_handles_labels()[0]:
            panel.legend(
                frameon=False,
                fontsize="small",
                ncols=2,
                loc="upper center",
                bbox_to_anchor=(0.5, -0.2),
            )
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100, metadata={"Software": None})
    return buffer.getvalue()


def _swept(findings: Findings, dataset: str, key: str) -> dict[float | None, list[Outcome]]:
    """The finished rows by their value of `model.<key>`."""
    picked = (findings.pick(row, dataset) for row in findings.study.rows)
    done = (seeds for seeds in picked if seeds and all(outcome.folder for outcome in seeds))
    return {seeds[0].results["config"]["model"][key]: seeds for seeds in done}


def _series(
    panel: Any,
    swept: Mapping[float | None, Sequence[Outcome]],
    protocol: str,
    metric: str,
    label: str,
) -> None:
    """Points with their spread over seeds; the value for `None` becomes a dashed line."""
    cells = {x: measured(seeds, protocol, metric) for x, seeds in swept.items()}
    numbers = {x: cell for x, cell in cells.items() if isinstance(cell, Number)}
    if points := sorted((x, n.value, n.spread or 0) for x, n in numbers.items() if x is not None):
        x, y, spread = zip(*points, strict=True)
        line = panel.errorbar(x, y, spread, marker="o", label=label).lines[0]
        if None in numbers:
            panel.axhline(numbers[None].value, color=line.get_color(), linestyle="--", linewidth=1)


def k_figure(findings: Findings) -> bytes | None:
    dataset = findings.datasets[0]
    if not (swept := _swept(findings, dataset, "k")):
        return None
    title = f"Curve steps k on {findings.data_label(dataset)}, budget={findings.budget}"
    figure, axes = _canvas(title, 3)
    for panel, metric in zip(axes, ("psnr", "ssim", "niqe"), strict=True):
        for protocol in "oracle", "blind":
            _series(panel, swept, protocol, metric, protocol)
        panel.set(xlabel="k", ylabel=metric_title(metric), xticks=list(swept))
    return _png(figure)


def gamma_figure(findings: Findings) -> bytes | None:
    if not findings.finished:
        return None
    figure, (scores, levels) = _canvas(
        f"γ with the LOLv1 weights, blind, budget={findings.budget}", 2
    )
    for dataset in findings.datasets:
        label = load_spec(dataset).title
        _series(scores, _swept(findings, dataset, "gamma"), "blind", "niqe", label)
        for outcome in findings.outcomes:
            if outcome.dataset == dataset and "histogram" in outcome.results.get("analysis", {}):
                levels.plot(outcome.results["analysis"]["histogram"], label=label)
    scores.set(xlabel="γ (dashed: chosen per image)", ylabel=metric_title("niqe"))
    levels.set(xlabel="grey level of the input", ylabel="share of pixels", yscale="log")
    return _png(figure)


def probability_figure(findings: Findings) -> bytes | None:
    (outcome,) = findings.outcomes
    if not outcome.folder:
        return None
    analysis = outcome.results["analysis"]
    figure, (quadratic, cubic, chance) = _canvas(
        "The two curves and their enhancement probability", 3
    )
    for family, panel, style in ("quadratic", quadratic, "--"), ("cubic", cubic, "-"):
        for alpha, values in analysis["curves"][family].items():
            panel.plot(analysis["x"], values, label=f"α = {alpha}")
        panel.plot([0, 1], [0, 1], ":", color="grey")
        panel.set(xlabel="x", ylabel=f"{family} curve")
        for k, shares in analysis["probability"][family].items():
            chance.plot(
                analysis["x"], shares, style, color=f"C{int(k) - 1}", label=f"{family}, k = {k}"
            )
    chance.set(xlabel="x", ylabel="probability of brightening", ylim=(0, 1.02))
    return _png(figure)


def brightening_figure(findings: Findings) -> bytes | None:
    (outcome,) = findings.outcomes
    if not outcome.folder:
        return None
    figure, (panel,) = _canvas("Pixels whose reference is brighter, SICE", 1)
    for channel, shares in outcome.results["analysis"]["needs_brightening"].items():
        panel.plot(np.array(shares, float), color=channel, label=channel)
    panel.set(xlabel="level", ylabel="share of pixels")
    return _png(figure)


def curves_figure(title: str, runs: Mapping[str, RunFolder]) -> bytes:
    figure, (panel,) = _canvas(title, 1)
    for label, folder in runs.items():
        points = [row for row in read_csv(folder.history) if row["name"] == "loss/total"]
        # Each point is already a mean over steps; a further mean keeps several runs legible.
        parts = np.array_split(
            [[int(p["step"]), float(p["value"])] for p in points], min(40, len(points))
        )
        panel.plot(*np.transpose([part.mean(axis=0) for part in parts]), label=label)
    panel.set(xlabel="step", ylabel="training loss (each run's own objective)")
    return _png(figure)
