"""A project as its trainer reads it, with no repairs."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core import limits
from ..core.changes import Changes
from ..core.errors import LabelError
from ..core.problems import Code, Problem
from ..core.text import to_text
from ..core.types import Pair

Row = tuple[float, ...]  # class, centre x, centre y, width and height


class Place(NamedTuple):
    """A list or folder of images, as the trainer is given it, and where it is named."""

    path: str
    named_in: str
    line: int | None


class Limits(NamedTuple):
    """What the config lets through."""

    classes: int | None
    smallest_box: Pair = (0, 0)  # normalised
    most_boxes: int | None = None  # per image


@dataclass
class Project:
    """What a .data file or data yaml says."""

    path: str
    start: str  # the folder that training starts in; empty for the working directory
    files: Changes
    classes: int | None = None
    names: list[str] | None = None
    splits: dict[str, list[Place]] = field(default_factory=dict)
    problems: dict[str, list[Problem]] = field(default_factory=dict)  # by the split that they affect
    pose_columns: int = 0  # of a row that has keypoints after its box
    missing_data: str | None = None  # why the training data seems not to be on this machine

    def report(self, problem: Problem, split: str = "train") -> None:
        """Note a problem of the file, or of one split that it names."""
        self.problems.setdefault(split, []).append(problem)

    def on_disk(self, path: str) -> str:
        """Return where a path that the trainer opens is, seen from the working directory."""
        return os.path.join(self.start, path) if self.start else path

    def from_start(self, path: str) -> str:
        """Return how the trainer must be given a file that is at `path`, seen from the working directory."""
        inside = os.path.join(os.path.abspath(self.start), "")
        return os.path.abspath(path).removeprefix(inside).replace(os.sep, "/")

    def text(self, path: str) -> str:
        """Read a text as trainers see it: a byte order mark is part of the first line."""
        return to_text(self.files.read(path, limits.LIST_BYTES, LabelError))

    def other_start(self, written: str) -> str | None:
        """Return the data file's folder if a relative path counts from there. Then `audit` ran in the wrong place."""
        folder = os.path.dirname(self.path)
        is_elsewhere = os.path.abspath(folder) != os.path.abspath(self.start)
        exists = not os.path.isabs(written) and os.path.exists(os.path.join(folder, written))
        return folder if is_elsewhere and exists else None


class ScannedLabel(NamedTuple):
    """What a trainer makes of one label file."""

    rows: list[Row] | None  # None if the trainer skips the image
    is_complete: bool = False  # they are all that the file holds, however its lines are laid out
    harmless: tuple[Code, ...] = ()  # what may look wrong in this file, and is not for this trainer
