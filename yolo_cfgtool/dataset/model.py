"""A data set: a table of images, a table of their boxes, and an account of what was left out."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ..core import codes
from ..core.problems import Problem
from ..core.types import Bools, Floats, Ints, Record, Size
from ..core.wording import counted, place

SPLITS = ("train", "val", "test")
TRAIN, VAL, TEST = range(3)

OBJECT, CROWD, DIFFICULT = range(3)  # the roles of a box

Reason = Literal[
    "no-image", "bad-label", "crowd", "difficult", "ignored", "empty", "repeated", "too-small", "dropped-class"
]


class Count(NamedTuple):
    """A number of images and a number of boxes."""

    images: int = 0
    boxes: int = 0


LeftOut = Mapping[Reason, Count]


def total(counts: Iterable[Count]) -> Count:
    """Add up counts."""
    return Count(*map(sum, zip(*counts, strict=True)))


def add_counts(accounts: Iterable[LeftOut]) -> dict[Reason, Count]:
    """Add up several accounts of what was left out. A reason that nothing was left out for is omitted."""
    added: dict[Reason, Count] = {}
    for account in accounts:
        for reason, count in account.items():
            added[reason] = total([added.get(reason, Count()), count])
    return {reason: count for reason, count in added.items() if count.images or count.boxes}


class ImageTable(NamedTuple):
    """One row per image. Reading labels opens no image, so `paths` and `headers` are filled in only when needed."""

    paths: list[str]  # empty where the file is not known. Until `is_resolved`, it is only what a list says
    label_paths: list[str]  # empty for an image without a label
    stated_paths: list[str]  # what the label calls its image, if anything
    has_own_label: Bools  # its label file holds no other image
    is_resolved: Bools
    is_bad: Bools  # some of its labels could not be read
    is_unlabelled: Bools  # it has no label, or its label only lists it. So nobody may have looked at it
    in_pixels: Bools  # its label counts in pixels. Without a size, its boxes stay so until the image is measured
    sizes: Floats  # width and height as the label states them, or NaN. Once it is measured, as it is shown
    splits: Ints  # indices into SPLITS
    repeats: Ints  # how many lines of a list name it
    headers: NDArray[np.void] | None = None  # records of headers.HEADER
    stated_sizes: Floats | None = None  # once it is measured, what `sizes` was before
    ids: list[int | str] | None = None  # that COCO labels give
    crops: Ints | None = None  # once they are tiled: each one's left, top, right and bottom in its photo

    @classmethod
    def of(cls, paths: list[str], label_paths: list[str]) -> ImageTable:
        """Make a table of images in the train split that have one label file each."""
        count = len(paths)
        return cls(
            paths,
            label_paths,
            stated_paths=[""] * count,
            has_own_label=np.ones(count, bool),
            is_resolved=np.zeros(count, bool),
            is_bad=np.zeros(count, bool),
            is_unlabelled=np.zeros(count, bool) if all(label_paths) else np.array([not label for label in label_paths]),
            in_pixels=np.zeros(count, bool),
            sizes=np.full((count, 2), np.nan, np.float32),
            splits=np.zeros(count, np.int8),
            repeats=np.ones(count, np.int32),
        )

    @property
    def is_on_disk(self) -> Bools:
        """Mark the images whose files were found."""
        return np.fromiter(map(bool, self.paths), bool, len(self.paths))

    @classmethod
    def concatenate(cls, tables: Sequence[ImageTable]) -> ImageTable:
        """Put tables below each other."""
        return cls(*map(_concatenate, zip(*tables, strict=True)))

    def take(self, rows: Ints) -> ImageTable:
        """Return the given rows."""
        indices = rows.tolist()
        return ImageTable(*(_take(column, indices) for column in self))


def _concatenate(columns: Sequence[Any]) -> Any:
    if any(column is None for column in columns):
        return None
    return list(chain.from_iterable(columns)) if isinstance(columns[0], list) else np.concatenate(columns)


def _take(column: Any, indices: Any) -> Any:
    if column is None:
        return None
    return [column[index] for index in indices] if isinstance(column, list) else column[indices]


class BoxTable(NamedTuple):
    """One row per box, of labels or of predictions. A column that no box has a value for is None."""

    image_index: Ints
    class_id: Ints
    xywh: Floats  # centre and size, normalised to 0..1
    line: Ints  # in the label file, or 0
    role: Ints | None = None  # OBJECT, CROWD or DIFFICULT. Only scoring keeps the last two
    area: Floats | None = None  # of the outline in pixels, as COCO labels state it, or NaN
    score: Floats | None = None  # of a prediction

    @property
    def roles(self) -> Ints:
        """The role of each box."""
        return self._column("role", np.int8(OBJECT))

    @property
    def areas(self) -> Floats:
        """The stated area of each box, or NaN."""
        return self._column("area", np.float64(np.nan))

    @property
    def scores(self) -> Floats:
        """The score of each box, which is 0 for a label."""
        return self._column("score", np.float64(0))

    @property
    def is_object(self) -> Bools:
        """Mark the boxes that a model must find."""
        marked: Bools = self.roles == OBJECT
        return marked

    def _column(self, name: str, default: np.generic) -> NDArray[Any]:
        column: NDArray[Any] | None = getattr(self, name)
        if column is None:
            return np.full(len(self.line), default)
        return column

    @classmethod
    def of(cls, rows: Floats, image_index: Ints, line: Ints) -> BoxTable:
        """Make a table from rows of class, centre x, centre y, width and height."""
        return cls(image_index.astype(np.int32), rows[:, 0].astype(np.int32), rows[:, 1:], line.astype(np.int32))

    @classmethod
    def concatenate(cls, tables: Sequence[BoxTable]) -> BoxTable:
        """Put tables below each other. Their image indices stay as they are."""
        joined = cls(*map(_concatenate, zip(NO_BOXES, *tables, strict=True)))
        if any(table.role is not None for table in tables):
            joined = joined._replace(role=np.concatenate([table.roles for table in tables]))
        if any(table.area is not None for table in tables):
            joined = joined._replace(area=np.concatenate([table.areas for table in tables]))
        if any(table.score is not None for table in tables):
            joined = joined._replace(score=np.concatenate([table.scores for table in tables]))
        return joined

    def take(self, rows: Ints | Bools | slice) -> BoxTable:
        """Return the rows with the given indices, or those that a mask marks."""
        return BoxTable(*(_take(column, rows) for column in self))


NO_BOXES = BoxTable.of(np.empty((0, 5)), np.empty(0, int), np.empty(0, int))


class LabelledImage(NamedTuple):
    """One image of a `Dataset` with its boxes.

    Attributes:
        path: The image file.
        size: Its width and height in pixels, after EXIF rotation.
        split: "train", "val" or "test".
        class_ids: The class of each box, as an index into the data set's names.
        xywh: The centre and size of each box, normalised to 0..1, as an (N, 4) array.
    """

    path: str
    size: Size
    split: str
    class_ids: Ints
    xywh: Floats

    def __repr__(self) -> str:
        return f"<LabelledImage: {counted(len(self.class_ids), 'box')} in {self.path}, of {self.split}>"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Images with their boxes. `len()` counts the images, and iterating and indexing give a `LabelledImage` each.

    Attributes:
        names: The class names in the order of their ids, or None if the labels have only ids.
        left_out: The number of images and boxes that are not in the data set, by reason.
        warnings: What the user should know about how the labels were read.
    """

    images: ImageTable
    boxes: BoxTable = NO_BOXES
    names: tuple[str, ...] | None = None
    declares_names: bool = False  # the labels list their classes; else `names` are only those that boxes use
    diagnostics: tuple[Problem, ...] = ()  # of single labels and images
    doubts: tuple[Problem, ...] = ()  # about the whole set, which only the user can settle
    found: Count = field(default_factory=Count)  # what was there before anything was left out
    left_out: LeftOut = field(default_factory=dict)
    warnings: tuple[Problem, ...] = ()
    sources: tuple[str, ...] = ()
    names_files: tuple[str, ...] = ()  # that the class names were taken from
    more_than_boxes: str = ""  # what the labels hold besides, such as outlines
    categories: Mapping[int | str, str] = field(default_factory=dict)  # the name of each id that COCO labels give

    def __len__(self) -> int:
        return len(self.images.paths)

    def __repr__(self) -> str:
        return f"<Dataset: {counted(len(self.boxes.class_id), 'box')} in {counted(len(self), 'image')}>"

    def __iter__(self) -> Iterator[LabelledImage]:
        return map(self._image_at, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> LabelledImage: ...
    @overload
    def __getitem__(self, index: slice) -> list[LabelledImage]: ...
    def __getitem__(self, index: int | slice) -> LabelledImage | list[LabelledImage]:
        rows = range(len(self))
        if isinstance(index, slice):
            return [self._image_at(row) for row in rows[index]]
        return self._image_at(rows[index])

    def _image_at(self, row: int) -> LabelledImage:
        boxes, starts = self._sorted_boxes
        own = slice(starts[row], starts[row + 1])
        width, height = map(int, self.images.sizes[row])
        split = SPLITS[self.images.splits[row]]
        return LabelledImage(self.images.paths[row], (width, height), split, boxes.class_id[own], boxes.xywh[own])

    @cached_property
    def _sorted_boxes(self) -> tuple[BoxTable, list[int]]:
        return self.boxes_by_image()

    def to_dict(self) -> Record:
        """Return a summary: the counts, the names, what was left out, and the warnings."""
        return {
            "images": len(self),
            "boxes": len(self.boxes.class_id),
            "names": self.names,
            "left_out": {reason: count._asdict() for reason, count in self.left_out.items()},
            "warnings": [warning.to_dict() for warning in self.warnings],
        }

    @classmethod
    def concatenate(cls, parts: Sequence[Dataset]) -> Dataset:
        """Put data sets below each other. Classes are joined by name, so all or none must have names."""
        if len(parts) <= 1:
            return parts[0] if parts else cls(ImageTable.of([], []))
        names = tuple(dict.fromkeys(name for part in parts for name in part.names or ()))

        def joined(name: str) -> tuple[Any, ...]:
            return tuple(chain.from_iterable(getattr(part, name) for part in parts))

        return cls(
            images=ImageTable.concatenate([part.images for part in parts if len(part)] or [parts[0].images]),
            boxes=_joined_boxes(parts, names),
            names=names or None,
            declares_names=any(part.declares_names for part in parts),
            diagnostics=joined("diagnostics"),
            doubts=joined("doubts"),
            found=total(part.found for part in parts),
            left_out=add_counts(part.left_out for part in parts),
            warnings=joined("warnings"),
            sources=tuple(dict.fromkeys(joined("sources"))),
            names_files=tuple(dict.fromkeys(joined("names_files"))),
            more_than_boxes=max(part.more_than_boxes for part in parts),
            categories=dict(ChainMap(*(dict(part.categories) for part in parts))),
        )

    @property
    def accounted_for(self) -> Count:
        """The images and boxes that are here, and those that were left out with a reason."""
        repeats = self.images.repeats
        here = Count(int(repeats.sum()), int(repeats[self.boxes.image_index].sum()))
        return total([here, *self.left_out.values()])

    @property
    def box_counts(self) -> Ints:
        """The number of boxes on each image."""
        return np.bincount(self.boxes.image_index, minlength=len(self))

    def with_images(self, **columns: Any) -> Dataset:
        """Replace columns of the table of images."""
        return replace(self, images=self.images._replace(**columns))

    def with_boxes(self, **columns: Any) -> Dataset:
        """Replace columns of the table of boxes."""
        return replace(self, boxes=self.boxes._replace(**columns))

    @property
    def class_count(self) -> int:
        """The number of names, or else the highest class id plus one."""
        return len(self.names) if self.names else int(self.boxes.class_id.max(initial=-1)) + 1

    @property
    def class_names(self) -> tuple[str, ...]:
        """The name of each class, which is its id where it has none."""
        names = self.names or ("",) * self.class_count
        return tuple(name or str(index) for index, name in enumerate(names))

    def name_of(self, row: int) -> str:
        """Return the path of an image, or else what its label calls it, or else that label's own path."""
        images = self.images
        if images.paths[row]:
            return images.paths[row]
        if images.has_own_label[row] and images.label_paths[row]:
            return images.label_paths[row]
        return images.stated_paths[row]

    def boxes_by_image(self) -> tuple[BoxTable, list[int]]:
        """Return the boxes sorted by image, and the row where each image's boxes start, with one more for the end."""
        boxes = self.boxes
        if (np.diff(boxes.image_index) < 0).any():
            boxes = boxes.take(np.argsort(boxes.image_index, kind="stable"))
        return boxes, np.searchsorted(boxes.image_index, np.arange(len(self) + 1)).tolist()

    def class_counts(self, split: int, classes: int) -> list[int]:
        """Count the boxes of each class in a split. The list has at least `classes` entries."""
        in_split = self.images.splits[self.boxes.image_index] == split
        counts: list[int] = np.bincount(self.boxes.class_id[in_split], minlength=classes).tolist()
        return counts

    def place_of_box(self, row: int) -> str:
        """Return the file and line of a box, as a message gives them."""
        return place(self.images.label_paths[self.boxes.image_index[row]], int(self.boxes.line[row]))

    def with_names(self, names: tuple[str, ...]) -> Dataset:
        """Number the classes by another list of names, which must hold all of this data set's."""
        if self.names is None or names == self.names:
            return replace(self, names=names)
        ids = {name: index for index, name in enumerate(names)}
        new_ids = np.array([ids[name] for name in self.names], np.int32)
        return replace(self, boxes=self.boxes._replace(class_id=new_ids[self.boxes.class_id]), names=names)

    def in_splits(self, splits: Ints | int) -> Dataset:
        """Assign the images to other splits: all to one, or each to its own."""
        return replace(self, images=self.images._replace(splits=np.full(len(self), splits, np.int8)))

    def select(self, kept: Bools) -> Dataset:
        """Return the images that a mask marks, with their boxes."""
        if kept.all():
            return self
        kept_boxes = kept[self.boxes.image_index]
        count = int(kept_boxes.sum())
        # The train split usually comes first, and then its boxes need no copy.
        boxes = self.boxes.take(slice(count) if kept_boxes[:count].all() else kept_boxes)
        new_index = (np.cumsum(kept) - 1).astype(np.int32)
        images = self.images.take(np.flatnonzero(kept))
        return replace(self, images=images, boxes=boxes._replace(image_index=new_index[boxes.image_index]))

    def without_images(self, dropped: Bools, reason: Reason) -> Dataset:
        """Leave out the images that a mask marks, and count them and their boxes under a reason."""
        lines = self.images.repeats * dropped
        count = Count(int(lines.sum()), int(lines[self.boxes.image_index].sum()))
        return self.select(~dropped).with_left_out(reason, count)

    def without_boxes(self, dropped: Bools, reason: Reason) -> Dataset:
        """Leave out the boxes that a mask marks, and count them under a reason."""
        if not dropped.any():
            return self
        count = Count(0, int(self.images.repeats[self.boxes.image_index[dropped]].sum()))
        return replace(self, boxes=self.boxes.take(~dropped)).with_left_out(reason, count)

    def with_objects_only(self) -> Dataset:
        """Leave out the crowds and the difficult boxes, which are not trained on, and what only scoring needs."""
        if self.boxes.role is None:
            return self
        dataset = self.without_boxes(self.boxes.roles == CROWD, "crowd")
        dataset = dataset.without_boxes(dataset.boxes.roles == DIFFICULT, "difficult")
        dataset = dataset.with_boxes(role=None, area=None).with_images(ids=None)
        if dataset.declares_names or not dataset.names:
            return dataset
        used, class_id = np.unique(dataset.boxes.class_id, return_inverse=True)
        names = tuple(dataset.names[index] for index in used.tolist())
        return replace(dataset.with_boxes(class_id=class_id.astype(np.int32)), names=names)

    def with_left_out(self, reason: Reason, count: Count) -> Dataset:
        """Add to the account of what was left out."""
        return replace(self, left_out=add_counts([self.left_out, {reason: count}]))

    def with_warnings(self, *warnings: Problem) -> Dataset:
        """Add warnings."""
        return replace(self, warnings=self.warnings + warnings)

    def with_doubts(self, *doubts: Problem) -> Dataset:
        """Add findings about the whole set."""
        return replace(self, doubts=self.doubts + doubts)

    def refuse_boxes(self, is_bad: Bools, describe: Callable[[int], str], hint: str) -> Dataset:
        """Leave out the boxes that a mask marks as bad rows. `describe` says what is wrong with the box in a row."""
        if not is_bad.any():
            return self
        labels = self.images.label_paths
        boxes = self.boxes
        problems = [
            codes.BAD_ROW.at(labels[boxes.image_index[row]], int(boxes.line[row]) or None, describe(row), hint)
            for row in np.flatnonzero(is_bad).tolist()
        ]
        return self.mark_bad(boxes.image_index[is_bad].tolist(), problems).without_boxes(is_bad, "bad-label")

    def mark_bad(self, rows: Sequence[int], problems: Iterable[Problem]) -> Dataset:
        """Mark the images in these rows as bad, and add the problems that say why."""
        is_bad = self.images.is_bad.copy()
        is_bad[list(rows)] = True
        return replace(self, images=self.images._replace(is_bad=is_bad), diagnostics=(*self.diagnostics, *problems))


def _joined_boxes(parts: Sequence[Dataset], names: tuple[str, ...]) -> BoxTable:
    tables = []
    offset = 0
    for part in parts:
        boxes = part.with_names(names).boxes if part.names else part.boxes
        tables.append(boxes._replace(image_index=boxes.image_index + offset))
        offset += len(part)
    return BoxTable.concatenate(tables)


def split_of_copies(stated: Ints) -> Ints:
    """Return the one split of each image, given a bit for each split that it is said to be in.

    Val comes before test, and test before train. If that leaves nothing to train on, the train split stays as it is.
    """
    splits = np.select([stated & 1 << VAL > 0, stated & 1 << TEST > 0], [VAL, TEST], TRAIN).astype(np.int8)
    was_in_train = stated & 1 << TRAIN > 0
    if was_in_train.any() and not (splits[stated > 0] == TRAIN).any():
        splits[was_in_train] = TRAIN
    return splits


def are_mostly_gone(gone: int, count: int) -> bool:
    """Tell whether so many files are missing that the data is not on this machine. Fewer are only left out."""
    return 2 * gone > count
