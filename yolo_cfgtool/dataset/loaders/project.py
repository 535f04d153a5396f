"""What every loader gives."""

import os
from typing import NamedTuple

from ...core import limits
from ...core.errors import LabelError
from ...core.files import read_bytes
from ...core.rules import Finding
from ...core.types import Floats


class Place(NamedTuple):
    """A list or folder of images, and where it is named."""

    path: str
    named_in: str
    line: int | None


class Project(NamedTuple):
    splits: dict[str, list[Place]]
    classes: int | None
    names: list[str] | None
    findings: list[Finding]


class Scan(NamedTuple):
    rows: Floats | None  # of class and box; None if the trainer skips the image
    sound: bool = False  # they are all that the file holds, however its lines are laid out


def raw_text(path: str) -> str:
    """As trainers see it: a byte order mark is part of the first line."""
    return os.fsdecode(read_bytes(path, limits.LIST_BYTES, LabelError))
