"""`lle data`. Each command imports what it needs, so that `lle --help` starts at once."""

from pathlib import Path
from typing import Annotated

import typer

from lle_lightning.common.errors import refuse
from lle_lightning.common.terminal import say, some

commands = typer.Typer(no_args_is_help=True, help="Check or download a dataset.")


@commands.command()
def check(
    name: str, root: Annotated[Path | None, typer.Option(help="The set's folder.")] = None
) -> None:
    """Pair and decode every image of a set; print its counts, and every fault in it."""
    from lle_lightning.data.sources.layouts import find, sides
    from lle_lightning.data.sources.selection import Selection
    from lle_lightning.data.sources.spec import load_spec

    spec = load_spec(name, root)
    splits = find(spec)

    from lle_lightning.data.sources.audit import Audit

    audit = Audit(*sides(splits))
    selections = [Selection(spec, split, samples) for split, samples in splits.items()]
    for note in filter(None, (selection.count_note() for selection in selections)):
        say(note, "yellow")
    refuse(audit.faults())
    for part in selections:
        kind = "pairs" if part.paired else "images without references"
        counted = f"{name} {part.split}: {len(part.samples)} {kind}"
        print(f"{counted}, fingerprint {part.fingerprint}")
    if shared := audit.shared_references():
        say(f"Test references that are also training references: {some(shared)}.", "yellow")
    for other in spec.overlaps:
        say(f"A model trained on {other} is refused on this test split, which overlaps it.")


@commands.command()
def download(name: str) -> None:
    """Download a set into LLE_DATA_DIR, unless it is there."""
    from lle_lightning.data.sources.download import find_or_download
    from lle_lightning.data.sources.spec import load_spec

    splits = find_or_download(load_spec(name))
    say(f"{name} is ready: {sum(map(len, splits.values()))} images.")
