"""Writes that leave the old files or the new ones, whole."""

import contextlib
import os
import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .errors import WriteError
from .progress import track


class FileChange(NamedTuple):
    """New content for a file.

    Attributes:
        path: The file. A link is followed.
        content: Its bytes, in one piece or several. None removes the file.
        replacing: The bytes that it must still hold, if any.
    """

    path: str
    content: bytes | Iterable[bytes | memoryview] | None
    replacing: bytes | None = None


def write_atomically(path: str, data: bytes) -> None:
    """Leave the old file or the new one, whole."""
    write_all([FileChange(path, data)])


def write_all(changes: Sequence[FileChange], *, is_backed_up: bool = False) -> None:
    """Make all changes or none, also on a full disk or Ctrl-C.

    A file that is marked read-only is refused, also for root, unless the caller has a backup of it.
    """
    path = ""
    try:
        with contextlib.ExitStack() as drafts:
            staged = []
            for change in track(changes, "Writing"):
                path = change.path
                staged.append(_stage(change, drafts, is_backed_up, keeps_old=len(changes) > 1))
            with contextlib.ExitStack() as undo:
                for each in filter(None, staged):
                    path = each.change.path
                    _commit(each, undo)
                undo.pop_all()
    except OSError as error:
        raise WriteError(f"This cannot be written ({error.strerror}). Fix that, or write elsewhere.", path) from None


class _Staged(NamedTuple):
    change: FileChange
    target: str
    draft: str
    old: str | None  # where the present content is kept, to undo the change


def _stage(change: FileChange, drafts: contextlib.ExitStack, is_backed_up: bool, keeps_old: bool) -> _Staged | None:
    """Do all that needs room on the disk, beside the file."""
    pieces = [change.content] if isinstance(change.content, bytes) else change.content
    if os.path.exists(change.path) and not os.path.isfile(change.path):
        with open(change.path, "wb") as device:  # such as /dev/stdout, which must not be renamed over
            device.writelines(pieces or ())
        return None
    target = os.path.realpath(change.path)
    status = os.stat(target) if os.path.exists(target) else None
    if status and not (os.access(target, os.W_OK) and (status.st_mode & 0o222 or is_backed_up)):
        raise WriteError("This is read-only. Make it writable, or write elsewhere.", change.path)
    draft, old = (os.path.join(os.path.dirname(target), f".yolo-cfgtool-{os.urandom(6).hex()}.tmp") for _ in range(2))
    drafts.callback(_remove, draft)
    if pieces is not None:
        with open(draft, "xb") as file:
            if status:
                _copy_ownership(status, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
    if not (status and keeps_old):
        return _Staged(change, target, draft, None)
    drafts.callback(_remove, old)
    link_or_copy(target, old)
    return _Staged(change, target, draft, old)


def _commit(staged: _Staged, undo: contextlib.ExitStack) -> None:
    change = staged.change
    target = staged.target
    if change.replacing is not None and not _holds(target, change.replacing):
        raise WriteError("This file has changed since it was read. Run the command again.", change.path)
    if staged.old:
        undo.callback(os.replace, staged.old, target)
    elif not os.path.exists(target):
        undo.callback(_remove, target)
    if change.content is None:
        os.remove(target)
    else:
        os.replace(staged.draft, target)


def link_or_copy(source: str, target: str) -> None:
    """Make a hard link, or a copy on another disk or on one without links."""
    try:
        os.link(os.path.realpath(source) if os.path.islink(source) else source, target)
    except OSError:
        import shutil

        shutil.copyfile(source, target)


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def _copy_ownership(old: os.stat_result, path: str) -> None:
    # Windows has no owner to copy, and some mounts (FAT, cloud drives) refuse both calls.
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
