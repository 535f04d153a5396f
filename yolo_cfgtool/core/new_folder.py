"""Makes a folder that appears whole or not at all, also if the run is killed or another has the same aim."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import WriteError

_DRAFT = ".yolo-cfgtool-draft"
_LOCK = ".yolo-cfgtool-lock"
_MOVING = ".yolo-cfgtool-moving"  # lists what is being moved out of the draft


def require_empty_folder(path: str) -> None:
    """Raise WriteError unless `path` is new, or is a folder that holds nothing but what a killed run left."""
    if os.path.isdir(path):
        own = {_DRAFT, _LOCK, _MOVING, *_find_half_moved(path)}
        is_empty = set(os.listdir(path)) <= own
    else:
        is_empty = bool(path) and not os.path.lexists(path)
    if not is_empty:
        raise WriteError("This exists already, and is not an empty folder. Name a new one.", path)


@contextmanager
def new_folder(path: str) -> Iterator[str]:
    """Give a hidden draft, whose content appears at `path` only if the block ends well.

    An existing folder is filled and not replaced, because it may be a mount point or someone's working directory.
    """
    target = os.path.realpath(path)
    exists = os.path.isdir(target)
    if exists:
        home = target
        prefix = os.path.join(home, "")
    else:
        home, name = os.path.split(target)
        prefix = os.path.join(home, f".{name[:100]}")
    draft = prefix + _DRAFT
    made = _find_absent_folders(home)
    try:
        os.makedirs(home, exist_ok=True)
        with _locked(prefix + _LOCK, path), contextlib.ExitStack() as cleaning:
            require_empty_folder(path)
            for name in _find_half_moved(target):
                os.rename(os.path.join(target, name), os.path.join(draft, name))
            shutil.rmtree(draft, ignore_errors=True)
            cleaning.callback(shutil.rmtree, draft, ignore_errors=True)
            os.mkdir(draft)
            yield draft
            require_empty_folder(path)
            if exists:
                _move_content(draft, target)
            else:
                os.rename(draft, target)
    except OSError as error:
        raise WriteError(f"The folder cannot be made ({error.strerror}). Fix that or choose another.", path) from None
    finally:
        for folder in made:
            with contextlib.suppress(OSError):  # unless it holds the result
                os.rmdir(folder)


@contextmanager
def _locked(lock: str, folder: str) -> Iterator[None]:
    """Hold a lock that the system lets go of if the run is killed."""
    import filelock

    try:
        held = filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise WriteError("Another run is writing this folder. Wait for it, or name another.", folder) from None
    with held:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # on Windows, it goes when it is released
                os.remove(lock)


def _move_content(draft: str, target: str) -> None:
    """Move everything or nothing. Folders go first, so that no file names images that are not there yet."""
    names = sorted(os.listdir(draft), key=lambda name: os.path.isfile(os.path.join(draft, name)))
    moving = os.path.join(target, _MOVING)
    try:
        with open(moving, "w", encoding="ascii") as file:
            json.dump({name: os.stat(os.path.join(draft, name)).st_mtime_ns for name in names}, file)
        for name in names:
            os.rename(os.path.join(draft, name), os.path.join(target, name))
    except BaseException:
        for name in set(names) - set(os.listdir(draft)):
            os.rename(os.path.join(target, name), os.path.join(draft, name))
        raise
    finally:
        with contextlib.suppress(OSError):
            os.remove(moving)


def _find_half_moved(folder: str) -> list[str]:
    """Return what a run had moved into a folder when it was killed, unless that has changed since."""
    try:
        with open(os.path.join(folder, _MOVING), encoding="ascii") as file:
            times = dict(json.load(file))
        if not os.listdir(os.path.join(folder, _DRAFT)):
            return []
        return [entry.name for entry in os.scandir(folder) if times.get(entry.name) == entry.stat().st_mtime_ns]
    except (OSError, ValueError, TypeError):
        return []


def _find_absent_folders(folder: str) -> list[str]:
    """Return the folders of a path that do not exist yet, innermost first."""
    if os.path.exists(folder):
        return []
    return [folder, *_find_absent_folders(os.path.dirname(folder))]
