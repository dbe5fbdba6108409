"""What decides a job's result: its settings, its data, and the code that trains and scores."""

import hashlib
import json
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lle_lightning.common.errors import NotAtHand
from lle_lightning.common.paths import weights_path
from lle_lightning.data.sources.selection import Finder, Inputs, Selection
from lle_lightning.runs.code import Digests, Symbol, digests
from lle_lightning.training.job import Job

_WITHOUT_EFFECT = (
    *("enable_", "profiler", "log_every", "num_sanity", "detect_anomaly"),
    *("strategy", "benchmark", "deterministic"),
)
"""Trainer arguments that do not make a run another one."""
_PLUMBING = [f"lle_lightning.{name}" for name in ("common", "media", "data.sources", "runs")]
_EVALUATION = [
    f"lle_lightning.{name}" for name in ("metrics.scorer", "metrics.image_scores", "inference")
]


def locate(job: Job, finder: Finder) -> Inputs:
    """With every set found, or an error for the first that is not."""
    inputs = Inputs(job.request(), finder)
    inputs.sides()
    if job.analysis == "brightening" and not inputs.tests[0].paired:
        raise NotAtHand(f"{job.data.title} is the flat copy, which has no references")
    return inputs


def weights_digest(name_or_file: str | None) -> str | None:
    path = weights_path(name_or_file) if name_or_file else None
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12] if path else name_or_file


def _data_key(selection: Selection) -> dict[str, Any]:
    cuts = selection.spec.model_dump(include={"name", "val_fraction", "test_fraction", "max_side"})
    return cuts | {"fingerprint": selection.fingerprint}


def settings_of(job: Job, inputs: Inputs, weights: str | None) -> dict[str, Any]:
    """All but the code that decides the result. `weights` is the digest of those given.

    Names, folders, logging and the list of metrics are no part of it. Hardware is left out too,
    except for a timing, and where the number of processes changes the batch size.
    """
    values: dict[str, Any] = {"tests": list(map(_data_key, inputs.tests)), "analysis": job.analysis}
    optional: dict[str, Any] = {}
    if job.analysis in (None, "runtime"):
        scoring_only = {"gamma", "brightness"} if weights and not job.trains else None
        values["model"] = job.model.model_dump(
            include=scoring_only, exclude={"test_on", "target", "network"}
        )
        values |= {"weights": weights, "test_split": job.test_split}
        passed = (job.trainer.model_extra or {}).items()
        optional["trainer"] = {k: v for k, v in passed if not k.startswith(_WITHOUT_EFFECT)}
        optional["network"] = job.model.network
    if job.analysis == "runtime":
        values["device"] = [
            job.trainer.device_type(),
            job.trainer.chosen_precision() == "bf16-mixed",
        ]
    if inputs.training:
        values |= {"data": _data_key(inputs.training), "seed": job.seed}
        processes = job.trainer.processes()
        batch_size = job.budget.process_batch(processes) * processes
        values["budget"] = job.budget.model_dump() | {"batch_size": batch_size}
        extras = list(map(_data_key, inputs.extras))
        optional |= job.model_dump(include={"loss", "callbacks", "optimizer", "scheduler"})
        optional["loss"] = None if job.loss == {"model": {}} else job.loss
        optional["extra"] = extras[0] if len(extras) == 1 else extras
        if not (job.model.target or "lle_lightning.").startswith("lle_lightning."):
            optional["module"] = job.model.target
    # What is not used is left out, so that a new option changes no stored run's identity.
    used = {key: value for key, value in optional.items() if value}
    settings: dict[str, Any] = json.loads(json.dumps(values | used))
    return settings


def identify(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]


def differences(before: Any, after: Any, key: str = "") -> Iterator[str]:
    """The dotted keys at which two jobs' settings differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in sorted(before.keys() | after.keys()):
            yield from differences(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
    elif before != after:
        yield key


def _symbols(parts: Iterable[object]) -> Iterator[Symbol]:
    """Where each class, function, object or import path is defined."""
    for part in parts:
        found: Any = pkgutil.resolve_name(part) if isinstance(part, str) else part
        named = found if hasattr(found, "__qualname__") else type(found)
        yield named.__module__, named.__qualname__.partition(".")[0]


def training_code(*parts: object) -> Digests:
    """The code behind these, less what only reads, scores or writes."""
    return digests(_symbols(parts), _PLUMBING + _EVALUATION)


def scoring_code(*parts: object) -> Digests:
    """The code behind these, and the metrics."""
    return digests([*_symbols(parts), ("lle_lightning.metrics.scorer", "Scorer")], _PLUMBING)
