"""The papers' plots. None of them holds a dataset's image."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lle_lightning.common.files import read_csv
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.metrics.names import METRICS
from lle_lightning.reporting.findings import Findings, measured
from lle_lightning.reporting.plot import Plot, new_panel, plot
from lle_lightning.reporting.table import Number
from lle_lightning.runs.folder import RunFolder
from lle_lightning.runs.study import Outcome


def _axis(metric: str) -> str:
    about = METRICS[metric]
    return f"{about.heading}, {'higher' if about.higher_is_better else 'lower'} is better"


def _swept(findings: Findings, dataset: str, key: str) -> dict[float | None, list[Outcome]]:
    """The finished rows by their value of `model.<key>`."""
    picked = (findings.pick(row, dataset) for row in findings.study.rows)
    done = (seeds for seeds in picked if seeds and all(outcome.folder for outcome in seeds))
    return {seeds[0].results["config"]["model"][key]: seeds for seeds in done}


def _series(
    panel: Axes,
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


def k_figure(findings: Findings) -> Plot | None:
    dataset = findings.datasets[0]
    swept = _swept(findings, dataset, "k")
    panels = {metric: new_panel() for metric in ("psnr", "ssim", "niqe")}
    for metric, panel in panels.items():
        for protocol in "oracle", "blind":
            _series(panel, swept, protocol, metric, protocol)
        panel.set(xlabel="k", ylabel=_axis(metric), xticks=list(swept))
    title = f"Curve steps k on {findings.data_label(dataset)}, budget={findings.budget}"
    return plot(title, panels.values())


def _levels(histograms: Mapping[str, Sequence[float]]) -> Axes:
    panel = new_panel()
    for label, shares in histograms.items():
        panel.plot(shares, label=label)
    panel.set(xlabel="grey level of the input", ylabel="share of pixels", yscale="log")
    return panel


def levels_figure(analysis: dict[str, Any]) -> Plot | None:
    return plot("Brightness of the inputs", [_levels({"": analysis["histogram"]})])


def gamma_figure(findings: Findings) -> Plot | None:
    scores, histograms = new_panel(), {}
    for dataset in findings.datasets:
        label = load_spec(dataset).title
        _series(scores, _swept(findings, dataset, "gamma"), "blind", "niqe", label)
        for outcome in findings.outcomes:
            if outcome.dataset == dataset and "histogram" in outcome.results.get("analysis", {}):
                histograms[label] = outcome.results["analysis"]["histogram"]
    scores.set(xlabel="γ (dashed: chosen per image)", ylabel=_axis("niqe"))
    title = f"γ with the LOLv1 weights, blind, budget={findings.budget}"
    return plot(title, [scores, _levels(histograms)])


def probability_figure(analysis: dict[str, Any]) -> Plot | None:
    quadratic, cubic, chance = new_panel(), new_panel(), new_panel()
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
    return plot("The two curves and their enhancement probability", [quadratic, cubic, chance])


def brightening_figure(analysis: dict[str, Any]) -> Plot | None:
    panel = new_panel()
    for channel, shares in analysis["needs_brightening"].items():
        panel.plot(np.array(shares, float), color=channel, label=channel)
    panel.set(xlabel="level", ylabel="share of pixels")
    return plot("Pixels whose reference is brighter", [panel])


def curves_figure(title: str, runs: Mapping[str, RunFolder]) -> Plot | None:
    """A copy of a run's results, such as a reproduction keeps, has no history to draw."""
    panel = new_panel()
    for label, folder in runs.items():
        history = read_csv(folder.history) if folder.history.exists() else []
        if points := [row for row in history if row["name"] == "loss/total"]:
            # Each point is already a mean over steps; a further mean keeps several runs legible.
            parts = np.array_split(
                [[int(p["step"]), float(p["value"])] for p in points], min(40, len(points))
            )
            means = np.transpose([part.mean(axis=0) for part in parts])
            name = re.sub("^_", " _", label)  # matplotlib hides a label that starts so.
            panel.plot(*means, label=name, marker="." if len(parts) < 10 else "")
    panel.set(xlabel="step", ylabel="loss (each run's own)" if len(runs) > 1 else "loss")
    return plot(title, [panel])
