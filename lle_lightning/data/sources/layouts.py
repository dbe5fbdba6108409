"""Finding a dataset on disk."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lle_lightning.common.errors import NotAtHand, UserError, refuse
from lle_lightning.common.paths import data_dir
from lle_lightning.data.sources.pairing import Sample, has_images, match, match_sequences, visible
from lle_lightning.data.sources.spec import DatasetSpec, Split

Splits = dict[Split, list[Sample]]


class MissingData(NotAtHand):
    def __init__(self, spec: DatasetSpec, cause: str = "") -> None:
        layouts = [
            "  " + ", ".join(f"{folder}/" for folders in layout.values() for folder in folders)
            for layout in spec.layouts
        ]
        if spec.sequences:
            layouts.insert(0, "  Dataset_Part1/<scene>/<k>.JPG, Dataset_Part1/Label/<scene>.JPG")
        lines = [
            f"{spec.title} is not in {home(spec).absolute()}. {cause}".strip(),
            "That folder should hold images in one of these layouts:",
            *layouts,
            f"Get it from {spec.where}" if spec.where else "",
            "data.root=FOLDER names another folder for it; LLE_DATA_DIR, the parent of all sets.",
        ]
        super().__init__(f"{spec.title} is not in the data folder", "\n".join(filter(None, lines)))


def home(spec: DatasetSpec) -> Path:
    if spec.root:
        return Path(spec.root).expanduser()
    if not spec.folders:
        raise UserError(f"Say where the images are: data={spec.name} data.root=FOLDER.")
    return data_dir() / spec.folders[0]


def _descend(folder: Path, relative: str) -> Path | None:
    """`folder / relative` in any letter case, as repacked copies differ in it."""
    for part in Path(relative).parts:
        if not folder.is_dir():
            return None
        matches = (p for p in visible(folder) if p.name.casefold() == part.casefold())
        folder = folder / part if (folder / part).exists() else next(matches, folder / part)
    return folder if folder.is_dir() else None


def _bases(spec: DatasetSpec) -> Iterator[Path]:
    named = spec.root or not spec.folders
    roots = [home(spec)] if named else [_descend(data_dir(), name) for name in spec.folders]
    for root in filter(None, roots):
        yield from filter(None, (_descend(root, inner) for inner in [".", *spec.within]))


def _folders(base: Path, layout: dict[Split, list[str]]) -> dict[Split, list[Path]]:
    """The folders of those splits that are there: a test split alone is enough to score on."""
    splits = {}
    for split, names in layout.items():
        folders = [found for name in names if (found := _descend(base, name))]
        if len(folders) == len(names) and has_images(folders[0]):
            splits[split] = folders
    return splits


def _parts(spec: DatasetSpec, base: Path, faults: list[str]) -> list[Sample]:
    """Names repeat between the parts, so those of all but the first start with their part's."""
    samples = []
    for number, part in enumerate(spec.parts):
        beside = [] if spec.root and base == home(spec) else [base.parent]
        places = (_descend(parent, part) for parent in [base, *beside])
        if folder := next((place for place in places if place and has_images(place)), None):
            prefix = f"{folder.name}-" if number else ""
            samples += [replace(s, name=prefix + s.name) for s in match(faults, folder)]
    return samples


def _suffixed(samples: list[Sample], endings: tuple[str, str]) -> list[Sample]:
    dark, clean = (
        {s.name.removesuffix(end): s.dark for s in samples if s.name.endswith(end)}
        for end in endings
    )
    return [Sample(name, path, clean[name]) for name, path in dark.items() if name in clean]


def _list(spec: DatasetSpec, faults: list[str]) -> Splits:
    for base in _bases(spec):
        labels = _descend(base, "Label") if spec.sequences else None
        if labels and (samples := match_sequences(faults, base, labels)):
            return {"all": samples}
        if samples := _parts(spec, base, faults):
            return {"all": samples}
        if best := max((_folders(base, layout) for layout in spec.layouts), key=len):
            found = {split: match(faults, *folders) for split, folders in best.items()}
            if not spec.suffixes:
                return found
            if samples := _suffixed(found["all"], spec.suffixes):
                return {"all": samples}
    raise MissingData(spec)


def sides(splits: Splits) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and those that must differ from them."""
    return splits.get("train", []) + splits.get("all", []), splits.get("test", [])


def find(spec: DatasetSpec) -> Splits:
    """The samples of each split. A set with no splits of its own has just `all`."""
    faults: list[str] = []
    splits = _list(spec, faults)
    if faults:  # Only then is anything decoded here, so that one attempt names all that is wrong.
        from lle_lightning.data.sources.audit import Audit

        refuse(faults + Audit(*sides(splits)).faults())
    return splits
