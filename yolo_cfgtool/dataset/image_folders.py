"""Which folders may hold the images of some labels, from the most likely to the least.

Folders are compared by their subjects (see `subject_of`). `labels/train` and `images/train` have the same one, and
are a match. If only one side has a subject that the other lacks, they may match, as `annotations` and `street` do.
If both have one, as `labels/v2` and `images/v3` do, they hold different things and never match.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .folders import Folders
from .paths import names_labels, names_masks, parts_of, split_mentioned, split_named, subject_of

_MOST_EXTRAS = 2
_DEEPEST = 8  # below the labels' own depth. Links can make folders nest without end
_LABEL_FOLDER_REACH = 4  # how many levels above a label its `labels` folder may be, without `images` beside it


class FolderClues(NamedTuple):
    """What some labels say about the folder of their images."""

    label_folder: str
    stated_folder: str  # of the paths that they state, with forward slashes
    hint: str  # the subject of the label file's own name, which a folder may share but need not


class ImageFolder(NamedTuple):
    """A folder that may hold the images."""

    folder: str
    missing: tuple[str, ...] = ()  # the subjects of the labels that its path lacks
    extras: int = 0  # how many subjects its path has that the labels lack
    is_hinted: bool = False


class FolderSearch:
    """Searches around the labels, or below `root` if the user says where the images are."""

    def __init__(self, folders: Folders, root: str | None) -> None:
        self._folders = folders
        self._root = root
        self._by_subject: dict[str, dict[str, list[str]]] = {}
        self._starts = lru_cache(1)(self._find_starts)  # each question about some labels needs them

    def tiers(self, clues: FolderClues) -> Iterator[list[ImageFolder]]:
        """Yield groups of equally likely folders, best first. Deeper folders are listed only when they are due."""
        starts = self._starts(clues)
        depth = _DEEPEST + max(len(starts), len(starts[-1][0].missing))
        nearest: list[ImageFolder] = []
        for extras in range(_MOST_EXTRAS + 1):
            found = [
                candidate
                for start, skipped in starts
                for candidate in self._below(start, extras, clues, skipped, depth)
            ]
            nearest = nearest if extras else found
            yield [candidate for candidate in found if not candidate.missing and candidate.is_hinted]
            yield [candidate for candidate in found if not candidate.missing and not candidate.is_hinted]
        for count in sorted({len(candidate.missing) for candidate in nearest} - {0}):
            yield [candidate for candidate in nearest if len(candidate.missing) == count]

    def find_mirror(self, clues: FolderClues) -> ImageFolder | None:
        """Return `images/a/b` for `labels/a/b`, unless another folder beside `labels` could hold the images too."""
        if self._root is not None or clues.stated_folder:
            return None
        parts = parts_of(os.path.abspath(clues.label_folder))
        level = _level_of_labels(parts)
        if level == 1 or subject_of(parts[-level]):
            return None
        above = self._starts(clues)[level][0].folder
        siblings = self._children(above).get("", [])
        if len(siblings) != 1:
            return None
        return ImageFolder(os.path.join(siblings[0], *parts[1 - level :]))

    def subjects(self, clues: FolderClues) -> tuple[str, ...]:
        """Return all subjects of the labels' folder and stated folder, outermost first."""
        return self._starts(clues)[-1][0].missing

    def _find_starts(self, clues: FolderClues) -> list[tuple[ImageFolder, str]]:
        """Return the folders to search below, each with the name of the child that an earlier one has covered."""
        stated = _subjects(clues.stated_folder.split("/"))
        parts = parts_of(os.path.abspath(clues.label_folder))
        levels = _levels_to_climb(parts)
        if self._root is not None:
            label_subjects = _subjects(parts[len(parts) - levels :]) if levels > 1 else ()
            known = _subjects(parts_of(os.path.abspath(self._root)))
            return [(ImageFolder(self._root, tuple(name for name in label_subjects + stated if name not in known)), "")]
        starts = [(ImageFolder(clues.label_folder, stated), "")]
        above = clues.label_folder
        missing = stated
        for name in reversed(parts[len(parts) - levels :]):
            above = os.path.normpath(os.path.join(above, os.pardir))
            missing = _subjects([name]) + missing
            starts.append((ImageFolder("" if above == os.curdir else above, missing), name))
        return starts

    def _below(
        self, start: ImageFolder, extras: int, clues: FolderClues, skipped: str, depth: int
    ) -> Iterator[ImageFolder]:
        """Yield `start` and the folders below it, as far as they have exactly `extras` subjects of their own."""
        if start.extras == extras:
            yield start
        if not depth:
            return
        children = self._children(start.folder)
        subjects = children if start.extras < extras else dict.fromkeys(("", clues.hint, *start.missing))
        for subject in subjects:
            for folder in children.get(subject, ()):
                child = _entering(start._replace(folder=folder), subject, clues)
                if child and os.path.basename(folder) != skipped:
                    yield from self._below(child, extras, clues, "", depth - 1)

    def _children(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._by_subject:
            children = defaultdict(list)
            for child in self._folders.children(folder):
                name = os.path.basename(child)
                if not names_labels(name):  # images in a folder of labels are masks or previews
                    children[subject_of(name)].append(child)
            self._by_subject[folder] = dict(children)
        return self._by_subject[folder]


def _entering(candidate: ImageFolder, subject: str, clues: FolderClues) -> ImageFolder | None:
    """Account for one more folder in a candidate's path. Return None if the images cannot be in there."""
    if not subject:
        return candidate
    if subject in candidate.missing:
        return candidate._replace(missing=tuple(name for name in candidate.missing if name != subject))
    if subject == clues.hint:
        return candidate._replace(is_hinted=True)
    own_split = split_mentioned(clues.hint)
    split = split_mentioned(subject)
    if names_masks(subject) or (own_split and split and split != own_split):
        return None
    return candidate._replace(extras=candidate.extras + 1)


def _subjects(names: list[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(subject_of, names)))


def _levels_to_climb(parts: list[str]) -> int:
    """Count the folders from a label's folder up to the root of its data set. Siblings are always searched."""
    levels = _level_of_labels(parts)
    while levels < len(parts) - 1 and (names_labels(parts[-levels - 1]) or split_named(parts[-levels - 1])):
        levels += 1
    return levels


def _level_of_labels(parts: list[str]) -> int:
    """Count the folders from a label's own up to the nearest one that is named for labels. Without one, return 1."""
    for level in range(1, len(parts)):
        if not names_labels(parts[-level]):
            continue
        if level <= _LABEL_FOLDER_REACH or os.path.isdir(os.sep.join([*parts[:-level], "images"])):
            return level
    return 1


def folders_above(label_folder: str) -> list[str]:
    """Return a label's folder and those above it, up to the root of its data set."""
    levels = _levels_to_climb(parts_of(os.path.abspath(label_folder)))
    return [os.path.normpath(os.path.join(label_folder, *[os.pardir] * level)) for level in range(levels + 1)]
