"""What a job reads, and the identity that says whether two jobs are the same work."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from lle_lightning.common.errors import NotAtHand, UserError
from lle_lightning.common.paths import weights_path
from lle_lightning.data.sources.selection import Finder, Selection, select, select_for_training
from lle_lightning.data.sources.spec import load_spec
from lle_lightning.training.job import Job


@dataclass(frozen=True)
class Inputs:
    training: Selection | None
    tests: list[Selection]
    extra: Selection | None = None


def locate(job: Job, finder: Finder) -> Inputs:
    if job.analysis in ("probability", "runtime"):
        return Inputs(None, [])
    if job.analysis:
        test = select(job.data, "test", finder)
        if job.analysis == "brightening" and not test.paired:
            raise NotAtHand(f"{job.data.title} is the flat copy, which has no references")
        return Inputs(None, [test])
    supervised = job.model.training == "supervised"
    training = select_for_training(job.data, supervised, finder) if job.trains else None
    split = "train" if job.test_split == "val" else "test"
    tests = [select(spec, split, finder) for spec in job.test_specs()]  # type: ignore[arg-type]
    if not (training and job.extra_data):
        return Inputs(training, tests)
    if job.model.objective != "guided":
        raise UserError(f"extra_data is for priori_lite and zlen_plus, not {job.model.name}.")
    return Inputs(training, tests, select_for_training(load_spec(job.extra_data), False, finder))


def weights_digest(name_or_file: str | None) -> str | None:
    path = weights_path(name_or_file) if name_or_file else None
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12] if path else name_or_file


def _data_key(selection: Selection) -> dict[str, Any]:
    cuts = selection.spec.model_dump(include={"name", "val_fraction", "test_fraction", "max_side"})
    return cuts | {"fingerprint": selection.fingerprint}


def identify(job: Job, inputs: Inputs, weights: str | None) -> str:
    """A hash of all that decides the result: settings, data, and the digest of given weights.

    Names, folders, logging and the list of metrics are no part of it. Hardware is left out too,
    except for a timing, and where the number of processes changes the batch size.
    """
    values: dict[str, Any] = {"tests": list(map(_data_key, inputs.tests)), "analysis": job.analysis}
    if job.analysis in (None, "runtime"):
        scoring_only = {"gamma", "brightness"} if weights and not job.trains else None
        values["model"] = job.model.model_dump(
            include=scoring_only, exclude={"test_on", "objective"}
        )
        values |= {"weights": weights, "test_split": job.test_split}
    if job.analysis == "runtime":
        values["device"] = [job.trainer.device_type(), job.trainer.bfloat16()]
    if inputs.training:
        values |= {"data": _data_key(inputs.training), "seed": job.seed}
        values["budget"] = job.budget.model_dump()
        processes = job.trainer.processes()
        values["budget"]["batch_size"] = -(-job.budget.batch_size // processes) * processes
    if inputs.extra:
        values["extra"] = _data_key(inputs.extra)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]
