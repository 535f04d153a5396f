"""`--fix` and `--diff`: plans every fix in memory, writes a backup, and then changes all files or none."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..core.errors import WriteError
from ..core.files import FileChange, write_all, write_atomically
from ..core.pending import PendingFiles
from ..core.problems import Problem
from ..core.text import to_text
from .diff import unified_diff

Check = Callable[[PendingFiles], Iterable[Problem]]

_MOST_ROUNDS = 20


def within_reach(problems: Iterable[Problem]) -> list[Problem]:
    """Remove the fixes of files outside the working directory, which unzipping the backup would not restore."""
    here, reachable = os.path.join(os.path.realpath(os.curdir), ""), dict[str, bool]()
    result = []
    for problem in problems:
        if problem.fix:
            path = problem.fix.path or problem.path
            if path not in reachable:
                real = os.path.realpath(path)
                reachable[path] = real.startswith(here) and real[len(here) :].isprintable()
            if not reachable[path]:
                note = " `--fix` can do that when it is run in a folder that holds the file."
                problem = replace(problem, fix=None, hint=problem.hint + note)
        result.append(problem)
    return result


def plan_fixes(check: Check, files: PendingFiles) -> list[Problem]:
    """Fix what `check` finds, in `files`, until it finds nothing more to fix. Return the problems that were fixed."""
    fixed: dict[Problem, None] = {}
    for _ in range(_MOST_ROUNDS):
        problems = [problem for problem in check(files) if problem.fix]
        if not problems:
            break
        fixed |= dict.fromkeys(files.apply(problems))
    return list(fixed)


def fix_diff(files: PendingFiles) -> str:
    """Return the planned changes as a unified diff. What a diff cannot show stands above it, as comments."""
    notes = [f"# make the folder {_relative(folder)!r}\n" for folder in sorted(files.folders)]
    diffs = []
    for real, new in files.contents.items():
        if new is None:
            notes.append(f"# remove {_relative(real)!r}\n")
        else:
            old_text, new_text = (to_text(data) for data in (files.originals[real], new))
            diffs.append(unified_diff(old_text, new_text, _relative(real)))
    return "".join(notes + diffs)


def write_fixes(files: PendingFiles) -> str | None:
    """Write the planned changes, and return the path of the backup if any file was changed or removed.

    Raises:
        WriteError: A file cannot be written. Every file is then as it was.
    """
    changed = {real: new for real, new in files.contents.items() if new != files.originals[real]}
    for real in changed:
        if not (os.access(real, os.W_OK) and os.access(os.path.dirname(real), os.W_OK)):
            raise WriteError(
                "This file or its folder is read-only, so nothing was fixed. Make it writable.", _relative(real)
            )
    backup = _write_backup({real: files.originals[real] for real in changed}) if changed else None
    with contextlib.ExitStack() as undo:
        if backup:
            undo.callback(os.remove, backup)
        for folder in sorted(files.folders):
            _make_folder(folder, undo)
        # Caches go first, so that a run that is killed leaves none beside newer labels.
        ordered = sorted(changed, key=lambda real: changed[real] is not None)
        write_all(
            [FileChange(_relative(real), changed[real], files.originals[real]) for real in ordered], is_backed_up=True
        )
        undo.pop_all()
    return backup


def _make_folder(folder: str, undo: contextlib.ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder), undo)
        try:
            os.mkdir(folder)
        except OSError as error:
            raise WriteError(f"This folder cannot be made ({error.strerror}). Nothing was fixed.", folder) from None
        undo.callback(os.rmdir, folder)


def _write_backup(originals: dict[str, bytes]) -> str:
    import io
    import zipfile

    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for real, data in originals.items():
            entry = zipfile.ZipInfo.from_file(real, _relative(real), strict_timestamps=False)
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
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
