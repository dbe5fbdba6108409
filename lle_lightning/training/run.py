"""One job to one finished run, in this process."""

import os
from contextlib import ExitStack
from typing import Any

from lle_lightning.common.files import write_json
from lle_lightning.common.terminal import say, some
from lle_lightning.data.sources.download import find_or_download
from lle_lightning.runs.code import changed_files
from lle_lightning.runs.folder import FORMAT, RunFolder
from lle_lightning.training.claim import Claim, locked
from lle_lightning.training.identity import locate, settings_of, weights_digest
from lle_lightning.training.job import Job


def _is_first_rank() -> bool:
    """Read from the launchers' variables, since it is needed before there is a Trainer."""
    names = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return all(os.environ.get(name, "0") == "0" for name in names)


def _config_that_ran(job: Job, results: dict[str, Any]) -> dict[str, Any]:
    """Scoring weights uses neither the config's model nor its training set."""
    config = job.plain()
    if job.weights and not job.trains and not job.analysis:
        exposure = job.model.model_dump(include={"gamma", "brightness"})
        config["model"] = {"name": results["model"], **results["network_settings"], **exposure}
        config["data"] = job.test_specs()[0].model_dump(mode="json")
    return config


def _warn_of_older_training(results: dict[str, Any]) -> None:
    if results.get("training") and (files := changed_files(results, ["training"])) != []:
        which = f"since changed: {some(files)}" if files else "of an earlier release"
        say(f"These weights were trained by code {which}. A new folder trains afresh.", "yellow")


def run(job: Job, folder: RunFolder) -> None:
    """Heavy imports wait until the data is found, so that a missing set is reported at once."""
    weights = weights_digest(job.weights)
    inputs = locate(job, find_or_download)

    import torch

    from lle_lightning.metrics.scorer import Scorer
    from lle_lightning.runs.score_table import print_scores, print_unavailable
    from lle_lightning.training import provenance
    from lle_lightning.training.analyses import Analysis
    from lle_lightning.training.fit_and_test import FitAndTest
    from lle_lightning.training.loggers import open_loggers

    torch.set_flush_denormal(True)  # Narrow networks with small weights otherwise crawl.
    if (job.trainer.model_extra or {}).get("fast_dev_run"):
        FitAndTest(job, inputs, Scorer(job.metrics)).try_out(folder)
        return
    first = _is_first_rank()
    with ExitStack() as stack:
        if first:
            stack.enter_context(locked(folder))
        claim = Claim(folder, settings_of(job, inputs, weights))
        earlier = folder.read_results() if claim.is_own and folder.results.exists() else {}
        # No score that the folder already holds is lost by asking for fewer.
        scorer = Scorer(list(dict.fromkeys([*job.scored_metrics(), *earlier.get("metrics", [])])))
        whole = earlier and folder.is_whole(earlier) and {*scorer.measures} <= {*earlier["metrics"]}
        if whole and changed_files(earlier, ["scoring"]) == []:
            if first:
                print_scores(earlier)
                _warn_of_older_training(earlier)
                say(f"This run is already finished. Results are in {folder.path}")
            return
        work = (Analysis if job.analysis else FitAndTest)(job, inputs, scorer)
        if first:
            print_unavailable(scorer.unavailable)
            for selection in filter(None, [inputs.training, *inputs.tests]):
                if note := selection.count_note():
                    say(note, "yellow")
        results = {
            "format": FORMAT,
            "id": claim.identity,
            "name": job.name(),
            "seed": job.seed,
            "commit": provenance.commit(),
            "versions": provenance.versions(),
            "hardware": provenance.hardware(job.trainer.device_type()),
            "processes": 1,
            "precision": job.trainer.chosen_precision(),
            "metrics": list(scorer.measures),
            "unavailable": scorer.unavailable,
        }
        stage = "analysis" if job.analysis else "train" if job.trains else "evaluate"
        own = {"name": job.name(), "job_type": stage, "id": claim.wandb_id}
        loggers = stack.enter_context(open_loggers(job.loggers, folder.path, job.plain(), **own))
        results |= work.run(claim, loggers, earlier, first)
        if first:
            if earlier and not folder.superseded.exists():
                write_json(folder.superseded, earlier)
            results["config"] = _config_that_ran(job, results)
            write_json(folder.results, results)
            folder.failure.unlink(missing_ok=True)
            print_scores(results)
            _warn_of_older_training(results)
            say(f"Results are in {folder.path}")
