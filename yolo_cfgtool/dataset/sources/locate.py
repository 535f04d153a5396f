"""Finds the paths that a list, .data file or data yaml names, even if they were written on another machine."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ...core import codes
from ...core.errors import MissingDataError
from ...core.problems import Problem
from ..paths import IMAGE_FOLDERS, parts_of, split_mentioned

_GENERIC = (*IMAGE_FOLDERS, "labels")
_LONGEST_TAIL = 32


class Locator:
    """Finds the paths in one file. `warn` is told of each path that is ambiguous or had to be moved."""

    def __init__(self, naming_file: str, warn: Callable[[Problem], None] = lambda warning: None) -> None:
        self.naming_file = naming_file
        self._home = os.path.dirname(naming_file)
        self._warn = warn
        self.was_ambiguous = False

    def find(self, written: str, exists: Callable[[str], bool], *, by_content: bool = False) -> str | None:
        """Find a path. `by_content` says that `exists` knows a folder by its files, so a short tail is enough."""
        written = written.replace("\\", "/")
        if found := [path for path in self._direct(written) if exists(path)]:
            if len(found) > 1 and len(set(map(os.path.realpath, found))) > 1:
                self.was_ambiguous = True
                what = f"{written or '.'} in {self.naming_file} could be {' or '.join(path or '.' for path in found)}."
                self._warn(
                    codes.AMBIGUOUS_PATH.notice(what, "The first is used. If that is wrong, write the full path.")
                )
            return found[0]
        moved = next(filter(exists, self._tails(written, by_content)), None)
        if moved is not None:
            what = f"{written} in {self.naming_file} does not exist here."
            self._warn(codes.MOVED_PATHS.notice(what, f"Using {moved or '.'}, and likewise for other such paths."))
        return moved

    def require(self, split: str, spellings: Sequence[str], line: int | None, exists: Callable[[str], bool]) -> str:
        """Find a split under the first of its spellings that exists, or raise MissingDataError."""
        for written in spellings:
            if (found := self.find(written, exists)) is not None:
                return found
        message = f"The {split} split {spellings[0]} is not here. {self.where_looked(spellings[0])}"
        raise MissingDataError(message, self.naming_file, line)

    def where_looked(self, written: str) -> str:
        """Say where a path was looked for, and what to do."""
        direct = self._direct(written.replace("\\", "/"))
        places = " and ".join(dict.fromkeys(map(os.path.abspath, direct)))
        home = os.path.abspath(self._home)
        hint = next(filter(None, map(near_miss, direct)), "Fetch the data or correct the path.")
        return f"It was looked for at {places}, and by the end of its path in {home} and the folder above. {hint}"

    def _direct(self, written: str) -> list[str]:
        written = os.path.expanduser(written) if written.startswith("~/") else written
        beside = os.path.join(self._home, written)
        if written.startswith("../"):  # Roboflow's exports mean the file's own folder by this
            places = [beside, os.path.join(self._home, written[3:]), written]
        elif written.startswith("./") or written == ".":  # and so do YOLOv5's lists
            places = [os.path.join(self._home, written[2:]), written]
        else:
            places = [written, beside]
        return list(dict.fromkeys(places))

    def _tails(self, written: str, by_content: bool) -> Iterator[str]:
        parts = [part for part in written.split("/") if part not in ("", ".", "..")]
        for cut in range(max(len(parts) - _LONGEST_TAIL, 0), len(parts) + by_content):
            for base in (self._home, os.path.normpath(os.path.join(self._home, ".."))):
                if not _is_another_split(parts[:cut], base, parts[cut:], by_content):
                    yield os.path.join(base, *parts[cut:])


def _is_another_split(dropped: Sequence[str], base: str, tail: Sequence[str], by_content: bool) -> bool:
    """Tell whether `base` in place of `dropped` would turn train/images into the images of another split."""
    wanted = _nearest_split(dropped)
    if wanted is None or any(map(split_mentioned, tail)):
        return False
    if here := _nearest_split(parts_of(os.path.abspath(base))):
        return here != wanted
    return not by_content and all(part in _GENERIC for part in tail)


def _nearest_split(parts: Sequence[str]) -> str | None:
    return split_mentioned(next((part for part in reversed(parts) if part not in _GENERIC), ""))


def near_miss(path: str) -> str | None:
    """Suggest a path that exists, if one typing mistake separates it from `path`."""
    import difflib

    folder = os.path.normpath(path)
    rest: list[str] = []
    while folder and not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder, name = os.path.split(folder)
        rest.insert(0, name)
    with suppress(OSError, ValueError, IndexError):
        # A name with other digits is another file, and no typing mistake.
        names = {
            name.lower(): name
            for name in os.listdir(folder or ".")
            if re.findall(r"\d+", name) == re.findall(r"\d+", rest[0])
        }
        for close in difflib.get_close_matches(rest[0].lower(), names, cutoff=0.8):
            if os.path.exists(meant := os.path.join(folder, names[close], *rest[1:])):
                return f"Did you mean {meant}?"
    return None
