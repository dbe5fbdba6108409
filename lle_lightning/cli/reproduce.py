"""`lle reproduce`, which is also `make reproduce-tables`."""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import say
from lle_lightning.data.sources.download import find_or_download
from lle_lightning.data.sources.layouts import find
from lle_lightning.data.sources.pairing import natural_order
from lle_lightning.metrics.names import METRICS
from lle_lightning.metrics.scorer import Scorer
from lle_lightning.reporting.bundle import write_bundle
from lle_lightning.reporting.findings import Findings
from lle_lightning.reporting.sections import Section, study_section
from lle_lightning.runs.score_table import print_unavailable
from lle_lightning.runs.study import Study
from lle_lightning.studies.plan import Plan
from lle_lightning.studies.runner import Runner
from lle_lightning.studies.sweeps import load_sweeps
from lle_lightning.training.config import compose_job
from lle_lightning.training.job import Job, typed_keys
from lle_lightning.training.loggers import on_wandb, open_loggers


def _reading_order(study: Study) -> tuple[object, ...]:
    """Paper by paper, tables before the rest; our own models come last."""
    paper = study.name.partition("_")[0]
    return paper == "shipped", paper, "Table" not in study.title, natural_order(study.title)


def _send_to_wandb(job: Job, runs: Path, out: Path, sections: Sequence[Section]) -> None:
    budget, nodes = job.budget.name, [n for n in job.loggers if "wandb" in n["_target_"].lower()]
    own = {"name": f"tables-{budget}", "job_type": "report", "group": "tables"}
    with open_loggers(nodes, runs, {"budget": budget}, **own) as loggers:
        for logger, section in itertools.product(on_wandb(loggers), sections):
            for table in section.tables:
                rows, notes = table.as_text()
                logger.log_table(f"{section.name}/{table.name}", table.columns, rows)
                logger.log_metrics({f"{section.name}/{table.name}_notes": " ".join(notes)})  # type: ignore[dict-item]
            for number, name in enumerate(section.figures, start=1):
                plot = str(out / "figures" / f"{name}.png")
                logger.log_image(f"{section.name}/figure_{number}", [plot], caption=[name])


def reproduce_tables(
    budget: str,
    seeds: int,
    jobs: int,
    names: Sequence[str],
    overrides: Sequence[str],
    runs: Path,
    out: Path,
    dry_run: bool,
    keep_stale: bool = False,
) -> None:
    sweeps = load_sweeps()
    known = [name for name, sweep in sweeps.items() if sweep.study.kind != "support"]
    if unknown := set(names).difference(known):
        raise UserError(f"Unknown study {min(unknown)!r}. Known: {', '.join(known)}.")
    studies = [sweeps[name].study for name in dict.fromkeys(names or known)]
    studies.sort(key=_reading_order)
    needed = dict.fromkeys(name for study in studies for name in [study.name, *study.uses])
    # Changing what a sweep varies would put one configuration under every row's label.
    owned = typed_keys([word for name in needed for word in sweeps[name].points[0]])
    owned |= {"model", "data", "data.root", "test_data", "test_root", "weights", "seed", "budget"}
    if clash := owned & typed_keys(overrides):
        raise UserError(f"The studies set {min(clash)} themselves; see lle reproduce --help.")
    common = [f"budget={budget}", *overrides]
    default = compose_job(common)
    columns = [name for study in studies for name in study.metrics if name in METRICS]
    if "metrics" not in typed_keys(overrides) and set(columns).difference(default.metrics):
        common.append(f"metrics=[{','.join(dict.fromkeys([*default.metrics, *columns]))}]")
        default = compose_job(common)
    scorer = Scorer(default.metrics)
    print_unavailable(scorer.unavailable)

    finder = find if dry_run else find_or_download
    plan = Plan(runs, common, seeds, finder, scorer.measures, keep_stale)
    for name in needed:
        plan.add(sweeps[name])
    runner = Runner(plan, jobs)
    runner.announce()
    if dry_run:
        return
    failed = runner.run()

    sections = [
        study_section(Findings(study, plan.outcomes([study.name, *study.uses]), budget, seeds))
        for study in studies
    ]
    finished = [task.folder for task in plan.tasks.values() if task.folder]
    write_bundle(out, f"Results at budget={budget}", sections, finished)
    _send_to_wandb(default, runs, out, sections)
    say(f"Tables and figures are in {out}; open {out / 'report.html'}")
    if failed:
        say(f"{len(failed)} jobs failed. The same command tries them again.", "red")
        sys.exit(1)
