"""Training `priori_photo`: its exposure on whole photos in small, its denoiser on crops."""

from typing import Annotated, Unpack

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from lle_lightning.data.synthesis.photo_samples import PhotoMix, PhotoSample
from lle_lightning.losses import SSIMLoss, Term
from lle_lightning.losses.terms import Pairs
from lle_lightning.modules.base import EnhancementModule, Options
from lle_lightning.networks.base import Plan
from lle_lightning.networks.layers.gain_grid import with_strength
from lle_lightning.networks.layers.tone import solve_gain, tone
from lle_lightning.networks.priori_photo import PrioriPhoto

LEAK = 0.1
"""The share of a gradient that reaches a gain held at its bound, so that it can come back."""
STRENGTHS = (0.4, 3.5)


def _distance(output: Tensor, target: Tensor) -> Tensor:
    """L1 plus each picture's root mean square, which is what its PSNR measures."""
    error = output - target
    return error.abs().mean() + (error.square().mean(dim=(1, 2, 3)) + 1e-5).sqrt().mean()


def _colour_drift(output: Tensor, target: Tensor) -> Tensor:
    """Of 8×8 means, where noise no longer hides it."""
    error = F.avg_pool2d(output - target, 8)
    return (error - error.mean(dim=1, keepdim=True)).abs().mean()


def _roughness(gains: Tensor, bounded: Tensor) -> Tensor:
    """Steps between places make halos, and bends between levels make bands."""
    steps = gains.diff(dim=2), gains.diff(dim=3), gains.diff(n=2, dim=1)
    astray = ((gains - bounded).abs() - 0.3).relu()
    return torch.stack([part.square().mean() for part in (*steps, astray / 2)]).sum()


class PhotoModule(EnhancementModule):
    """For data with a `PhotoMix`. Terms are of the denoised `image`, the `exposure` or the `gains`.

    The denoiser's target has the exposure that the network chose, so it learns none of its own.
    `retone` is the share of crops at another strength.
    """

    network: PrioriPhoto
    mix = PhotoMix

    def __init__(
        self,
        network: PrioriPhoto,
        retone: Annotated[float, Field(ge=0, le=1)] = 0.25,
        l1_weight: NonNegativeFloat = 1,
        ssim_weight: NonNegativeFloat = 1,
        colour_weight: NonNegativeFloat = 1,
        exposure_weight: NonNegativeFloat = 1,
        contrast_weight: NonNegativeFloat = 0.7,
        smoothness_weight: NonNegativeFloat = 0.06,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(network, **options)
        self.retone = retone
        terms = {
            "exposure": Term(_distance, exposure_weight, of="exposure"),
            "contrast": Term(SSIMLoss(), contrast_weight, of="exposure"),
            "smoothness": Term(_roughness, smoothness_weight, of="gains"),
        }
        if network.denoiser is not None:
            terms["l1"], terms["ssim"] = Term(nn.L1Loss(), l1_weight), Term(SSIMLoss(), ssim_weight)
            terms["colour"] = Term(_colour_drift, colour_weight)
        self.set_losses(terms)

    def _lifted(self, photos: Tensor, plan: Plan) -> Tensor:
        pixel = photos.new_full((1, 2), 1 / photos.shape[2])
        return photos * self.network.lift(photos, plan, 0 * pixel, pixel)

    @torch.no_grad()
    def _crop_targets(self, batch: PhotoSample, plan: Plan) -> tuple[Tensor, Tensor]:
        """The crops' factors, and what they should become with them."""
        assert plan.gains is not None
        strength = torch.empty_like(batch.crop[:, :1, :1, :1]).uniform_(*STRENGTHS)
        strength = strength.where(torch.rand_like(strength) < self.retone, 1)
        plan = plan._replace(gains=with_strength(plan.gains, strength))
        factors, clean_factors = (
            self.network.lift(crop, plan, batch.origin, batch.pixel)
            for crop in (batch.crop, batch.clean)
        )
        mean = self._lifted(batch.dark[:, -1], plan).mean(dim=(1, 2, 3))[:, None]
        gain = solve_gain(batch.target[:, -1].flatten(1), mean)[..., None, None]
        referenced = batch.referenced[:, None, None, None]
        return factors, tone(batch.clean, gain).where(referenced, batch.clean * clean_factors)

    def pairs(self, batch: PhotoSample) -> Pairs:
        network, count = self.network, batch.seen.shape[1]
        seen, dark, target = (photos.flatten(0, 1) for photos in batch[:3])
        with torch.autocast(self.device.type, enabled=False):
            plan, free, _ = network.measure(seen)
            assert plan.gains is not None
            lifted = self._lifted(
                dark, plan._replace(gains=plan.gains + LEAK * (free - free.detach()))
            )
            greys = lifted.mean(dim=1, keepdim=True), target.mean(dim=1, keepdim=True)
            pairs = {"exposure": greys, "gains": (free, plan.gains.detach())}
            if network.denoiser is None:
                return pairs
            own = Plan(*(p[count - 1 :: count] if isinstance(p, Tensor) else p for p in plan))  # type: ignore[arg-type]
            factors, wanted = self._crop_targets(batch, own)
        return pairs | {"image": (network.restore(batch.crop * factors, factors, own), wanted)}
