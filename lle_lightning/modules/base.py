"""Optimisation and evaluation, shared by every model."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.data.datasets import Batch, Case
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.metrics.scorer import Row, Scorer, Scores, match_mean, quantise
from lle_lightning.networks import Network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.layers.thumbnail import channel_means
from lle_lightning.training.recipe import Recipe, Timetable


class Exposure(NamedTuple):
    """The arguments of `blind_prior`."""

    target: float
    gamma: float | None = None
    brightness: float | None = None


class EnhancementModule(LightningModule):
    """Scores a network under every protocol that applies. Subclasses add `losses`.

    After a validation or test pass, `rows` holds the scores of all processes, each image once.
    """

    selects_on_validation: ClassVar[bool] = False

    def __init__(
        self, network: Network, recipe: Recipe, exposure: Exposure, scorer: Scorer
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe = recipe
        self.exposure = exposure
        self.scorer = scorer
        self.validation_scorer = Scorer(["psnr", "ssim"])
        self.rows: list[Row] = []
        self._own_rows: list[tuple[tuple[str, int], Row]] = []
        self._compiled_losses: Callable[[Batch], dict[str, Tensor]] | None = None

    @property
    def timetable(self) -> Timetable:
        timetable: Timetable = self.trainer.datamodule.timetable  # type: ignore[attr-defined]
        return timetable

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The weighted terms and their `total`."""
        raise NotImplementedError

    def compile_training(self) -> None:
        """Validation stays eager: its images may each have another size."""
        self._compiled_losses = torch.compile(self.losses)

    def training_step(self, batch: Batch) -> dict[str, Tensor]:
        losses = (self._compiled_losses or self.losses)(batch)
        self._loss = losses["total"].detach()
        return {"loss": losses["total"]} | {name: term.detach() for name, term in losses.items()}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        recipe = self.recipe
        kind = torch.optim.AdamW if recipe.optimizer == "adamw" else torch.optim.Adam
        optimizer = kind(
            self.parameters(),
            lr=recipe.lr,
            betas=(0.9, recipe.beta2),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        timetable = self.timetable
        # A lambda, since LambdaLR would store a bound method's object in the checkpoint.
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: timetable.lr_factor(step)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        norm = torch.nn.utils.clip_grad_norm_(self.parameters(), self.recipe.clip_norm or torch.inf)
        if not torch.isfinite(norm + self._loss):
            raise UserError(
                f"The loss or its gradient is not finite at step {self.global_step + 1}, so "
                "training stopped before the update; any checkpoint is from before it. "
                "Try a lower budget.lr."
            )

    def outputs(self, case: Case) -> dict[str, Tensor]:
        """The quantised output under each protocol that applies."""
        blind = enhance(
            self.network, case.dark, Wish(None, *self.exposure[1:], 1.0, self.exposure.target)
        )
        images = {"blind": quantise(blind)}
        if case.reference is not None:
            if self.network.takes_prior:
                oracle = enhance(self.network, case.dark, Wish(channel_means(case.reference)))
                images["oracle"] = quantise(oracle)
            images["gt_mean"] = quantise(match_mean(images["blind"], case.reference))
        return images

    def _record(self, case: Case, protocol: str, scores: Scores) -> None:
        row = Row(case.dataset, case.name, protocol, scores)
        self._own_rows.append(((case.dataset, case.position), row))

    def _score(self, case: Case, scorer: Scorer) -> dict[str, Tensor]:
        images = self.outputs(case)
        for protocol, image in images.items():
            self._record(case, protocol, scorer(image, case.reference))
        return images

    def validation_step(self, cases: Sequence[Case], index: int) -> None:
        for case in cases:
            self._score(case, self.validation_scorer)

    def test_step(self, cases: Sequence[Case], index: int) -> dict[str, Tensor]:
        return self._score(cases[0], self.scorer) if cases else {}

    def _gather_rows(self) -> None:
        shares = [self._own_rows] * self.trainer.world_size
        if self.trainer.world_size > 1:
            torch.distributed.all_gather_object(shares, self._own_rows)
        placed = sorted((item for share in shares for item in share), key=lambda item: item[0])
        self.rows, self._own_rows = [row for _, row in placed], []

    def on_validation_epoch_end(self) -> None:
        self._gather_rows()

    def on_test_epoch_end(self) -> None:
        self._gather_rows()
