"""A job: one run's whole configuration, as checked plain values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict
from lle_lightning.data.sources.spec import DatasetSpec, load_spec
from lle_lightning.metrics.names import MetricName
from lle_lightning.training.recipe import Recipe


def typed_keys(overrides: Sequence[str]) -> set[str]:
    """The config keys that a command line sets."""
    return {word.lstrip("+~").partition("=")[0] for word in overrides}


class ModelSpec(Strict):
    """Keys beyond these are settings of the network or of its objective."""

    model_config = ConfigDict(extra="allow")
    name: str
    training: Literal["supervised", "zero_reference", "none"]
    objective: Literal["guided"] | None = None
    """By default the papers' loss for that kind of training."""
    gamma: PositiveFloat | None = None
    brightness: float | None = Field(None, gt=0, le=1)
    test_on: dict[str, str] = {}
    """The set to test on, by training set, where that is not the training set's own."""


class TrainerSpec(Strict):
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    devices: PositiveInt | list[NonNegativeInt] | Literal["auto"] = 1
    num_nodes: PositiveInt = 1
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"
    compile: bool = False
    workers: NonNegativeInt | None = None
    cache_gb: NonNegativeFloat = 4

    def device_type(self) -> str:
        import torch

        found = "cuda" if torch.cuda.is_available() else "cpu"
        if self.accelerator in ("gpu", "cuda") and found == "cpu":
            raise UserError("The trainer asks for a GPU, and CUDA finds none. Use trainer=cpu.")
        return "cpu" if self.accelerator == "cpu" else found

    def bfloat16(self) -> bool:
        from lle_lightning.inference.precision import has_bfloat16

        automatic = self.precision == "auto" and has_bfloat16(self.device_type())
        return automatic or self.precision == "bf16-mixed"

    def processes(self) -> int:
        if self.devices == "auto":
            import torch

            return self.num_nodes * (
                torch.cuda.device_count() if self.device_type() == "cuda" else 1
            )
        return self.num_nodes * (
            self.devices if isinstance(self.devices, int) else len(self.devices)
        )


class LoggerSpec(Strict):
    kind: Literal["wandb", "none"]
    project: str = "lle-lightning"
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = []


class Job(Strict):
    model: ModelSpec
    data: DatasetSpec
    budget: Recipe
    trainer: TrainerSpec
    logger: LoggerSpec
    seed: int = Field(ge=0, lt=2**32)
    train: bool
    weights: str | None
    extra_data: str | None = None
    test_data: str | list[str] | None
    test_root: str | None
    test_split: Literal["test", "val"]
    metrics: list[MetricName] = Field(min_length=1)
    analysis: Literal["probability", "brightening", "runtime", "inputs"] | None
    overrides: list[str] = []
    """The command line that made this job."""

    @property
    def trains(self) -> bool:
        return self.train and self.model.training != "none" and not self.analysis

    def scored_metrics(self) -> list[MetricName]:
        return self.metrics if self.analysis in (None, "inputs") else []

    def test_specs(self) -> list[DatasetSpec]:
        chosen = self.test_data or self.model.test_on.get(self.data.name, self.data.name)
        names = list(dict.fromkeys([chosen] if isinstance(chosen, str) else chosen))
        if self.test_root:
            if len(names) > 1:
                raise UserError("test_root names the folder of one set; test_data lists several.")
            return [load_spec(names[0], self.test_root)]
        return [self.data if name == self.data.name else load_spec(name) for name in names]

    def name(self) -> str:
        """Such as `priori-lolv1-cpu k=3`: what the run is, then what was changed."""
        if self.logger.name:
            return self.logger.name
        shown = ("model.", "variant=", "seed=")
        changes = [word.removeprefix("model.") for word in self.overrides if word.startswith(shown)]
        model, data = self.model.name, self.data.name
        if self.analysis:
            subject = {"probability": "curves", "runtime": model}.get(self.analysis, data)
            return f"{self.analysis}-{subject}"
        if self.weights and not self.trains:
            path = Path(self.weights)
            model = (path.parent.name if path.stem == "model" else "") or path.stem
        stage = self.budget.name if self.trains else "eval"
        return " ".join([f"{model}-{data}-{stage}", *changes])

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
