"""A job: one run's whole configuration, as checked plain values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict
from lle_lightning.data.sources.selection import Request
from lle_lightning.data.sources.spec import DatasetSpec, load_spec
from lle_lightning.metrics.names import MetricName
from lle_lightning.training.recipe import Recipe

Node = dict[str, Any]
"""A part of the config that Hydra instantiates."""
_IN_EVERY_NAME = {"model", "data", "budget", "weights", "train", "test_data", "analysis"}
_IN_NO_NAME = ("experiment", "search", "metrics", "logger", "hydra", "data.root", "test_root")


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def typed_keys(overrides: Sequence[str]) -> set[str]:
    """The config keys that a command line sets."""
    return set(map(key_of, overrides))


class ModelSpec(Strict):
    """Keys beyond these are settings of the network, or arguments of the LightningModule."""

    model_config = ConfigDict(extra="allow", populate_by_name=True, serialize_by_alias=True)
    target: str | None = Field(None, alias="_target_")
    """The LightningModule. By default the papers' for that kind of training."""
    name: str
    """Of a known network, unless `network` gives one."""
    network: Node | None = None
    training: Literal["supervised", "zero_reference", "none"]
    gamma: PositiveFloat | None = None
    brightness: float | None = Field(None, gt=0, le=1)
    test_on: dict[str, str] = {}
    """The set to test on, by training set, where that is not the training set's own."""


class TrainerSpec(Strict):
    """Keys beyond these go to Lightning's `Trainer` as they are."""

    model_config = ConfigDict(extra="allow")
    accelerator: str = "auto"
    devices: PositiveInt | list[NonNegativeInt] | Literal["auto", -1] = 1
    num_nodes: PositiveInt = 1
    precision: str | int = "auto"
    compile: bool = False
    workers: NonNegativeInt | None = None
    cache_gb: NonNegativeFloat = 4

    def device_type(self) -> str:
        import torch

        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        if self.accelerator not in ("auto", "gpu", *present):
            return self.accelerator
        for kind, found in present.items():
            if found and self.accelerator in ("auto", "gpu", kind):
                return kind
        if self.accelerator != "auto":
            raise UserError("The trainer asks for a GPU, and torch finds none. Use trainer=cpu.")
        return "cpu"

    def chosen_precision(self) -> str | int:
        from lle_lightning.inference.precision import has_bfloat16

        if self.precision != "auto":
            return self.precision
        return "bf16-mixed" if has_bfloat16(self.device_type()) else "32-true"

    def processes(self) -> int:
        if isinstance(self.devices, list):
            return self.num_nodes * len(self.devices)
        if isinstance(self.devices, int) and self.devices > 0:
            return self.num_nodes * self.devices
        import torch

        return self.num_nodes * (torch.cuda.device_count() if self.device_type() == "cuda" else 1)


class Job(Strict):
    model: ModelSpec
    data: DatasetSpec
    budget: Recipe
    trainer: TrainerSpec
    logger: Node = {}
    """One logger, or several by name."""
    callbacks: dict[str, Node | None] | None = None
    loss: dict[str, Node | None] = {"model": {}}
    """Terms by name. `model` stands for the model's own."""
    optimizer: Node | None = None
    scheduler: Node | None = None
    """By default both are the budget's."""
    seed: int = Field(ge=0, lt=2**32)
    train: bool
    weights: str | None
    extra_data: str | list[str] | None = None
    test_data: str | list[str] | None
    test_root: str | None
    test_split: Literal["test", "val"]
    metrics: list[MetricName] = Field(min_length=1)
    analysis: Literal["probability", "brightening", "runtime", "inputs"] | None
    overrides: list[str] = []
    """The command line that made this job."""
    label: str | None = None

    @property
    def trains(self) -> bool:
        return self.train and self.model.training != "none" and not self.analysis

    @property
    def loggers(self) -> list[Node]:
        nodes = [self.logger] if "_target_" in self.logger else self.logger.values()
        return [node for node in nodes if isinstance(node, dict)]

    def scored_metrics(self) -> list[MetricName]:
        return self.metrics if self.analysis in (None, "inputs") else []

    def test_specs(self) -> list[DatasetSpec]:
        names = _names(self.test_data or self.model.test_on.get(self.data.name, self.data.name))
        if self.test_root:
            if len(names) > 1:
                raise UserError("test_root names the folder of one set; test_data lists several.")
            return [load_spec(names[0], self.test_root)]
        return [self.data if name == self.data.name else load_spec(name) for name in names]

    def request(self) -> Request:
        if self.analysis:
            return Request(None, [] if self.analysis in ("probability", "runtime") else [self.data])
        return Request(
            self.data if self.trains else None,
            self.test_specs(),
            [load_spec(name) for name in _names(self.extra_data) if self.trains],
            self.model.training == "supervised",
            self.test_split == "val",
        )

    def name(self) -> str:
        """Such as `priori-lolv1-cpu k=3`: what the run is, then what was changed."""
        # Only W&B's `name` is the run's; that of other loggers is a folder's.
        if given := ("job_type" in self.logger and self.logger.get("name")) or self.label:
            return str(given)
        changes = [
            word.lstrip("+").removeprefix("model.")
            for word in self.overrides
            if key_of(word) not in _IN_EVERY_NAME and not key_of(word).startswith(_IN_NO_NAME)
            if key_of(word) != "trainer"
        ]
        model, data = self.model.name, self.data.name
        if self.analysis:
            subject = {"probability": "curves", "runtime": model}.get(self.analysis, data)
            return f"{self.analysis}-{subject}"
        if self.weights and not self.trains:
            path = Path(self.weights)
            model = (path.parent.name if path.stem == "model" else "") or path.stem
        if self.trains:
            return " ".join([f"{model}-{data}-{self.budget.name}", *changes])
        return " ".join([f"{model}-{'+'.join(s.name for s in self.test_specs())}-eval", *changes])

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def _names(chosen: str | list[str] | None) -> list[str]:
    return list(dict.fromkeys([chosen] if isinstance(chosen, str) else chosen or []))
