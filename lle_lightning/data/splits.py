"""Cutting a set by scene, and keeping test images apart from all that was trained on."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import some
from lle_lightning.data.scenes import group_scenes, hold_out
from lle_lightning.data.sources.spec import DatasetSpec
from lle_lightning.data.store import Entry


class Cut(NamedTuple):
    """No two parts share a scene."""

    validation: list[Entry]
    test: list[Entry]
    train: list[Entry]


def cut(spec: DatasetSpec, entries: list[Entry], with_test: bool = False) -> Cut:
    if spec.val_every and not with_test:
        held = entries[spec.val_every - 1 :: spec.val_every]
        return Cut(held, [], [entry for entry in entries if entry not in held])
    scenes: Sequence[int | str] = [e.sample.scene for e in entries if e.sample.scene]
    scenes = scenes or group_scenes([entry.signature for entry in entries])
    parts = hold_out(scenes, [spec.val_fraction, spec.test_fraction if with_test else 0])
    return Cut(*([entries[index] for index in part] for part in parts))


def refuse_overlap(
    spec: DatasetSpec, entries: Sequence[Entry], seen: Collection[str], trained_on: Sequence[str]
) -> None:
    if sources := set(spec.overlaps).intersection(trained_on):
        raise UserError(
            f"The test images of {spec.name} are mostly training images of {min(sources)}, "
            "which this model is trained on. Test on another set."
        )
    if repeated := [entry.sample.name for entry in entries if entry.hash in seen]:
        raise UserError(
            f"{len(repeated)} of the {len(entries)} test images of {spec.name} are also "
            f"training images, pixel for pixel: {some(repeated)}. Their scores would "
            "mean nothing. Remove them from one side, or test on another set."
        )
