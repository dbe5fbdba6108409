"""The one weighted sum."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from lle_lightning.common.errors import UserError

Pairs = Mapping[str, tuple[Tensor, Tensor]]
"""What a module made and what that is held to, by name. Every module has an `image`."""


class Term(nn.Module):
    """`weight` × `function(made, target)`, for the pair that `of` names."""

    def __init__(
        self, function: Callable[[Tensor, Tensor], Tensor], weight: float = 1, of: str = "image"
    ) -> None:
        super().__init__()
        self.function, self.weight, self.of = function, weight, of

    def forward(self, pairs: Pairs) -> Tensor:
        if self.of not in pairs:
            raise UserError(f"A loss term is of {self.of!r}; this model has {', '.join(pairs)}.")
        return self.weight * self.function(*pairs[self.of])


class WeightedSum(nn.ModuleDict):
    """Gives each term and their `total`, in float32. A term of weight 0 is left out."""

    def __init__(self, terms: Mapping[str, Term]) -> None:
        super().__init__({name: term for name, term in terms.items() if term.weight})

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        with torch.autocast(next(iter(pairs.values()))[0].device.type, enabled=False):
            values = {name: term(pairs) for name, term in self.items()}
        return values | {"total": torch.stack(list(values.values())).sum()}
