"""What a file under conf/data says about a dataset."""

from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field, PositiveInt

from lle_lightning.common.errors import UserError
from lle_lightning.common.paths import CONF
from lle_lightning.common.records import Strict, parse

Split = Literal["train", "test", "all"]


class Source(Strict):
    kind: Literal["zip", "drive_zip", "drive_folder", "demo"]
    address: str = ""
    sha256: str | None = None
    part: str | None = None
    """For a Drive folder that holds several sets: the name of this one's folder or zip."""


class DatasetSpec(Strict):
    name: str = Field(pattern=r"^\w[\w-]*$")
    title: str
    root: str | None = None
    folders: list[str] = []
    """Names that the set's folder may have under LLE_DATA_DIR. A download makes the first."""
    within: list[str] = []
    """Folders that archives wrap around the layout."""
    layouts: list[dict[Split, list[str]]]
    """Each gives, for a split, the dark folder and then the reference folder, if there is one."""
    sequences: bool = False
    """Also accept SICE's layout: a folder of exposures for each scene, references in Label."""
    parts: list[str] = []
    """Folders, in or beside the set's own, that make up a flat set together."""
    suffixes: tuple[str, str] | None = None
    """For pairs in one folder: how the names of a dark image and of its reference end."""
    content: Literal["photos", "brackets", "night", "noise"] = "photos"
    """What it teaches `priori_photo` as `extra_data`."""
    expected: dict[Split, int] = {}
    """The image counts of the copy that the papers used."""
    overlaps: list[str] = []
    """Sets whose training images include this one's test images."""
    sources: list[Source] = []
    where: str = ""
    private: bool = False
    """The images stay on this machine: none goes to W&B."""
    val_fraction: float = Field(0.05, ge=0, le=0.5)
    val_every: PositiveInt | None = None
    """In place of a cut by scene: every nth image in name order."""
    test_fraction: float = Field(0.1, gt=0, le=0.4)
    """For a set with no test split of its own, when it is both trained and tested on."""
    max_side: PositiveInt | None = None
    """Larger training images are scaled down to this."""


def dataset_names() -> list[str]:
    return sorted(path.stem for path in (CONF / "data").glob("*.yaml"))


def load_spec(name: str, root: Path | str | None = None) -> DatasetSpec:
    if name not in dataset_names():
        raise UserError(f"Unknown dataset {name!r}. Known: {', '.join(dataset_names())}.")
    values = yaml.safe_load((CONF / "data" / f"{name}.yaml").read_text(encoding="utf-8"))
    return parse(DatasetSpec, values | {"root": root and str(root)}, f"dataset {name}")
