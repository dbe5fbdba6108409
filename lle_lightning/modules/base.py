"""Optimisation and evaluation, shared by every model."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau

from lle_lightning.common.errors import UserError
from lle_lightning.common.records import Strict
from lle_lightning.data.datasets import Case
from lle_lightning.inference.tiling.apply import enhance
from lle_lightning.inference.weights import Card, save_weights
from lle_lightning.losses.terms import Pairs, Term, WeightedSum
from lle_lightning.metrics.image_scores import ImageScores
from lle_lightning.metrics.scorer import Scorer, Summary, match_mean, quantise
from lle_lightning.networks import as_network
from lle_lightning.networks.base import Wish
from lle_lightning.networks.layers.thumbnail import channel_means

SCORE = "val/score"
"""One number to monitor, for any model. Higher is better."""
Factory = Callable[..., Any]


class Options(TypedDict, total=False):
    """The arguments of `EnhancementModule`, which every subclass passes on."""

    lr: float
    optimizer: Factory
    scheduler: Factory | None
    clip_norm: float | None
    losses: Mapping[str, Term]
    own_losses: bool
    gamma: float | None
    brightness: float | None
    target_mean: float
    metrics: Scorer | Sequence[str]
    compiled: bool


def offer(function: Factory, **offered: Any) -> Factory:
    """Bind those arguments that `function` takes and that a config has not bound already."""
    taken = inspect.signature(function).parameters.keys() - getattr(function, "keywords", {}).keys()
    return partial(function, **{key: value for key, value in offered.items() if key in taken})


class EnhancementModule(LightningModule):
    """Scores a network under every protocol that applies. Subclasses also train it.

    Logs `loss/<term>`, `lr`, `val/<protocol>/<metric>`, `val/score` and
    `test/<dataset>/<protocol>/<metric>`.

    Args:
        network: any module that maps B×3×H×W in 0..1 to the same.
        optimizer: called with the parameters, and with `lr` unless it has its own.
        scheduler: called with the optimiser, and with `total_steps` and `steps_per_epoch` if it
            takes them. It steps with the optimiser.
        clip_norm: of the gradient, unless the Trainer has a `gradient_clip_val`.
        losses: further terms by name. One with the name of a term of the model's replaces it.
        own_losses: false drops the model's own terms on the image.
        gamma, brightness, target_mean: the blind exposure; see `Wish`.
        metrics: those of `test`. Validation has PSNR and SSIM.
        compiled: `torch.compile` the training step. Evaluation stays eager, as its sizes vary.
    """

    keeps_best = False
    """Whether a run keeps the weights with the best `val/score`, and not its last."""
    mix: type[Strict] | None = None
    """The kind of `mix` that its data must have, if it needs more than pairs."""

    def __init__(
        self,
        network: nn.Module,
        lr: PositiveFloat = 1e-3,
        optimizer: Factory = torch.optim.AdamW,
        scheduler: Factory | None = None,
        clip_norm: PositiveFloat | None = None,
        losses: Mapping[str, Term] | None = None,
        own_losses: bool = True,
        gamma: PositiveFloat | None = None,
        brightness: Annotated[float, Field(gt=0, le=1)] | None = None,
        target_mean: float = 0.45,
        metrics: Scorer | Sequence[str] = ("psnr", "ssim"),
        compiled: bool = False,
    ) -> None:
        super().__init__()
        self.network = as_network(network).arrange()
        self.lr, self.clip_norm = lr, clip_norm
        self.make_optimizer, self.make_scheduler = optimizer, scheduler
        self.wish = Wish(gamma=gamma, brightness=brightness, target_mean=target_mean)
        self._losses, self._own_losses = dict(losses or {}), own_losses
        self.loss = WeightedSum({})
        self._step = torch.compile(type(self).losses) if compiled else type(self).losses
        self.scorer = metrics if isinstance(metrics, Scorer) else Scorer(metrics)
        self.scores: dict[str, dict[str, ImageScores]] = defaultdict(dict)
        """Of the current or last pass, by set and protocol."""
        self.validation: dict[str, dict[str, Summary]] | None = None
        """The last validation's summaries, which checkpoints carry."""

    def set_losses(self, own: Mapping[str, Term]) -> None:
        """A subclass calls this with its terms, which the caller's then join or replace."""
        kept = {name: term for name, term in own.items() if self._own_losses or term.of != "image"}
        self.loss = WeightedSum(kept | self._losses)
        if not self.loss:
            raise UserError("Every term of the loss has a weight of 0.")

    def remember(self, arguments: Mapping[str, Any]) -> None:
        """For `load_from_checkpoint`. Only plain values, so that checkpoints load safely."""
        plain = (bool, int, float, str, list, tuple, type(None))
        self.save_hyperparameters({k: v for k, v in arguments.items() if isinstance(v, plain)})

    def pairs(self, batch: Any) -> Pairs:
        """Run the network on a training batch."""
        raise NotImplementedError

    def losses(self, batch: Any) -> dict[str, Tensor]:
        """The weighted terms and their `total`."""
        terms: dict[str, Tensor] = self.loss(self.pairs(batch))
        return terms

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Tensor:
        """B×3×H×W of any size to the same in 0..1; blind unless a B×3 `prior` is given."""
        return enhance(self.network, image, self.wish if prior is None else Wish(prior))

    def training_step(self, batch: Any, batch_idx: int = 0) -> Tensor:
        losses = self._step(self, batch)
        self._last_loss = losses["total"].detach()
        self.log("loss/total", losses["total"], prog_bar=True)
        # A small model's step is so short that logging what no logger takes would show.
        if (self.global_step + 1) % max(1, self.trainer.log_every_n_steps) == 0:  # type: ignore[attr-defined]
            self.log_dict({f"loss/{name}": losses[name] for name in self.loss})
            self.log("lr", self.trainer.optimizers[0].param_groups[0]["lr"])
        return losses["total"]

    @property
    def _scales_gradients(self) -> bool:
        return getattr(self.trainer.precision_plugin, "scaler", None) is not None

    def configure_optimizers(self) -> OptimizerLRScheduler:
        # A fused optimiser unscales by itself, too late for the clipping.
        fused = {} if self._scales_gradients else {"fused": True}
        optimizer = offer(self.make_optimizer, lr=self.lr, **fused)(self.parameters())
        if self.make_scheduler is None:
            return {"optimizer": optimizer}
        steps, epochs = self.trainer.estimated_stepping_batches, self.trainer.max_epochs or -1
        per_epoch = steps / epochs if epochs > 0 else self.trainer.num_training_batches
        make = offer(self.make_scheduler, total_steps=steps, steps_per_epoch=per_epoch)
        when: dict[str, Any] = {"interval": "step"}
        if isinstance(scheduler := make(optimizer), ReduceLROnPlateau):
            when = {"monitor": SCORE, "frequency": self.trainer.check_val_every_n_epoch or 1}
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, **when}}  # type: ignore[return-value]

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning's own clipping refuses fused optimisers, and does not return the norm."""
        limit = gradient_clip_val or self.clip_norm
        if gradient_clip_algorithm == "value" and limit:
            nn.utils.clip_grad_value_(self.parameters(), limit)
            limit = None
        norm = nn.utils.clip_grad_norm_(self.parameters(), limit or torch.inf)
        # Float16's scaler finds its scale by letting gradients overflow, and skips those steps.
        if not torch.isfinite(self._last_loss + (0 if self._scales_gradients else norm)):
            raise UserError(
                f"The loss or its gradient is not finite at step {self.global_step + 1}, so "
                "training stopped before the update; any checkpoint is from before it. "
                "Try a lower budget.lr."
            )

    def outputs(self, case: Case) -> dict[str, Tensor]:
        """The output, rounded to 8 bits, under each protocol that applies."""
        images = {"blind": quantise(self(case.dark))}
        if case.reference is not None:
            if self.network.takes_prior:
                images["oracle"] = quantise(self(case.dark, channel_means(case.reference)))
            pairs = zip(images["blind"].split(1), case.reference.split(1), strict=True)
            images["gt_mean"] = quantise(torch.cat([match_mean(*pair) for pair in pairs]))
        return images

    def _score(self, case: Case, dataset: str, metrics: Scorer | list[str]) -> dict[str, Tensor]:
        images = self.outputs(case)
        for protocol, image in images.items():
            if protocol not in self.scores[dataset]:
                self.scores[dataset][protocol] = ImageScores(metrics).to(self.device)
            self.scores[dataset][protocol].update(image, case.reference, case.dark, case.position)
        return images

    def validation_step(self, batch: Any, batch_idx: int = 0) -> dict[str, Tensor]:
        return self._score(Case.of(batch), "val", ["psnr", "ssim"])

    def test_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> dict[str, Tensor]:
        case = Case.of(batch)
        return self._score(case, case.dataset or str(dataloader_idx), self.scorer)

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        blind: Tensor = self(Case.of(batch).dark)
        return blind

    def on_validation_epoch_start(self) -> None:
        self.scores.clear()

    on_test_epoch_start = on_validation_epoch_start

    def criterion(self) -> tuple[str, str]:
        """The protocol and metric that `val/score` is."""
        return "blind", "psnr"

    def validation_summary(self) -> dict[str, dict[str, Summary]]:
        return {protocol: scores.summary() for protocol, scores in self.scores["val"].items()}

    def on_validation_epoch_end(self) -> None:
        self.validation = self.validation_summary()
        means = {
            f"val/{protocol}/{metric}": summary["mean"]
            for protocol, summaries in self.validation.items()
            for metric, summary in summaries.items()
            if summary["mean"] is not None
        }
        protocol, metric = self.criterion()
        score = means.get(f"val/{protocol}/{metric}", torch.nan)
        # Every process has the same values by now.
        self.log_dict(means, sync_dist=True)
        self.log(SCORE, -score if metric == "loss" else score, prog_bar=True, sync_dist=True)

    def on_test_epoch_end(self) -> None:
        for dataset, protocols in self.scores.items():
            for protocol, scores in protocols.items():
                for metric, mean in scores.compute().items():
                    self.log(f"test/{dataset}/{protocol}/{metric}", mean, sync_dist=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["validation"] = self.validation

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.validation = checkpoint.get("validation")

    def save_weights(self, path: str | Path) -> None:
        """Write the `.safetensors` file that `Enhancer.load` and `lle enhance --model` read."""
        card = Card.of(self.network).model_copy(update={"target_mean": self.wish.target_mean})
        save_weights(Path(path), self.network, card)
