"""Getting a missing dataset. Its folder appears complete or not at all."""

import hashlib
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lle_lightning.common.errors import UserError
from lle_lightning.common.terminal import say
from lle_lightning.common.transfer import TIMEOUT, DownloadError, download, require_online, staging
from lle_lightning.data.sources.layouts import MissingData, Splits, find, home
from lle_lightning.data.sources.spec import DatasetSpec, Source


def unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as files:
            for name in files.namelist():
                if not (folder / name).resolve().is_relative_to(folder.resolve()):
                    raise DownloadError(f"the archive's entry {name!r} points outside its folder")
            needed = sum(entry.file_size for entry in files.infolist())
            if needed > shutil.disk_usage(folder.parent).free:
                raise DownloadError(f"the disk has no room for {needed / 1e9:.1f} GB")
            files.extractall(folder)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise DownloadError("the file is not an intact zip archive") from error


def _from_drive(source: Source, archive: Path, folder: Path) -> None:
    """Fill `archive`, or `folder` where the Drive folder holds the images loose."""
    require_online()
    import gdown

    options = {"use_cookies": False, "timeout": TIMEOUT}
    try:
        if source.kind == "drive_zip":
            gdown.download(id=source.address, output=str(archive), **options)
            return
        listing = gdown.download_folder(
            id=source.address, skip_download=True, quiet=True, **options
        )
        for entry in listing:
            path = Path(entry.path)
            if path.name.casefold() == f"{source.part}.zip".casefold():
                gdown.download(id=entry.id, output=str(archive), **options)
            elif path.parent.name.casefold().partition("-")[0] == str(source.part).casefold():
                (inner := folder / path.parent.name).mkdir(parents=True, exist_ok=True)
                gdown.download(id=entry.id, output=str(inner / path.name), **options)
    except (gdown.exceptions.DownloadError, OSError) as error:
        raise DownloadError(f"Google Drive failed ({type(error).__name__})") from error


def _obtain(source: Source, archive: Path, folder: Path) -> None:
    if source.kind == "demo":
        from lle_lightning.data.sources.demo import write_demo

        write_demo(folder)
    elif source.kind == "zip":
        download(source.address, archive)
    else:
        _from_drive(source, archive, folder)
    if archive.exists():
        with archive.open("rb") as file:
            if source.sha256 and hashlib.file_digest(file, "sha256").hexdigest() != source.sha256:
                raise DownloadError("the archive's checksum is wrong")
        unpack(archive, folder)


def _install(spec: DatasetSpec, target: Path) -> None:
    causes = []
    for source in spec.sources:
        with staging(target) as scratch:
            folder = scratch / "set"
            try:
                _obtain(source, scratch / f"{spec.name}.zip", folder)
                find(spec.model_copy(update={"root": str(folder)}))
            except UserError as error:
                missing = isinstance(error, MissingData)
                causes.append("it does not have the expected layout" if missing else str(error))
                continue
            if target.exists():
                target.rmdir()
            folder.rename(target)
            say(f"{spec.name} is now in {target}")
            return
    raise MissingData(spec, f"The download failed: {'; '.join(dict.fromkeys(causes))}.")


def find_or_download(spec: DatasetSpec) -> Splits:
    """A folder that the user named, or that already holds something, is never written to."""
    try:
        return find(spec)
    except MissingData:
        if spec.root or not spec.sources:
            raise
    target = home(spec)
    lock = target.parent / f".{target.name}.lock"
    try:
        with FileLock(lock):  # The jobs of a sweep ask at the same moment.
            try:
                if not (target.exists() and any(target.iterdir())):
                    _install(spec, target)
            finally:
                with suppress(OSError):  # Windows removes it on release.
                    lock.unlink()
    except OSError as error:
        raise MissingData(spec, f"It cannot be downloaded there: {error.strerror}.") from error
    return find(spec)
