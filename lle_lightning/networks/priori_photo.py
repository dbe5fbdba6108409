"""The model for real photos: a learned local exposure that keeps hue, then a denoiser."""

import math

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from lle_lightning.networks.base import Network, Plan, Prediction, Renderer, Wish, pad, require
from lle_lightning.networks.layers import gain_grid, restorer
from lle_lightning.networks.layers.denoiser import Denoiser
from lle_lightning.networks.layers.gain_grid import factor, look_up, paled, paleness, with_strength
from lle_lightning.networks.layers.meter import Meter
from lle_lightning.networks.layers.survey import Surround, Survey, sample, survey
from lle_lightning.networks.layers.thumbnail import sides_of
from lle_lightning.networks.layers.tone import solve_gain, tone
from lle_lightning.networks.layers.tuning import is_plain

REHEARSALS = 3


def _at_strength(plan: Plan, strength: float) -> Plan:
    assert plan.gains is not None
    share = min(strength, 1)
    return plan._replace(
        gains=with_strength(plan.gains, plan.gains.new_tensor(strength)),
        pale=None if plan.pale is None else plan.pale * share,
        balance=None if plan.balance is None else plan.balance**share,
    )


def _wanted_mean(wish: Wish, own: Tensor) -> Tensor | None:
    if wish.prior is not None:
        return wish.prior.mean(dim=1).view_as(own)
    if wish.brightness:
        return torch.full_like(own, wish.brightness)
    return own * wish.gamma if wish.gamma else None


