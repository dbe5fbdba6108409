"""What happens around the training loop: seeding, history, selection and checkpoints."""

import time
from collections import defaultdict
from itertools import groupby
from typing import Any, cast

import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import write_csv
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.metrics.scorer import summarise_rows
from lle_lightning.modules.base import EnhancementModule
from lle_lightning.networks.base import Wish
from lle_lightning.runs.folder import RunFolder
from lle_lightning.training.tracking import Tracker, flat_means

HISTORY_POINTS = 200


class History(Callback):
    """Loss terms, learning rate and validation scores, to `history.csv` and the tracker."""

    def __init__(self, folder: RunFolder, tracker: Tracker) -> None:
        self.folder = folder
        self.tracker = tracker
        self.points: list[list[Any]] = []
        self.seconds = 0.0
        self._window: dict[str, list[Tensor]] = defaultdict(list)

    def _add(self, step: int, values: dict[str, float]) -> None:
        self.points += [[step, name, value] for name, value in values.items()]
        self.tracker.log(values, step)

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._round_began = time.perf_counter()

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._lr = trainer.optimizers[0].param_groups[0]["lr"]

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, losses: Any, *_: Any
    ) -> None:
        for name, value in losses.items():
            if name != "loss":
                self._window[f"loss/{name}"].append(value)
        steps = cast(EnhancementModule, module).timetable.steps
        if trainer.is_last_batch or trainer.global_step % max(1, steps // HISTORY_POINTS) == 0:
            means = {name: float(torch.stack(terms).mean()) for name, terms in self._window.items()}
            self._window.clear()
            self._add(trainer.global_step, means | {"lr": self._lr})

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        scores = summarise_rows(cast(EnhancementModule, module).rows)["validation"]
        self._add(trainer.global_step, flat_means("val", scores))

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.seconds += time.perf_counter() - self._round_began

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.is_global_zero:
            write_csv(self.folder.history, ["step", "name", "value"], self.points)

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points, "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.points, self.seconds = state["points"], state["seconds"]
        for step, points in groupby(self.points, key=lambda point: point[0]):
            self.tracker.log({name: value for _, name, value in points}, step)


class Selector(Callback):
    """Remembers the weights with the best validation PSNR and puts them back after training.

    The protocol is the one trained under: oracle for a network that takes a prior, else blind.
    A zero-reference model, or a run with no validation images, keeps its last weights.
    """

    def __init__(self) -> None:
        self.chosen: dict[str, Any] = {}

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        module = cast(EnhancementModule, module)
        scores = summarise_rows(module.rows)["validation"]
        candidate: dict[str, Any] = {"step": trainer.global_step, "scores": scores}
        if module.selects_on_validation:
            psnr = scores["oracle" if module.network.takes_prior else "blind"]["psnr"]["mean"] or 0
            if psnr < self.chosen.get("psnr", 0):
                return
            state = module.network.state_dict()
            weights = {name: value.to("cpu", copy=True) for name, value in state.items()}
            candidate |= {"psnr": psnr, "weights": weights}
        self.chosen = candidate

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        if "weights" in self.chosen:
            cast(EnhancementModule, module).network.load_state_dict(self.chosen["weights"])

    def state_dict(self) -> dict[str, Any]:
        return self.chosen

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.chosen = state


class Rounds(Callback):
    """Makes each round depend on the checkpoint before it alone, so that resuming is exact."""

    def __init__(self, folder: RunFolder, seed: int) -> None:
        self.folder = folder
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        torch.manual_seed(hash((self.seed, trainer.global_step, trainer.global_rank)))

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        # No loss has yet vouched for the round's last update.
        network = cast(EnhancementModule, module).network
        ramp = torch.linspace(0, 1, 3 * 32 * 32, device=module.device).view(1, 3, 32, 32)
        with torch.no_grad():
            output = enhance(network.eval(), ramp, Wish())
        network.train()
        if not output.isfinite().all():
            raise UserError(
                f"The network's output is not finite after step {trainer.global_step}, so "
                "training stopped; any checkpoint is from before it. Try a lower budget.lr."
            )
        trainer.save_checkpoint(self.folder.checkpoint, weights_only=False)
