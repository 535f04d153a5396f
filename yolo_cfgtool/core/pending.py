"""Files as they will be once some fixes are applied. Nothing is on disk until `commands.fixing` writes them."""

import bisect
import os
from collections import defaultdict
from collections.abc import Iterable

from . import limits
from .errors import CfgToolError, WriteError
from .files import read_bytes
from .problems import Edit, Problem
from .spans import apply_edits
from .text import to_bytes, to_text


class PendingFiles:
    """Checks read through this, so a fix that uncovers more problems is known before anything is written."""

    def __init__(self) -> None:
        self.originals: dict[str, bytes] = {}  # by real path
        self.contents: dict[str, bytes | None] = {}  # None for a file that is removed
        self.folders: set[str] = set()
        self._real_paths: dict[str, str] = {}  # of the changed files, by each absolute path that a check used

    def changed(self, path: str) -> bytes | None:
        """Return a file's new content, if it has one."""
        return self.contents.get(self._real_paths.get(os.path.abspath(path), "")) if self.contents else None

    def read(self, path: str, limit: int, failure: type[CfgToolError]) -> bytes:
        """Return a file's new content, or else what is on disk."""
        data = self.changed(path)
        return read_bytes(path, limit, failure) if data is None else data

    def is_file(self, path: str) -> bool:
        """Tell whether a file exists, and is not going to be removed."""
        return os.path.isfile(path) and self.contents.get(os.path.realpath(path), b"") is not None

    def is_folder(self, path: str) -> bool:
        """Tell whether a folder exists, or is going to be made."""
        return os.path.isdir(path) or (
            bool(self.folders) and "\0" not in path and os.path.realpath(path) in self.folders
        )

    def apply(self, problems: Iterable[Problem]) -> list[Problem]:
        """Apply the fixes of problems that were found in the present contents, and return those that are fixed.

        A fix that overlaps another is not applied. The next check finds its problem again, in the new text.
        """
        seen, fixed = dict(self._real_paths), []
        edits: dict[str, list[Edit]] = defaultdict(list)
        for problem in problems:
            if problem.fix is None:
                continue
            path = os.path.abspath(problem.fix.path or problem.path)
            if path not in self._real_paths:
                self._real_paths[path] = os.path.realpath(path)
            real = self._real_paths[path]
            if problem.fix.action == "make-folder":
                self.folders.add(real)
            elif real in self.contents and path not in seen:
                continue  # it was read through another link, and so without the earlier edits
            elif problem.fix.action == "remove":
                self._text(real)
                self.contents[real] = None
            elif not _add_edits(edits[real], problem.fix.edits):
                continue
            fixed.append(problem)
        for real, file_edits in edits.items():
            self.contents[real] = to_bytes(apply_edits(self._text(real), file_edits))
        return fixed

    def _text(self, real: str) -> str:
        if real not in self.originals:
            self.originals[real] = read_bytes(real, limits.LIST_BYTES, WriteError)
        data = self.contents.get(real)
        return to_text(self.originals[real] if data is None else data)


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
