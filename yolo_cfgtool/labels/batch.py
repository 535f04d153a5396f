"""What a label format is asked to read, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError
from ..core.rules import Notice, Quirk
from ..core.types import Floats, Ints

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
    rows: Floats = field(default_factory=lambda: np.empty((0, 5)))  # class, then centre and size in shares of the image
    owners: Ints = field(default_factory=lambda: np.empty(0, int))  # each row's index in `images`
    image_sizes: Floats | None = None
    class_names: list[str] | None = None  # what the class column indexes, where classes have no ids
    difficult: int = 0  # boxes left out as such
    unlabelled: list[int] = field(default_factory=list)  # images without a label file
    lost: list[int] = field(default_factory=list)  # those of them that are not on disk either
    others: list[str] = field(default_factory=list)  # files that were sifted out
    errors: list[LabelError] = field(default_factory=list)
    quirks: list[tuple[Quirk, str]] = field(default_factory=list)  # each with its place
    warnings: list[Notice] = field(default_factory=list)

    @classmethod
    def of_backgrounds(cls, images: list[str], repeats: list[int]) -> Batch:
        return cls(images, repeats, unlabelled=list(range(len(images))))
