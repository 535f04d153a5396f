"""Bounded reads and atomic writes."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TypeVar

from . import limits
from .errors import CfgToolError, ConfigError, WriteError

OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Failure = TypeVar("Failure", bound=CfgToolError)


def read_bytes(path: str, limit: int, failure: type[CfgToolError]) -> bytes:
    if os.path.isfile(path):
        check_size(os.path.getsize(path), path, limit, failure)
    data = read_opening(path, limit + 1, failure)  # a pipe reports no size, so what arrives is counted too
    check_size(len(data), path, limit, failure)
    return data


def read_opening(path: str, count: int, failure: type[CfgToolError]) -> bytes:
    pieces: list[bytes] = []
    try:
        with open(path, "rb", buffering=0) as file:
            step = max(os.fstat(file.fileno()).st_size, 2**16)
            while count and (piece := file.read(min(step, count))):
                pieces.append(piece)
                count -= len(piece)
    except OSError as error:
        raise unreadable(path, error, failure) from None
    except ValueError:
        raise failure("No file can have this name. Check the path.", path) from None
    return b"".join(pieces)


def check_size(size: int, path: str, limit: int, failure: type[CfgToolError]) -> None:
    if size > limit:
        raise failure(f"This is over the limit of {limit // limits.MB:,} MB. Check that it is the right file.", path)


class Bounded:
    """A binary file for an archive reader, which would trust the sizes that the archive claims."""

    def __init__(self, file: IO[bytes], path: str, furthest: int) -> None:
        self._file, self._path, self._furthest = file, path, furthest
        self.tell, self.seekable = file.tell, file.seekable

    def read(self, count: int = -1) -> bytes:
        check_size(count, self._path, limits.INDEX_BYTES, ConfigError)
        check_size(self.tell(), self._path, self._furthest, ConfigError)
        return self._file.read(limits.INDEX_BYTES if count < 0 else count)

    def seek(self, offset: int, whence: int = 0) -> int:
        check_size(offset, self._path, self._furthest, ConfigError)
        return self._file.seek(offset, whence)


def unreadable(path: str, error: OSError, failure: type[Failure]) -> Failure:
    return failure(f"This cannot be read ({error.strerror}). Check the path and its permissions.", path)


def write_atomically(path: str, data: bytes, *, replacing: bytes | None = None, is_backed_up: bool = False) -> None:
    """Leave the old file or the new one, whole.

    With `replacing`, refuse if the file no longer holds those bytes. A file that is marked read-only is refused too,
    also for root, unless the caller has a backup of it.
    """
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:  # such as /dev/stdout, which must not be renamed over
                device.write(data)
        else:
            _replace(path, data, replacing, is_backed_up)
    except OSError as error:
        raise WriteError(f"This cannot be written ({error.strerror}). Fix that, or write elsewhere.", path) from None


def require_empty_folder(path: str) -> None:
    """Raise WriteError unless `path` is new, or is a folder that holds nothing but the drafts of killed runs."""
    if os.path.isdir(path):
        is_empty = all(_is_draft(name, "") for name in os.listdir(path))
    else:
        is_empty = bool(path) and not os.path.lexists(path)
    if not is_empty:
        raise WriteError("This exists already, and is not an empty folder. Name a new one.", path)


@contextmanager
def new_folder(path: str) -> Iterator[str]:
    """Give a hidden draft, whose content appears at `path` only if the block ends well.

    An existing folder is filled and not replaced, because it may be a mount point or someone's working directory.
    """
    import shutil

    target = os.path.realpath(path)
    exists = os.path.isdir(target)
    home, name = (target, "") if exists else os.path.split(target)
    made = _absent_folders(home)
    draft = os.path.join(home, f".{name[:100]}.yolo-cfgtool-{os.urandom(6).hex()}")
    try:
        os.makedirs(home, exist_ok=True)
        for other in os.listdir(home):
            if _is_draft(other, name):
                shutil.rmtree(os.path.join(home, other), ignore_errors=True)
        os.mkdir(draft)
        yield draft
        if exists:
            require_empty_folder(path)
            _move_content(draft, target)
        else:
            os.rename(draft, target)
    except OSError as error:
        raise WriteError(f"The folder cannot be made ({error.strerror}). Fix that or choose another.", path) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        for folder in made:
            with contextlib.suppress(OSError):  # unless it holds the result
                os.rmdir(folder)


def _is_draft(name: str, of: str) -> bool:
    return bool(re.fullmatch(rf"\.{re.escape(of[:100])}\.yolo-cfgtool-[0-9a-f]{{12}}", name))


def _move_content(draft: str, target: str) -> None:
    """Move everything or nothing. Folders go first, so that no file names images that are not there yet."""
    names = sorted(os.listdir(draft), key=lambda name: os.path.isfile(os.path.join(draft, name)))
    try:
        for name in names:
            os.rename(os.path.join(draft, name), os.path.join(target, name))
    except BaseException:
        for name in set(names) - set(os.listdir(draft)):
            os.rename(os.path.join(target, name), os.path.join(draft, name))
        raise


def _absent_folders(folder: str) -> list[str]:
    """Return the folders of a path that do not exist yet, innermost first."""
    return [] if os.path.exists(folder) else [folder, *_absent_folders(os.path.dirname(folder))]


def _replace(path: str, data: bytes, replacing: bytes | None, is_backed_up: bool) -> None:
    target = os.path.realpath(path)
    old = os.stat(target) if os.path.exists(target) else None
    if old and not (os.access(target, os.W_OK) and (old.st_mode & 0o222 or is_backed_up)):
        raise WriteError("This is read-only. Make it writable, or write elsewhere.", path)
    draft = os.path.join(os.path.dirname(target), f".yolo-cfgtool-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if old:
                _copy_ownership(old, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if replacing is not None and not _holds(target, replacing):
            raise WriteError("This file has changed since it was read. Run the command again.", path)
        os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


def _copy_ownership(old: os.stat_result, path: str) -> None:
    # Windows has no image_of_box to copy, and some mounts (FAT, cloud drives) refuse both calls.
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with contextlib.suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _holds(path: str, data: bytes) -> bool:
    if not os.path.exists(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
