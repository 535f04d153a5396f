"""Groups images whose names begin alike, such as the tiles of a photo or the frames of a clip."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .model import Dataset
from .paths import stem_of

VIDEO_WORDS = "frames?|mp4|mov|avi|mkv|webm|mpe?g|m4v|wmv|h264"

_UPLOAD_PREFIX = re.compile(r"(?:^|(?<=/))[0-9a-f]{8}-(?=[^/]+$)")  # Label Studio's
_BEFORE_FRAME_NUMBER = re.compile(rf"(?i)({VIDEO_WORDS})(?:#t=)?(?=\d)")
_VIDEO = re.compile(rf"(?i)(?<![a-z])({VIDEO_WORDS})[\d_.\s-]*$")
_WORD = re.compile(r"[/_.\s-]*[^/_.\s-]+")  # with the separators before it
_SEPARATORS = "/_.- \t"
_FEWEST_OF_CLASS = 10  # images. Fewer may well be the variants of one photo


class NameGroup(NamedTuple):
    """Images whose names begin alike.

    Attributes:
        name: That beginning, from its last folder on, so that it stays the same wherever the set lies.
        rows: The images.
        frames: For a clip that is too large for the validation split, each image's number in it.
    """

    name: str
    rows: list[int]
    frames: list[int] | None = None


def group_by_names(dataset: Dataset, rows: Sequence[int], most: float) -> Iterator[NameGroup]:
    """Group some images by the shortest beginning of their paths that at most so many of them share."""
    words = dict(zip(rows, _split_paths([dataset.images.paths[row] for row in rows]), strict=True))
    classes = _ClassShares(dataset)
    waiting = [(list(rows), 0)]
    while waiting:
        alike, depth = waiting.pop()
        branches = _branch(alike, words, depth)
        for word, branch in branches.items():
            beginning = words[branch[0]][: depth + 1]
            if len(branch) == 1 or (len(branch) <= most and not classes.is_most_of_one(branch)):
                yield NameGroup(_last_part(beginning), branch)
                continue
            if not word:  # such as many uploads of one name
                yield from (NameGroup(os.path.basename(dataset.images.paths[row]), [row]) for row in branch)
                continue
            is_video = _VIDEO.search("".join(beginning))
            is_one_of_a_series = len(branches) > 1 and word[-1].isdecimal() and not classes.is_most_of_one(branch)
            frames = _read_numbers(branch, words, depth + 1) if is_video or is_one_of_a_series else None
            if frames:
                yield NameGroup(_name_clip(beginning), branch, frames)
            else:
                waiting.append((branch, depth + 1))


def _split_paths(paths: Sequence[str]) -> list[list[str]]:
    """Cut each path below the folder that all share into words."""
    absolute = {folder: os.path.abspath(folder) for folder in set(map(os.path.dirname, paths))}
    try:
        shared = len(os.path.commonpath(list(absolute.values())))
    except ValueError:  # they are on several drives
        shared = 0
    below = {folder: path[shared:].replace(os.sep, "/") for folder, path in absolute.items()}
    split = []
    for path in paths:
        folder, name = os.path.split(path)
        text = _UPLOAD_PREFIX.sub("", f"{below[folder]}/{stem_of(name)}")
        split.append(_WORD.findall(_BEFORE_FRAME_NUMBER.sub(r"\1_", text)))
    return split


def _branch(rows: list[int], words: dict[int, list[str]], depth: int) -> dict[str, list[int]]:
    """Sort images by their next word, which is empty where the name has ended."""
    branches = defaultdict(list)
    for row in rows:
        own = words[row]
        branches[own[depth].lstrip(_SEPARATORS) if depth < len(own) else ""].append(row)
    return branches


def _last_part(beginning: Sequence[str]) -> str:
    return "".join(beginning).rpartition("/")[2]


def _name_clip(beginning: Sequence[str]) -> str:
    """Keep the folders, since the frames of every video may be called the same."""
    return "".join(beginning).lstrip("/")


def _read_numbers(rows: list[int], words: dict[int, list[str]], depth: int) -> list[int] | None:
    """Return the number that each name goes on with, if all do and they differ."""
    following = ["".join(words[row][depth : depth + 1]).lstrip(_SEPARATORS) for row in rows]
    if not all(word.isdecimal() and len(word) < 20 for word in following):
        return None
    numbers = list(map(int, following))
    return numbers if len(set(numbers)) > 1 else None


class _ClassShares:
    """Tells a beginning that names a class, such as `beagle_`, which both splits need."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._boxes, self._starts = dataset.boxes_by_image()
        self._totals = np.bincount(self._boxes.class_id)

    def is_most_of_one(self, rows: list[int]) -> bool:
        """Tell whether some images hold most boxes of a class, and most of them show it."""
        if len(rows) < _FEWEST_OF_CLASS:
            return False
        per_image = [self._boxes.class_id[self._starts[row] : self._starts[row + 1]] for row in rows]
        classes, counts = np.unique(np.concatenate(per_image), return_counts=True)
        held = classes[2 * counts > self._totals[classes]].tolist()
        return any(2 * sum(class_id in own for own in per_image) > len(rows) for class_id in held)
