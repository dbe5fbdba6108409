"""Training `priori_lite` and `zlen_plus` on crops, each guided by its photo's thumbnail."""

from typing import Annotated, Unpack, cast

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.utils.data import DataLoader

from lle_lightning.data.synthesis.guided_samples import GuidedMix, GuidedSample, GuidedSamples
from lle_lightning.losses import SSIMLoss, Term
from lle_lightning.losses.terms import Pairs
from lle_lightning.media.images import to_tensor
from lle_lightning.modules.base import EnhancementModule, Options
from lle_lightning.networks.layers.examples import ExamplePredictor
from lle_lightning.networks.layers.exposure import PriorPredictor, rule_prior
from lle_lightning.networks.layers.guided import GuidedNetwork
from lle_lightning.networks.layers.thumbnail import channel_means, thumbnail
from lle_lightning.networks.layers.tone import solve_gain, tone, with_mean

BRIGHTNESS = (0.2, 0.7)


class GuidedModule(EnhancementModule):
    """For data with a `GuidedMix`. Terms are of the `image`, or of the `prior` that it chooses.

    `retone` is the share of samples that ask for a random brightness, so that the output follows
    one. A run keeps its last weights: validation on one set would favour that set over all else.
    """

    network: GuidedNetwork
    mix = GuidedMix

    def __init__(
        self,
        network: GuidedNetwork,
        retone: Annotated[float, Field(ge=0, le=1)] = 0.2,
        l1_weight: NonNegativeFloat = 1,
        ssim_weight: NonNegativeFloat = 0.5,
        prior_weight: NonNegativeFloat = 0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(network, **options)
        self.retone = retone
        predictor = getattr(network, "predictor", None)
        learned = isinstance(predictor, PriorPredictor)
        self.set_losses(
            {
                "l1": Term(nn.L1Loss(), l1_weight),
                "ssim": Term(SSIMLoss(), ssim_weight),
                "prior": Term(nn.SmoothL1Loss(beta=0.01), prior_weight * learned, of="prior"),
            }
        )
        self.learns_prior = any(term.of == "prior" for term in self.loss.values())
        if isinstance(predictor, PriorPredictor):  # DDP waits for every gradient.
            predictor.requires_grad_(self.learns_prior)

    def on_train_start(self) -> None:
        if isinstance(predictor := getattr(self.network, "predictor", None), ExamplePredictor):
            samples = cast(DataLoader[GuidedSample], self.trainer.train_dataloader).dataset
            pairs = (
                (thumbnail(to_tensor(dark)[None]), channel_means(to_tensor(reference)[None]))
                for dark, reference in cast(GuidedSamples, samples).whole_pairs(predictor.count)
            )
            predictor.fit(*(torch.cat(side).to(self.device) for side in zip(*pairs, strict=True)))

    def _targets(self, batch: GuidedSample) -> tuple[Tensor, Tensor, Tensor]:
        """The prior that the network should choose, the one it is given, and the wanted crop."""
        right = torch.where(
            batch.referenced[:, None],
            channel_means(batch.clean_small),
            rule_prior(batch.dark_small),
        )
        chance = torch.rand_like(right[:, :1])
        other = with_mean(right, torch.empty_like(chance).uniform_(*BRIGHTNESS))
        given = torch.where(chance < self.retone, other, right)
        gain = solve_gain(batch.clean_small.flatten(2), given[:, :, None])
        return right, given, tone(batch.clean, gain[..., None])

    def pairs(self, batch: GuidedSample) -> Pairs:
        with torch.autocast(self.device.type, enabled=False):
            right, given, target = self._targets(batch)
        guide = self.network.guide(batch.dark_small, given)
        output = self.network.render_crop(batch.dark, guide, batch.origin, batch.pixel)
        if not self.learns_prior:
            return {"image": (output, target)}
        with torch.autocast(self.device.type, enabled=False):
            return {
                "image": (output, target),
                "prior": (self.network.expose(batch.dark_small), right),
            }
