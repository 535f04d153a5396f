"""What the readers of one run share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import LabelError
from ..core.options import LabelOptions
from ..core.problems import Problem, Rule
from ..core.types import Floats
from ..core.wording import counted, option
from .folders import Folders
from .model import Dataset
from .paths import LabelPlace

if TYPE_CHECKING:
    from .resolver import ImageResolver

BAD_ROW = Rule(
    "bad-row",
    "audit",
    "error",
    "A row or a label file is malformed, or the trainer reads other numbers than it holds.",
    bad="0 320 240 64 48",
    good="0 0.5 0.5 0.1 0.1",
)
AMBIGUOUS_IMAGE = Rule(
    "ambiguous-image",
    "audit",
    "error",
    "A label could belong to two images, or two labels to one image. Only `prepare` reports this.",
    bad="a.txt, a.jpg and a.png",
    good="a.txt and a.jpg",
)
NEGATIVE_SIZE = Rule(
    "negative-size",
    "warning",
    "warning",
    "Boxes with a negative width or height were left out.",
    bad="<xmin>90</xmin> <xmax>20</xmax>",
    good="<xmin>20</xmin> <xmax>90</xmax>",
)
CLIPPED_BOXES = Rule(
    "clipped-boxes",
    "warning",
    "warning",
    "Some boxes lie mostly outside their image.",
    bad="<width>480</width> <xmax>630</xmax>",
    good="<width>640</width> <xmax>630</xmax>",
)
MISSING_IMAGES = Rule(
    "missing-images",
    "warning",
    "warning",
    "Labels were left out, because their images are needed, and are gone or unreadable.",
    bad="labels/a.txt alone",
    good="labels/a.txt and images/a.jpg",
)
MISSING_LABELS = Rule(
    "missing-labels",
    "warning",
    "warning",
    "Images without a label file were taken as background.",
    bad="a.jpg alone",
    good="a.jpg and an empty a.txt",
)
BAD_LABELS = Rule(
    "bad-labels",
    "warning",
    "warning",
    "`--skip-bad` skipped something.",
    bad="0 0.5 0.5 0.1",
    good="0 0.5 0.5 0.1 0.1",
)
UNLABELLED_IMAGES = Rule(
    "unlabelled-images",
    "warning",
    "warning",
    "Images that no label mentions were left out.",
    bad="to-do/a.jpg",
    good="backgrounds/a.jpg",
)
SIMILAR_NAMES = Rule(
    "similar-names",
    "warning",
    "warning",
    "Class names differ only in case or punctuation, or a names file repeats one.",
    bad="Car, car",
    good="--rename Car=car",
)
NO_NAMES = Rule(
    "names",
    "warning",
    "warning",
    "`prepare` found no class names, and uses the ids. Or a file's names no longer fit its classes.",
    bad="labels/ alone",
    good="labels/ and classes.txt",
)


class Reading:
    """The caller's options, the image resolver, and what was noticed so far."""

    def __init__(self, options: LabelOptions) -> None:
        self.options = options
        self.folders = Folders()
        self.places: list[LabelPlace] = []
        self.other_files: list[str] = []  # that were found in a folder, and turned out to hold no labels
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
        yield NEGATIVE_SIZE.notice(what, "Swap its corners.")
    area_inside = clipped[:, 0].clip(0) * clipped[:, 1].clip(0)
    for row in np.flatnonzero((2 * area_inside < width * height - 1e-9) & (width > 0))[:1]:
        what = f"{dataset.place_of_box(row)}: Over half of a box lies outside the image. All such boxes are clipped."
        yield CLIPPED_BOXES.notice(what, "Check the image's stated size, and the order of the coordinates.")


def background_warning(unlabelled: Sequence[str], lost: Sequence[str] = ()) -> Problem:
    """Say that images have no label file. `lost` are those of them that are not on disk either."""
    what = f"There is no label file for {counted(len(unlabelled), 'image')} (first: {unlabelled[0]})."
    hint = "Such an image is taken as background. An empty label file confirms that."
    if lost:
        hint = f"There is no image either for {len(lost):,} (first: {lost[0]}), so check the list."
    return MISSING_LABELS.notice(what, hint)


def bad_labels_error(problems: Iterable[Problem], skipping: str) -> LabelError:
    """Make one error of some bad rows and files. `skipping` says what `skip_bad` would do."""
    *others, last = problems
    errors = [LabelError(problem.message, problem.path, problem.line) for problem in others]
    errors.append(LabelError(f"{last.message} Or pass {option('skip_bad', True)} to {skipping}.", last.path, last.line))
    errors[0].others = tuple(errors[1:])
    return errors[0]
