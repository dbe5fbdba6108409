"""Writing one enhanced photo, as the command and the page both do it."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from lle_lightning.common.errors import UserError
from lle_lightning.common.files import replacing
from lle_lightning.media.formats import PHOTOS
from lle_lightning.media.photo import Photo
from lle_lightning.media.photo_writer import write_photo


class Saved(NamedTuple):
    lost: list[str]
    """In words, what the input held and the output does not."""
    copied: bool = False


@dataclass(frozen=True)
class Result:
    source: Path
    photo: Photo
    unchanged: bool

    @classmethod
    def of(cls, source: Path, before: Photo, after: Photo) -> Self:
        unchanged = before.looks_like(after)
        return cls(source, before if unchanged else after, unchanged)

    def save(self, target: Path, quality: int | None = None, strip_metadata: bool = False) -> Saved:
        """Encoding a photo that needs no change would only cost it quality."""
        origin = self.photo.origin
        same_format = origin and origin.kind == PHOTOS.get(target.suffix.lower())
        if strip_metadata:
            return Saved(write_photo(self.photo.without_metadata(), target, quality))
        if not (self.unchanged and same_format):
            return Saved(write_photo(self.photo, target, quality))
        try:
            with replacing(target) as partial:
                shutil.copyfile(self.source, partial)
        except OSError as error:
            raise UserError(f"Cannot write {target}: {error.strerror}.") from error
        return Saved([], copied=True)


def keep_times(source: Path, target: Path) -> list[str]:
    """Galleries sort by them. Returns what was lost, since some disks refuse."""
    status = source.stat()
    try:
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError:
        return ["the file's time"]
    return []
