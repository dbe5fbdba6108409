"""A ready W&B workspace for a project's runs."""

from collections.abc import Sequence

import wandb
import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from lle_lightning.common.errors import UserError
from lle_lightning.metrics.names import METRICS, PROTOCOLS
from lle_lightning.modules.base import SCORE
from lle_lightning.training.pictures import PREVIEWS
from lle_lightning.training.wandb import STEP

_SHOWN = ("psnr", "ssim", "niqe", "lpips")


def build_workspace(
    entity: str, project: str, datasets: Sequence[str], swept: Sequence[str]
) -> workspaces.Workspace:
    """Curves, each protocol's test scores, pictures, and the config keys `swept` by their score."""
    curves = [panels.LinePlot(title=key, x=STEP, y=[key]) for key in ("loss/total", SCORE, "lr")]
    curves += [
        panels.LinePlot(title=title, x=STEP, metric_regex=pattern)
        for title, pattern in [
            ("Loss terms", "^loss/"),
            *((f"Validation {METRICS[name].title}", f"^val/.*/{name}$") for name in _SHOWN[:2]),
        ]
    ]
    sections = {"Curves": curves}
    for protocol, meaning in PROTOCOLS.items():
        sections[f"Test scores, {protocol}: {meaning}"] = [
            panels.BarPlot(
                title=f"{data}, {METRICS[name].heading} {METRICS[name].arrow}",
                metrics=[f"test/{data}/{protocol}/{name}"],
            )
            for data in datasets
            for name in _SHOWN
        ]
    sections["Pictures: dark, enhanced, reference"] = [
        panels.MediaBrowser(
            title=name, media_keys=[f"panels/{name}_{n + 1}" for n in range(PREVIEWS)]
        )
        for name in ("validation", *datasets)
    ]
    axes = [*map(panels.Config, swept), panels.SummaryMetric(SCORE)]
    sections["Sweep, on validation"] = [
        panels.ParallelCoordinatesPlot(columns=[*map(panels.ParallelCoordinatesPlotColumn, axes)]),
        panels.ParameterImportancePlot(with_respect_to=SCORE),
        panels.RunComparer(diff_only=True),
    ]
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="Low-light enhancement",
        sections=[
            workspaces.Section(name, shown, is_open=True) for name, shown in sections.items()
        ],
    )


def save_workspace(
    entity: str | None, project: str, datasets: Sequence[str], swept: Sequence[str]
) -> str:
    """Returns its address."""
    try:
        if not wandb.login(prompt=False, verify=False):
            raise UserError("A workspace lives on W&B's server: run `wandb login` first.")
        entity = entity or wandb.Api().default_entity
        return str(build_workspace(str(entity), project, datasets, swept).save().url)
    except wandb.Error as error:
        raise UserError(f"W&B did not take the workspace: {error}") from error
