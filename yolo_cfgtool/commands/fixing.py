"""`--fix` and `--diff`: plans every fix in memory, writes a backup, and then replaces each file atomically."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..core.errors import WriteError
from ..core.files import read_opening, write_atomically
from ..core.pending import PendingFiles
from ..core.problems import Problem
from ..core.progress import track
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
            old_text, new_text = (data.decode("utf-8", "surrogateescape") for data in (files.originals[real], new))
            diffs.append(unified_diff(old_text, new_text, _relative(real)))
    return "".join(notes + diffs)


def write_fixes(files: PendingFiles) -> str | None:
    """Write the planned changes, and return the path of the backup if any file was changed or removed.

    Raises:
        WriteError: A file cannot be written. Each file is then as it was or fixed, and the backup is complete.
    """
    changed = {real: new for real, new in files.contents.items() if new != files.originals[real]}
    for real in changed:
        if not (os.access(real, os.W_OK) and os.access(os.path.dirname(real), os.W_OK)):
            raise WriteError(
                "This file or its folder is read-only, so nothing was fixed. Make it writable.", _relative(real)
            )
    backup = _write_backup({real: files.originals[real] for real in changed}) if changed else None
    try:
        for folder in files.folders:
            os.makedirs(folder, exist_ok=True)
        # Caches go first, so that a run that is cut short leaves none beside newer labels.
        for real, new in track(sorted(changed.items(), key=lambda item: item[1] is not None), "Fixing"):
            if new is not None:
                write_atomically(_relative(real), new, replacing=files.originals[real], is_backed_up=True)
            elif read_opening(real, len(files.originals[real]) + 1, WriteError) == files.originals[real]:
                os.remove(real)
    except (OSError, WriteError) as error:
        if isinstance(error, OSError):
            error = WriteError(f"This cannot be changed ({error.strerror}).", error.filename)
        undo = f" Some files may be fixed already. Unzip {backup} to undo that." if backup else ""
        raise WriteError(error.message + undo, error.path) from None
    return backup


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
