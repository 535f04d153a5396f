"""A project as its trainer reads it, with no repairs."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core import limits
from ..core.errors import LabelError
from ..core.files import read_bytes
from ..core.rules import Finding
from ..core.types import Floats, Pair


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
    classes: int | None = None
    names: list[str] | None = None
    splits: dict[str, list[Place]] = field(default_factory=dict)
    problems: list[Finding] = field(default_factory=list)

    def on_disk(self, path: str) -> str:
        """Return where a path that the trainer opens is, seen from the working directory."""
        return os.path.join(self.start, path) if self.start else path


class Scan(NamedTuple):
    """What a trainer makes of one label file."""

    rows: Floats | None  # of class and box; None if the trainer skips the image
    is_complete: bool = False  # they are all that the file holds, however its lines are laid out


def raw_text(path: str) -> str:
    """Read a text as trainers see it: a byte order mark is part of the first line."""
    return os.fsdecode(read_bytes(path, limits.LIST_BYTES, LabelError))
