"""Files as they are going to be. Nothing is on disk until `write`, which changes all of them or none."""

import bisect
import contextlib
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable

from . import limits
from .errors import CfgToolError, WriteError
from .files import read_bytes
from .problems import Edit, Problem
from .spans import apply_edits
from .text import to_bytes, to_text
from .writing import FileChange, write_all, write_atomically


class Changes:
    """A set of changes to files. Checks read through it, so that they see what a fix uncovers before it is written."""

    def __init__(self, *files: FileChange) -> None:
        self._files = {os.path.realpath(file.path): file for file in files}
        self._folders: set[str] = set()
        self._real_paths: dict[str, str] = {}  # of the fixed files, by each absolute path that a check used

    def __bool__(self) -> bool:
        return bool(self._files or self._folders)

    def changed(self, path: str) -> bytes | None:
        """Return a fixed file's new content, if it has one."""
        file = self._files.get(self._real_paths.get(os.path.abspath(path), "")) if self._files else None
        return file.content if file and isinstance(file.content, bytes) else None

    def read(self, path: str, limit: int, failure: type[CfgToolError]) -> bytes:
        """Return a file's new content, or else what is on disk."""
        data = self.changed(path)
        return read_bytes(path, limit, failure) if data is None else data

    def is_file(self, path: str) -> bool:
        """Tell whether a file exists, and is not going to be removed."""
        if not os.path.isfile(path):
            return False
        file = self._files.get(os.path.realpath(path))
        return file is None or file.content is not None

    def is_folder(self, path: str) -> bool:
        """Tell whether a folder exists, or is going to be made."""
        return os.path.isdir(path) or ("\0" not in path and os.path.realpath(path) in self._folders)

    def apply(self, problems: Iterable[Problem]) -> list[Problem]:
        """Apply the fixes of problems that were found in the present contents, and return those that are fixed.

        A fix that overlaps another is not applied. The next check finds its problem again, in the new text.
        """
        seen = set(self._real_paths)
        fixed = []
        edits: dict[str, list[Edit]] = defaultdict(list)
        for problem in problems:
            if problem.fix is None:
                continue
            path = os.path.abspath(problem.fix.path or problem.path)
            if path not in self._real_paths:
                self._real_paths[path] = os.path.realpath(path)
            real = self._real_paths[path]
            if problem.fix.action == "make-folder":
                self._folders.add(real)
            elif real in self._files and path not in seen:
                continue  # it was read through another link, and so without the earlier edits
            elif problem.fix.action == "remove":
                self._files[real] = self._present(real)._replace(content=None)
            elif not _add_edits(edits[real], problem.fix.edits):
                continue
            fixed.append(problem)
        for real, file_edits in edits.items():
            file = self._present(real)
            if isinstance(file.content, bytes):
                self._files[real] = file._replace(content=to_bytes(apply_edits(to_text(file.content), file_edits)))
        return fixed

    def _present(self, real: str) -> FileChange:
        if real in self._files:
            return self._files[real]
        data = read_bytes(real, limits.LIST_BYTES, WriteError)
        return FileChange(_relative(real), data, replacing=data)

    def diff(self) -> str:
        """Return the changes as a unified diff. What a diff cannot show stands above it, as comments."""
        notes = [f"# make the folder {_relative(folder)!r}\n" for folder in sorted(self._folders)]
        diffs = []
        for path, new, old in self._files.values():
            if new is None:
                notes.append(f"# remove {path!r}\n")
            elif isinstance(new, bytes):
                diffs.append(_unified_diff(to_text(old or b""), to_text(new), path))
        return "".join(notes + diffs)

    def write(self, *, with_backup: bool = False) -> str | None:
        """Make the changes.

        Args:
            with_backup: First put the files as they are into a zip file in the working directory.

        Returns:
            The path of the backup, if one was made.

        Raises:
            WriteError: A file cannot be written. Every file is then as it was.
        """
        # Caches go first, so that a run that is killed leaves none beside newer labels.
        files = sorted(self._files.values(), key=lambda file: file.content is not None)
        backup = None
        with contextlib.ExitStack() as undo:
            if with_backup and (files := [file for file in files if file.content != file.replacing]):
                backup = _write_backup(files)
                undo.callback(os.remove, backup)
            for folder in sorted(self._folders):
                _make_folder(folder, undo)
            write_all(files, is_backed_up=with_backup)
            undo.pop_all()
        return backup


def _add_edits(accepted: list[Edit], edits: Iterable[Edit]) -> bool:
    """Add the edits of one fix to a sorted list, unless one of them overlaps another fix's."""
    new = []
    for edit in edits:
        index = bisect.bisect_left(accepted, edit[:2], key=lambda other: other[:2])
        nearby = accepted[max(index - 1, 0) : index + 8]
        if edit not in nearby:
            if any(
                other.start == edit.start or (other.start < edit.end and edit.start < other.end) for other in nearby
            ):
                return False
            new.append(edit)
    for edit in new:
        bisect.insort_right(accepted, edit, key=lambda other: other[:2])
    return True


def _unified_diff(old: str, new: str, path: str) -> str:
    """Make a diff that `patch` and `git apply` accept, whatever the line endings."""
    import difflib

    name = _quoted(path.replace(os.sep, "/"))
    lines = difflib.unified_diff(_lines(old), _lines(new), name, name)
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    """Split a text into lines as `patch` does, at LF only."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(name: str) -> str:
    """Put a path into C quotes where needed, so that its name cannot end the header."""
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name and " " not in name else f'"{escaped}"'


def _make_folder(folder: str, undo: contextlib.ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder), undo)
        try:
            os.mkdir(folder)
        except OSError as error:
            raise WriteError(f"This folder cannot be made ({error.strerror}). Nothing was fixed.", folder) from None
        undo.callback(os.rmdir, folder)


def _write_backup(files: list[FileChange]) -> str:
    import io
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, _, old in files:
            if not (os.access(path, os.W_OK) and os.access(os.path.dirname(path) or os.curdir, os.W_OK)):
                raise WriteError("This file or its folder is read-only, so nothing was fixed. Make it writable.", path)
            entry = zipfile.ZipInfo.from_file(path, strict_timestamps=False)
            archive.writestr(entry, old or b"", zipfile.ZIP_DEFLATED)
    stem = time.strftime("yolo-cfgtool-backup-%Y%m%d-%H%M%S")
    number = 1
    while os.path.lexists(path := f"{stem}.zip" if number == 1 else f"{stem}-{number}.zip"):
        number += 1
    write_atomically(path, buffer.getvalue())
    # Its name must be on disk before any file changes. Windows cannot open a folder, and needs no such step.
    with contextlib.suppress(OSError):
        descriptor = os.open(os.curdir, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    return path


def _relative(real: str) -> str:
    return os.path.relpath(real, os.path.realpath(os.curdir))
