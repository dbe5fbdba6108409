"""What a run adds around Lightning's loop, so that it resumes exactly and saves no ruin."""

import torch
from lightning import Callback, LightningModule, Trainer

from lle_lightning.common.errors import UserError


class SeedEachEpoch(Callback):
    """An epoch then depends on the checkpoint before it alone."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        torch.manual_seed(hash((self.seed, trainer.global_step, trainer.global_rank)))


class FiniteOutput(Callback):
    """No loss has vouched for an epoch's last update, which is about to be saved."""

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        ramp = torch.linspace(0, 0.5, 3 * 32 * 32, device=pl_module.device).view(1, 3, 32, 32)
        modes = {layer: layer.training for layer in pl_module.modules()}
        with torch.no_grad(), trainer.precision_plugin.forward_context():
            output = pl_module.eval()(ramp)
        for layer, training in modes.items():
            layer.training = training
        if not output.isfinite().all():
            raise UserError(
                f"The network's output is not finite after step {trainer.global_step}, so "
                "training stopped; any checkpoint is from before it. Try a lower budget.lr."
            )
