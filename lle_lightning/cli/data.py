"""`lle data`. Each command imports what it needs, so that `lle --help` starts at once."""

from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.terminal import say

commands = typer.Typer(no_args_is_help=True, help="Check or download a dataset.")


@commands.command()
def check(
    name: str, root: Annotated[Path | None, typer.Option(help="The set's folder.")] = None
) -> None:
    """Find a set, pair and decode every image, and print its counts and fingerprints."""
    from lle_lightning.data.layouts import find
    from lle_lightning.data.pairing import fingerprint
    from lle_lightning.data.spec import load_spec

    spec = load_spec(name, root)
    splits = find(spec)

    from lle_lightning.data.store import Store

    for split, samples in splits.items():
        Store(limit=0).scan(samples)
        kind = "pairs" if samples[0].reference else "images without references"
        expected = spec.expected.get(split, len(samples))
        differs = f" (the papers' copy has {expected})" if expected != len(samples) else ""
        print(f"{name} {split}: {len(samples)} {kind}{differs}, fingerprint {fingerprint(samples)}")


@commands.command()
def download(name: str) -> None:
    """Download a set into LLE_DATA_DIR, unless it is there."""
    from lle_lightning.data.download import find_or_download
    from lle_lightning.data.spec import load_spec

    splits = find_or_download(load_spec(name))
    say(f"{name} is ready: {sum(map(len, splits.values()))} images.")