class PrioriPhoto(Network, name="priori_photo"):
    """Each pixel looks up one gain for its three channels, by its place and brightness.

    `ceiling` is the largest gain that the network chooses. Brightness is log(value + `floor`),
    in `levels` steps. Changes of it within `texture` are texture, and share one gain. `fall` is
    the share of the steepest fall that gains may have, which leaves every tone some contrast.
    `black`, `white` and `slack` are those of `survey.Surround`.
    """

    takes_prior = True
    halo = restorer.HALO
    stride = restorer.STRIDE

    def __init__(
        self,
        width: PositiveInt = 16,
        local: bool = True,
        denoise: bool = True,
        ceiling: PositiveFloat = 40.0,
        levels: PositiveInt = 12,
        floor: PositiveFloat = 0.02,
        texture: NonNegativeFloat = 0.15,
        fall: NonNegativeFloat = 0.7,
        black: NonNegativeFloat = 0.006,
        white: PositiveFloat = 0.97,
        slack: NonNegativeFloat = 0.06,
    ) -> None:
        super().__init__()
        require(2 < levels <= 64, f"levels must be from 3 to 64, not {levels}.")
        self.ceiling, self.floor, self.texture = math.log(ceiling), floor, texture
        self.surround = Surround(black, white, slack)
        self.floats_per_pixel = width + 24
        self.meter = Meter(2 * width, levels, local, 2 * width * denoise)
        self.denoiser = Denoiser(width, floor, self.ceiling) if denoise else None
        self.span = math.log1p(1 / floor)
        self.falls = [fall * steepest for steepest in gain_grid.steepest_falls(levels, floor)]

    def _level(self, values: Tensor) -> Tensor:
        return torch.log(values / self.floor + 1) / self.span

    def measure(self, photo: Tensor) -> tuple[Plan, Tensor, Survey]:
        """The network's own plan, its gains before they were bounded, and what it saw."""
        seen = survey(photo, self.surround)
        logs = self._level(seen.samples)
        free, style = self.meter(logs, logs.amax(dim=1, keepdim=True), seen.counts)
        chroma = (seen.samples.amax(dim=1) - seen.samples.amin(dim=1)).mean(dim=(1, 2))
        colour = (chroma / (self.surround.black / 10 + 1e-8)).clamp_max(1)[:, None, None, None]
        box = seen.box / sides_of(photo)[:, None]
        return Plan(gains=self._bounded(free), box=box, style=style, colour=colour), free, seen

    def _bounded(self, gains: Tensor) -> Tensor:
        """No gain darkens, exceeds the ceiling, or falls so fast that tones would swap places."""
        levels = gains.shape[1]
        slope = gains.new_tensor(self.falls)[:, None, None]
        rising = [*(gains + slope).split(1, dim=1)]
        for level in range(1, levels):
            rising[level] = rising[level].maximum(rising[level - 1])
        return (torch.cat(rising, dim=1) - slope).clamp(0.0, self.ceiling)

    def plan(self, photo: Tensor, wish: Wish, alpha: Tensor | None = None) -> Plan:
        # In float32: it is cheap, and a rounding here would shift the whole photo.
        with torch.autocast(photo.device.type, enabled=False):
            plan, _, seen = self.measure(photo)
            if not (wish.foretold or wish.prior is not None or wish.brightness or wish.gamma):
                return _at_strength(plan, wish.strength)
            shown = (
                torch.ones_like(seen.counts) if alpha is None else sample(alpha, seen.box).ceil()
            )
            return self._granted(plan, wish, seen.samples[..., ::2, ::2], shown[..., ::2, ::2])

    def _granted(self, plan: Plan, wish: Wish, pixels: Tensor, shown: Tensor) -> Plan:
        """`plan` at the exposure wished for, with the means that it gives the `shown` pixels."""
        assert plan.gains is not None
        weights = shown / shown.sum(dim=(2, 3), keepdim=True).clamp_min(1e-8)
        whole, sides = pixels.new_tensor([[[0, 1], [0, 1]]]), sides_of(pixels)[None]

        def rehearse(plan: Plan) -> Tensor:
            return self.render_part(pixels, plan._replace(box=whole), 0 * sides, sides).clamp(0, 1)

        def mean_of(image: Tensor) -> Tensor:
            return (image * weights).sum(dim=(1, 2, 3), keepdim=True) / 3

        if (mean := _wanted_mean(wish, mean_of(pixels))) is not None:
            centres = (torch.arange(pixels.shape[2]).to(pixels)[None] + 0.5) / pixels.shape[2]
            gains, aim = plan.gains, mean
            found = look_up(gains, self._level(pixels.amax(dim=1, keepdim=True)), centres, centres)
            for _ in range(REHEARSALS):  # The denoiser moves the mean too.
                needed = gain_grid.solve_strength(pixels, weights, found, aim)
                plan = plan._replace(gains=with_strength(gains, needed), pale=paleness(needed))
                aim = aim + mean - mean_of(output := rehearse(plan))
            if wish.prior is not None:
                wanted = (wish.prior * shown.mean(dim=(2, 3)))[:, :, None]
                plan = plan._replace(
                    balance=solve_gain((output * shown).flatten(2), wanted)[..., None]
                )
        plan = _at_strength(plan, wish.strength)
        return plan._replace(prior=(rehearse(plan) * weights).sum(dim=(2, 3)))

    def lift(self, image: Tensor, plan: Plan, origin: Tensor, pixel: Tensor) -> Tensor:
        """B×1×H×W factors. The image's `origin` and a `pixel`'s size are B×2 shares."""
        assert plan.gains is not None and plan.box is not None  # noqa: PT018
        start, length = plan.box[..., 0], plan.box[..., 1] - plan.box[..., 0]
        origin, pixel = (origin - start) / length, pixel / length
        down, across = (
            origin[:, i, None]
            + pixel[:, i, None] * (torch.arange(image.shape[2 + i]).to(pixel) + 0.5)
            for i in (0, 1)
        )
        brightest = image.amax(dim=1, keepdim=True)
        level = self._level(brightest)
        if self.texture:
            # A small step from the surroundings is not looked up, so that it is not flattened.
            around = F.avg_pool2d(level, self.stride)
            step = level - F.interpolate(around, scale_factor=self.stride, mode="bilinear")
            level = level - step / (1 + (step / self.texture).square())
        # Margins stay as they are. Padding beyond the photo is no margin.
        inside = [
            ((places > 0) & ((places < 1) | (plan.box[:, i, 1:] >= 1))).to(level)
            for i, places in enumerate((down, across))
        ]
        found = look_up(plan.gains, level, down, across)
        return factor(brightest, found * inside[0][:, None, :, None] * inside[1][:, None, None])

    def restore(self, lifted: Tensor, factors: Tensor, plan: Plan) -> Tensor:
        if self.denoiser is None:
            return lifted
        restored: Tensor = self.denoiser(lifted, factors, plan.style, plan.colour)
        return restored

    def render_part(self, part: Tensor, plan: Plan, corner: Tensor, sides: Tensor) -> Tensor:
        """`corner` is the part's in the photo and `sides` the photo's: 1×2, in pixels."""
        assert plan.gains is not None
        output = part
        if is_plain() or plan.gains.any():
            padded = pad(part.float(), self.stride).contiguous()
            with torch.autocast(part.device.type, enabled=False):
                factors = self.lift(padded, plan, corner / sides, 1 / sides)
            output = self.restore(padded * factors, factors, plan)
            output = output[..., : part.shape[2], : part.shape[3]]
        output = output if plan.pale is None else paled(output, plan.pale)
        return output if plan.balance is None else tone(output.clamp(0, 1), plan.balance)

    def renderer(self, photo: Tensor, plan: Plan) -> Renderer:
        sides = sides_of(photo)[None]
        return lambda part, *corner: self.render_part(part, plan, sides.new_tensor([corner]), sides)

    def render(self, image: Tensor, plan: Plan) -> Tensor:
        return self.renderer(image, plan)(image, 0, 0)

    def forward(self, image: Tensor, prior: Tensor | None = None) -> Prediction:
        return Prediction(self.render(image, self.plan(image, Wish(prior))))
