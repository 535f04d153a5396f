"""What a label format is asked to read, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError
from ..core.rules import Finding, Notice, Warn
from ..core.types import Floats, Ints
from .layout import LabelPlace

BATCH_FILES = 1000


class LabelFiles(NamedTuple):
    paths: list[str]
    images: list[str]  # each one's image, or itself where that is not known
    repeats: list[int]  # a repeated line is read once, so that the box limit holds before memory is spent
    fallbacks: Mapping[int, str]  # second places to look
    sift: bool = False  # they were found in a folder, so some may be no labels at all

    @classmethod
    def of(cls, paths: list[str], *, sift: bool = False) -> LabelFiles:
        return cls(paths, paths, [1] * len(paths), {}, sift)


@dataclass
class Batch:
    """Some images with their boxes, and what was amiss."""

    images: list[str] = field(default_factory=list)
    repeats: list[int] = field(default_factory=list)
    files: Sequence[str] = ()  # each image's label file, where that is not in `images`
    rows: Floats = field(default_factory=lambda: np.empty((0, 5)))  # class, then centre and size in shares of the image
    owners: Ints = field(default_factory=lambda: np.empty(0, int))  # each row's index in `images`
    image_names: dict[int, str] = field(default_factory=dict)  # what a label file says that its image is called
    image_sizes: Floats | None = None
    class_names: list[str] | None = None  # what the class column indexes, where classes have no ids
    declared_names: list[str] | None = None  # of the class ids, where the source gives them
    places: list[LabelPlace] = field(default_factory=list)
    difficult: int = 0  # boxes left out as such
    unlabelled: list[int] = field(default_factory=list)  # images without a label file
    lost: list[int] = field(default_factory=list)  # those of them that are not on disk either
    others: list[str] = field(default_factory=list)  # files that were sifted out
    errors: list[LabelError] = field(default_factory=list)
    quirks: list[Finding] = field(default_factory=list)  # means what it says, but some trainer misreads it
    warnings: list[Notice] = field(default_factory=list)

    def file_of(self, row: int) -> str:
        return (self.files or self.images)[int(self.owners[row])]

    @classmethod
    def of_backgrounds(cls, images: list[str], repeats: list[int]) -> Batch:
        return cls(images, repeats, unlabelled=list(range(len(images))))


def negative_size(where: str) -> Notice:
    return Warn.NEGATIVE_SIZE.notice(
        f"{where}: a box has a negative width or height, and all such are left out", "swap its corners"
    )
