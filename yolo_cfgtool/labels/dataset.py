"""The arrays that every label format is read into, and the collector that builds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import LabelError, MissingDataError, counted, place
from ..model import Floats, Ints, Notice, Size


class Misread(NamedTuple):
    """A way of writing labels that means what it says, but that a trainer takes for something else."""

    formats: tuple[str, ...]  # of the configs whose trainer does
    noun: str
    message: str


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """Every box's size as a share of its image, clipped to it. No box is empty."""

    sources: tuple[str, ...]
    sizes: Floats  # (boxes, 2)
    image_of_box: Ints
    image_paths: Sequence[str]
    image_sizes: Floats  # (images, 2), NaN where the labels do not say
    default_image_size: Size | None
    images: int
    classes: int
    skipped: dict[str, int]
    warnings: tuple[Notice, ...]
    misreads: dict[Misread, tuple[int, str]]  # how often, and where first

    def __repr__(self) -> str:
        return f"<Labels: {counted(len(self.sizes), 'box')} in {counted(self.images, 'image')}>"

    def misread_warnings(self, config_format: str) -> list[Notice]:
        return [
            Notice("trainer-misreads", f"{counted(count, misread.noun)} (first: {first}) {misread.message}")
            for misread, (count, first) in self.misreads.items()
            if config_format in misread.formats
        ]


@dataclass
class Collector:
    """An image that a list repeats is read once and weighted, so that the box limit holds before memory is spent."""

    skip_difficult: bool
    skip_bad: bool
    default_image_size: Size | None
    highest_class: int = -1
    class_names: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    _paths: list[str] = field(default_factory=list)
    _repeats: list[int] = field(default_factory=list)
    _image_sizes: list[Floats] = field(default_factory=list)
    _sizes: list[Floats] = field(default_factory=list)
    _owners: list[Ints] = field(default_factory=list)
    _boxes: int = 0
    _warnings: dict[str, str] = field(default_factory=dict)
    _misreads: dict[Misread, tuple[int, str]] = field(default_factory=dict)
    _unlabelled: list[str] = field(default_factory=list)
    _lost: list[str] = field(default_factory=list)
    _first_bad: LabelError | None = None

    def add(
        self,
        paths: Sequence[str],
        xywh: Floats,
        owners: Ints,
        *,
        repeats: Sequence[int] | None = None,
        image_sizes: Floats | None = None,
    ) -> None:
        """Images, and their boxes as centre and size in shares of the image. `owners` index `paths`."""
        repeats = repeats or [1] * len(paths)
        centres, sizes = xywh[:, :2], xywh[:, 2:]
        # Subtracting only the overhang keeps equal sizes exactly equal.
        sizes = sizes - np.maximum(sizes / 2 - centres, 0) - np.maximum(centres + sizes / 2 - 1, 0)
        filled = (sizes[:, 0] > 1e-9) & (sizes[:, 1] > 1e-9)
        weights = np.array(repeats, dtype=np.int64)[owners]
        self.skipped["empty"] += int(weights[~filled].sum())
        self._boxes += int(weights.sum())
        if self._boxes > limits.BOXES:
            raise LabelError(f"the labels hold over {limits.BOXES:,} boxes, the limit; give a sample of the images")
        self._sizes.append(sizes.compress(filled, axis=0))
        self._owners.append((owners[filled] + len(self._paths)).astype(np.int32))
        self._paths += paths
        self._repeats += repeats
        self._image_sizes.append(np.full((len(paths), 2), np.nan) if image_sizes is None else image_sizes)

    def add_unlabelled(self, images: Sequence[str], repeats: Sequence[int] | None = None) -> None:
        """Images without a label file, which count as background."""
        self.unlabelled(images)
        self.add(images, np.empty((0, 4)), np.empty(0, int), repeats=repeats)

    def bad(self, error: LabelError) -> None:
        if isinstance(error, MissingDataError):
            raise error
        if not self.skip_bad:
            raise LabelError(f"{error.message}, or pass --skip-bad", error.path, error.line)
        self.skipped["bad"] += 1
        self._first_bad = self._first_bad or error

    def misread(self, kind: Misread, path: str, line: int | None = None) -> None:
        count, first = self._misreads.get(kind) or (0, place(path, line))
        self._misreads[kind] = count + 1, first

    def unlabelled(self, images: Sequence[str], not_on_disk: Sequence[str] = ()) -> None:
        self._unlabelled += images
        self._lost += not_on_disk

    def warn_once(self, code: str, message: str) -> None:
        self._warnings.setdefault(code, message)

    def finish(self, sources: Sequence[str]) -> Labels:
        if not any(map(len, self._sizes)):
            raise LabelError(self._why_no_boxes(), sources[0])
        if self._unlabelled:
            what = f"no label file for {counted(len(self._unlabelled), 'image')} (first: {self._unlabelled[0]})"
            remedy = "an empty label file confirms that"
            if self._lost:
                remedy = f"no image either for {len(self._lost):,} (first: {self._lost[0]}), so check the list"
            self.warn_once("missing-labels", f"{what}, taken as background; {remedy}")
        if self._first_bad:
            what = f"skipped {counted(self.skipped['bad'], 'malformed label')}"
            self.warn_once("bad-labels", f"{what}; the first is {self._first_bad}")
        sizes, owners = np.concatenate(self._sizes), np.concatenate(self._owners)
        if max(self._repeats) > 1:
            weights = np.array(self._repeats)[owners]
            sizes, owners = sizes.repeat(weights, axis=0), owners.repeat(weights)
        return Labels(
            sources=tuple(sources),
            sizes=sizes,
            image_of_box=owners,
            image_paths=self._paths,
            image_sizes=np.concatenate(self._image_sizes),
            default_image_size=self.default_image_size,
            images=sum(self._repeats),
            classes=max(self.highest_class + 1, len(self.class_names)),
            skipped={reason: self.skipped[reason] for reason in ("empty", "difficult", "bad")},
            warnings=tuple(Notice(*warning) for warning in self._warnings.items()),
            misreads=self._misreads,
        )

    def _why_no_boxes(self) -> str:
        what = f"no boxes in {counted(sum(self._repeats), 'image')}"
        if left_out := ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items() if count):
            return f"{what} (left out: {left_out}); check the labels"
        if self._unlabelled:
            return f"{what}, and no label file for {self._unlabelled[0]}; put labels beside the images or in `labels`"
        return f"{what}; give the labels of the training set"
