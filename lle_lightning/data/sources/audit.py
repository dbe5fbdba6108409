"""Decoding a set's files to name every fault in it, where loading would stop at the first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch

from lle_lightning.common.errors import MOST_NAMED, NotAtHand, UserError, refuse
from lle_lightning.common.terminal import some
from lle_lightning.data.sources.pairing import Sample
from lle_lightning.media.images import pixel_hash, read_image


class _Decoded(NamedTuple):
    size: str
    hash: str


def _decode(path: Path) -> _Decoded | Exception:
    try:
        pixels = read_image(path)
    except (UserError, OSError) as error:
        return error.with_traceback(None)  # Its frames hold the file's bytes.
    return _Decoded(f"{pixels.shape[1]}×{pixels.shape[0]}", pixel_hash(pixels))


class Audit:
    def __init__(self, training: Sequence[Sample], test: Sequence[Sample]) -> None:
        files = {sample.dark for sample in training}  # A set without splits is on both sides.
        self.training, self.test = training, [s for s in test if s.dark not in files]
        self.samples = list(dict.fromkeys([*training, *test]))
        paths = list(dict.fromkeys(p for s in self.samples for p in (s.dark, s.reference) if p))
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            found = dict(zip(paths, threads.map(_decode, paths), strict=True))
        self.unreadable = [str(error) for error in found.values() if isinstance(error, Exception)]
        self.decoded: dict[Path | None, _Decoded] = {
            path: image for path, image in found.items() if isinstance(image, _Decoded)
        }

    def _repeats(self, training: Iterable[Path | None], test: Iterable[Path | None]) -> list[str]:
        seen = {self.decoded[path].hash: path for path in training if path in self.decoded}
        return [
            f"{path.name} = {twin.name}"
            for path in test
            if path and path in self.decoded and (twin := seen.get(self.decoded[path].hash))
        ]

    def shared_references(self) -> list[str]:
        """No fault, since official splits have them, but they flatter a model."""
        return self._repeats((s.reference for s in self.training), (s.reference for s in self.test))

    def faults(self) -> list[str]:
        faults = list(self.unreadable)
        for sample in self.samples:
            dark, reference = self.decoded.get(sample.dark), self.decoded.get(sample.reference)
            if dark and reference and dark.size != reference.size:
                faults.append(
                    f"{sample.dark} is {dark.size}, but its reference {sample.reference} is "
                    f"{reference.size}."
                )
        if repeats := self._repeats((s.dark for s in self.training), (s.dark for s in self.test)):
            faults.append(
                "Test images are also training images, pixel for pixel: "
                f"{some(repeats, MOST_NAMED)}. Remove them from one side."
            )
        return faults


@contextmanager
def naming_every_fault(sides: Callable[[], tuple[list[Sample], list[Sample]]]) -> Iterator[None]:
    """Around the loading of the training and test samples that `sides` gives."""
    try:
        yield
    except UserError as error:
        if not isinstance(error, NotAtHand):
            refuse(Audit(*sides()).faults())
        raise
