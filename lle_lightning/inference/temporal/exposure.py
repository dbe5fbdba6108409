"""Following a model's plans as a camera's exposure follows its meter."""

import math

import torch
from torch import Tensor

from lle_lightning.networks.base import Plan
from lle_lightning.networks.layers.tone import solve_gain, tone

OPENING_SECONDS, CLOSING_SECONDS = 1.5, 1.0
"""The time constants of a rising and of a falling gain."""
CEILING = 24.0
"""The largest gain that a video gets unasked."""
HEADROOM = 2.5
"""How many times more gain than the model wants a frame may get, when a light comes on."""
DIMMING = 0.015
"""The gain rises at half its pace while the light has fallen by this much, and hardly beyond."""
_ROOM = math.log(HEADROOM)


class Exposure:
    """Log gains: a plan's grid, or else those of the tone curve that reaches the plan's prior."""

    def __init__(self, ceiling: float) -> None:
        self._ceiling = math.log(ceiling)
        self._gains: Tensor | None = None
        self._box: Tensor | None = None
        self._overall = 0.0

    def follow(
        self, plan: Plan, small: Tensor, seconds: float, dimming: float, afresh: bool
    ) -> Plan:
        """`plan` with the gains reached after `seconds` more. `small` is the frame, 1×3×h×w."""
        assert plan.prior is not None
        values = small.flatten(2)
        to_prior = solve_gain(values, plan.prior[..., None]).log()
        wanted = (to_prior if plan.gains is None else plan.gains).clamp_max(self._ceiling)
        overall = min(float(solve_gain(values.flatten(), plan.prior.mean()).log()), self._ceiling)
        if afresh:
            share, self._box = 1.0, None
        elif overall > self._overall:
            pace = 1 / (1 + (max(0, dimming) / DIMMING) ** 4)
            share = -math.expm1(-pace * seconds / OPENING_SECONDS)
        else:
            share = -math.expm1(-seconds / CLOSING_SECONDS)
        self._overall += share * (overall - self._overall)
        self._gains = share * wanted if self._gains is None else self._gains.lerp(wanted, share)
        # Not kept, so that a flash dims this frame alone.
        gains = self._gains.lerp(wanted, 1 - _ROOM / max(self._overall - overall, _ROOM))
        if plan.gains is not None:
            return plan._replace(gains=gains, box=self._widest(plan.box))
        change = tone(values, gains.exp()) - tone(values, to_prior.exp())
        return plan._replace(prior=(plan.prior + change.mean(dim=2)).clamp(0, 1))

    def _widest(self, box: Tensor | None) -> Tensor | None:
        """A margin is what has been one throughout the shot."""
        if box is not None and self._box is not None:
            ends = box.minimum(self._box)[..., 0], box.maximum(self._box)[..., 1]
            box = torch.stack(ends, dim=-1)
        self._box = box
        return box
