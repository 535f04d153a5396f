"""What the readers of one run share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core import codes
from ..core.errors import LabelError
from ..core.options import LabelOptions
from ..core.problems import Problem
from ..core.types import Floats
from ..core.wording import counted
from .folders import Folders
from .formats import FormatSettings
from .model import Dataset
from .paths import LabelPlace

if TYPE_CHECKING:
    from .resolver import ImageResolver


_OR_PASS = "Or pass"


class NoLabelsError(LabelError):
    """A list is empty, or a folder has files and none of them is a label."""


class ReadContext:
    """The caller's options, the image resolver, and what was noticed so far."""

    def __init__(self, options: LabelOptions) -> None:
        self.options = options
        self.settings = FormatSettings(skip_difficult=options.skip_difficult)
        self.folders = Folders()
        self.places: list[LabelPlace] = []
        self.label_files: list[str] = []  # that were read in a folder, in any format
        self.listed_images: set[str] = set()  # that the lists in a folder name
        self._warnings: dict[str, Problem] = {}

    @cached_property
    def resolver(self) -> ImageResolver:
        """The resolver, which `check` of a cfg never needs."""
        from .resolver import ImageResolver

        return ImageResolver(self.folders, self.options.images)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        """The first warning of each code."""
        return tuple(self._warnings.values())

    def warn(self, *warnings: Problem) -> None:
        """Note some warnings."""
        for warning in warnings:
            self._warnings.setdefault(warning.code, warning)


def size_warnings(dataset: Dataset, clipped: Floats) -> Iterator[Problem]:
    """Point at the first box with a negative size, and at the first that lies mostly outside its image."""
    width, height = dataset.boxes.xywh[:, 2], dataset.boxes.xywh[:, 3]
    for row in np.flatnonzero(np.minimum(width, height) < 0)[:1]:
        what = f"{dataset.place_of_box(row)}: A box has a negative width or height. All such boxes are left out."
        yield codes.NEGATIVE_SIZE.notice(what, "Swap its corners.")
    area_inside = clipped[:, 0].clip(0) * clipped[:, 1].clip(0)
    for row in np.flatnonzero((2 * area_inside < width * height - 1e-9) & (width > 0))[:1]:
        what = f"{dataset.place_of_box(row)}: Over half of a box lies outside the image. All such boxes are clipped."
        yield codes.CLIPPED_BOXES.notice(what, "Check the image's stated size, and the order of the coordinates.")


def background_warning(unlabelled: Sequence[str], lost: Sequence[str] = ()) -> Problem:
    """Say that images have no label file. `lost` are those of them that are not on disk either."""
    what = f"There is no label file for {counted(len(unlabelled), 'image')} (first: {unlabelled[0]})."
    hint = "Such an image is taken as background. An empty label file confirms that."
    if lost:
        hint = f"There is no image either for {len(lost):,} (first: {lost[0]}), so check the list."
    return codes.MISSING_LABELS.notice(what, hint)


def label_error(problems: Sequence[Problem]) -> LabelError:
    """Make one error of some problems."""
    errors = []
    for problem in problems:
        errors.append(LabelError(problem.message, problem.path, problem.line))
        errors[-1].cause = problem.code, problem.hint.partition(_OR_PASS)[0].strip()
    errors[0].others = tuple(errors[1:])
    return errors[0]


def offer_option(problem: Problem, flag: str, effect: str) -> Problem:
    """Add to a problem's advice the option that accepts it."""
    return replace(problem, hint=f"{problem.hint} {_OR_PASS} {flag} to {effect}.".strip())
