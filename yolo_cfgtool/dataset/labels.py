"""The view of a data set that fitting anchors needs: only the size of each box."""

import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ..core import codes, limits
from ..core.boxes import clipped_sizes, turned_sizes
from ..core.errors import LabelError, OptionError
from ..core.options import LabelOptions
from ..core.problems import Problem
from ..core.types import Floats, Ints, PathArgument, Record, SizeArgument
from ..core.values import path_of
from ..core.wording import counted, option, place
from .context import ReadContext, background_warning, label_error, offer_option, size_warnings
from .model import SPLITS, TRAIN, Count, Dataset, ImageTable, LeftOut, Reason, add_counts
from .paths import LabelPlace
from .sources import LabelSource
from .tiled_folder import find_boxes_left_to_tiles, find_tiled_folder

_SKIPPED_NAMES: dict[Reason, str] = {"crowd": "crowd", "ignored": "ignored", "no-image": "imageless"}


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The sizes of the boxes that anchors are fitted to.

    Attributes:
        sizes: The width and height of each box, normalised to 0..1 and clipped to the image, as an (N, 2) array.
        images: The number of images, with backgrounds.
        classes: The number of classes that the boxes need.
        skipped: The number of boxes that were left out, by reason.
        warnings: What the user should know about how the labels were read.
    """

    sources: tuple[str, ...]
    options: LabelOptions
    sizes: Floats
    image_of_box: Ints
    class_of_box: Ints  # a number for each class, which need not be its id
    image_table: ImageTable
    images: int
    classes: int
    skipped: dict[str, int]
    warnings: tuple[Problem, ...]
    incompatibilities: Mapping[str, tuple[int, Problem]] = field(
        default_factory=dict
    )  # how often each occurs, and the first
    places: Sequence[LabelPlace] = ()
    class_files: Mapping[int, str] = field(default_factory=dict)  # the first label with each class id
    names: Sequence[str] = ()  # where the source lists its classes

    def __repr__(self) -> str:
        return f"<Labels: {counted(len(self.sizes), 'box')} in {counted(self.images, 'image')}>"

    def to_dict(self) -> Record:
        """Return a summary: the counts, and the warnings."""
        counts = {"images": self.images, "boxes": len(self.sizes), "classes": self.classes, "skipped": self.skipped}
        return counts | {"warnings": [warning.to_dict() for warning in self.warnings]}

    @cached_property
    def stored_sizes(self) -> Floats:
        """Each image's width, height and EXIF orientation. That of a background may be NaN."""
        sizes = np.full((len(self.image_table.paths), 3), np.nan, np.float32)
        rows = np.flatnonzero(np.bincount(self.image_of_box))
        sizes[rows] = self.measure(rows)
        return sizes

    def measure(self, images: Ints) -> Floats:
        """Return `stored_sizes` of some images. Headers are read only where the labels give no size."""
        from .headers import stored_sizes

        if "stored_sizes" in vars(self):
            return self.stored_sizes[images]
        table = self.image_table.take(images)
        sizes = np.column_stack([table.sizes, np.ones(len(images), np.float32)])
        rows = np.flatnonzero(np.isnan(sizes[:, 0]))
        if self.options.images is None:  # a list's paths are usually right, and trying them is faster than resolving
            sizes[rows] = stored_sizes([table.paths[row] for row in rows.tolist()])
            rows = rows[np.isnan(sizes[rows, 0])]
        if len(rows):
            paths = ReadContext(self.options).resolver.resolve(Dataset(table)).images.paths
            sizes[rows] = stored_sizes([paths[row] for row in rows.tolist()])
        return sizes


LabelsArgument = Labels | Dataset | PathArgument | Iterable[PathArgument]


def load_labels(
    sources: PathArgument | Iterable[PathArgument],
    *,
    skip_difficult: bool = False,
    skip_bad: bool = False,
    image_size: SizeArgument | None = None,
    images: PathArgument | None = None,
) -> Labels:
    """Read the sizes of the training boxes, which is all that `check` and `update` need.

    Args:
        sources: One label source or several: a list of images, a .data file, a data yaml, a label file or a folder.
        skip_difficult: Leave out Pascal VOC's difficult objects.
        skip_bad: Skip malformed rows and files, instead of raising an error.
        image_size: The size of images that are not on disk, as one number or (width, height).
        images: The folder that holds the images, if they are not near the labels.

    Returns:
        The boxes' sizes, with counts and warnings.

    Raises:
        MissingDataError: The data is not on this machine.
        LabelError: The labels are malformed, or hold no boxes.
    """
    options = LabelOptions(skip_difficult=skip_difficult, skip_bad=skip_bad, image_size=image_size, images=images)
    return read_labels(source_paths(sources), options)


def read_labels(paths: Sequence[str], options: LabelOptions) -> Labels:
    """Read the train split of each source, one part at a time, so that only the sizes stay in memory."""
    context = ReadContext(options)
    sources = [LabelSource(path, context) for path in source_paths(paths)]
    declared = [source.names.names for source in sources if source.names]
    labels = _view(chain.from_iterable(source.read("train") for source in sources), paths, context, declared)
    return _follow_tiles(labels)


def labels_of(dataset: Dataset) -> Labels:
    """Return the view of a loaded data set's train split."""
    context = ReadContext(LabelOptions())
    context.warn(*dataset.warnings)
    train = replace(dataset.select(dataset.images.splits == TRAIN), diagnostics=(), doubts=(), names=None)
    # Its backgrounds have been warned of already.
    label_paths = [label or path for label, path in zip(train.images.label_paths, train.images.paths, strict=True)]
    train = replace(train, images=train.images._replace(label_paths=label_paths))
    return _follow_tiles(_view([train], dataset.sources, context, [dataset.names or ()]))


def _follow_tiles(labels: Labels) -> Labels:
    """Leave out the boxes of a tiled folder's whole photos that its tiles show larger."""
    folder = find_tiled_folder(labels.sources)
    if folder is None:
        return labels
    images = turned_sizes(labels.stored_sizes[:, :2], labels.stored_sizes[:, 2])
    kept = ~find_boxes_left_to_tiles(labels.sizes, images[labels.image_of_box], folder.tiling)
    return replace(
        labels,
        sizes=labels.sizes[kept],
        image_of_box=labels.image_of_box[kept],
        class_of_box=labels.class_of_box[kept],
    )


def as_labels(labels: LabelsArgument) -> Labels:
    """Take what a caller gives as `labels`: loaded labels, a data set, or one source or several."""
    if isinstance(labels, Labels):
        return labels
    return labels_of(labels) if isinstance(labels, Dataset) else load_labels(labels)


def source_paths(sources: Any, name: str = "labels") -> list[str]:
    """Take one path or several, and return a list that is not empty."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str | os.PathLike)
    paths = [path_of(name, source) for source in (sources if several else [sources])]
    if not paths or not all(paths):
        raise OptionError(f"{option(name)} is empty. Give a list of images, a .data file, a data yaml or a folder.")
    return paths


class _Tally:
    """What is counted of the parts of a data set while they pass."""

    def __init__(self) -> None:
        self.boxes = 0
        self.errors: list[Problem] = []
        self.incompatibilities: dict[str, tuple[int, Problem]] = {}
        self.class_files: dict[int, str] = {}
        self.class_names: set[str] = set()
        self.left_out: LeftOut = {}
        self.unlabelled: list[str] = []
        self._numbers: dict[str | int, int] = {}

    def warnings(self) -> Iterator[Problem]:
        if self.unlabelled:
            yield background_warning(self.unlabelled, [path for path in self.unlabelled if not os.path.exists(path)])
        for first in self.errors[:1]:
            what = f"Skipped {counted(len(self.errors), 'malformed label')}."
            yield codes.BAD_LABELS.notice(what, f"The first is {place(first.path, first.line)}: {first.message}")

    def numbered_classes(self, part: Dataset) -> Ints:
        """Number the class of each box alike in all parts, which may list their names in different orders."""
        ids, which = np.unique(part.boxes.class_id, return_inverse=True)
        keys = [part.names[index] if part.names else index for index in ids.tolist()]
        return np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys], np.intc)[which]

    def add(self, part: Dataset) -> None:
        boxes = part.boxes
        images = part.images
        self.boxes += int(images.repeats[boxes.image_index].sum())
        if self.boxes > limits.BOXES:
            raise LabelError(f"The labels hold over {limits.BOXES:,} boxes, the limit. Give a sample of the images.")
        for problem in part.diagnostics:
            if problem.is_of(codes.BAD_ROW):
                self.errors.append(problem)
            elif not problem.is_of(codes.AMBIGUOUS_IMAGE):
                count, first = self.incompatibilities.get(problem.code, (0, problem))
                self.incompatibilities[problem.code] = count + 1, first
        if part.names is not None:
            self.class_names.update(part.names[index] for index in np.flatnonzero(np.bincount(boxes.class_id)))
        else:
            for class_id in set(boxes.class_id.tolist()) - self.class_files.keys():
                first_row = np.argmax(boxes.class_id == class_id)
                self.class_files[class_id] = images.label_paths[boxes.image_index[first_row]]
        if part.left_out:
            self.left_out = add_counts([self.left_out, part.left_out])
        if not all(images.label_paths):
            self.unlabelled += [path for path, label in zip(images.paths, images.label_paths, strict=True) if not label]


def _view(
    parts: Iterable[Dataset], sources: Sequence[str], context: ReadContext, declared: list[tuple[str, ...]]
) -> Labels:
    tally = _Tally()
    # These arrays grow in place, while joining a list of parts would need all of them twice.
    sizes = array("d")
    indices = array("i")
    classes = array("i")
    tables = [ImageTable.of([], [])]
    offset = 0
    for part in map(Dataset.with_objects_only, parts):
        if part.images.in_pixels.any():
            from .measuring import measure_unsized_images

            part = measure_unsized_images(part, context)
        tally.add(part)
        context.warn(*(doubt.as_notice() for doubt in part.doubts))
        if tally.errors and not context.options.skip_bad:
            raise label_error([offer_option(tally.errors[0], option("skip_bad", True), "skip it")])
        if part.declares_names and part.names:
            declared.append(part.names)
        if part.images.splits.any() and TRAIN in part.images.splits:
            held_out = " and ".join(SPLITS[split] for split in np.unique(part.images.splits)[1:])
            what = f"The labels span train and {held_out}, and all of them are read."
            context.warn(codes.MIXED_SPLITS.notice(what, f"Give {option('labels')} those of the train split alone."))
        clipped = clipped_sizes(part.boxes.xywh)
        context.warn(*size_warnings(part, clipped))
        has_area = (clipped[:, 0] > 1e-9) & (clipped[:, 1] > 1e-9)
        sizes.frombytes((clipped if has_area.all() else clipped[has_area]).tobytes())
        indices.frombytes((part.boxes.image_index[has_area] + offset).astype(np.intc).tobytes())
        classes.frombytes(tally.numbered_classes(part)[has_area].tobytes())
        tables.append(_without_needless_paths(part.images))
        offset += len(part)

    table = ImageTable.concatenate(tables)
    joined = np.frombuffer(sizes).reshape(-1, 2)
    image_of_box = np.frombuffer(indices, np.intc)
    class_of_box = np.frombuffer(classes, np.intc)
    if table.repeats.max(initial=0) > 1:
        repeats = table.repeats[image_of_box]
        class_of_box = class_of_box.repeat(repeats)
        joined = joined.repeat(repeats, axis=0)
        image_of_box = image_of_box.repeat(repeats)
    images = int(table.repeats.sum())
    skipped = _skipped(tally, len(joined))
    if not len(joined):
        raise LabelError(_why_no_boxes(images, skipped, tally.unlabelled), next(iter(sources), None))
    context.warn(*tally.warnings())
    return Labels(
        sources=tuple(sources),
        options=context.options,
        sizes=joined,
        image_of_box=image_of_box,
        class_of_box=class_of_box,
        image_table=table,
        images=images,
        classes=max(max(tally.class_files, default=-1) + 1, len(tally.class_names)),
        skipped=skipped,
        warnings=context.warnings,
        incompatibilities=tally.incompatibilities,
        places=context.places,
        class_files=tally.class_files,
        names=max(declared, key=len, default=()),
    )


def _without_needless_paths(images: ImageTable) -> ImageTable:
    """An image that has a path can be found without its label's. A million of those would take 100 MB."""
    if all(images.paths):
        return images._replace(label_paths=[""] * len(images.paths), headers=None)
    return images._replace(headers=None)


def _skipped(tally: _Tally, kept: int) -> dict[str, int]:
    boxes = {reason: count.boxes for reason, count in tally.left_out.items()}
    skipped = {
        "empty": tally.boxes - kept + tally.left_out.get("empty", Count()).boxes,
        "difficult": boxes.get("difficult", 0),
        "bad": len(tally.errors),
    }
    return skipped | {name: boxes[reason] for reason, name in _SKIPPED_NAMES.items() if boxes.get(reason)}


def _why_no_boxes(images: int, skipped: dict[str, int], unlabelled: Sequence[str]) -> str:
    what = f"There are no boxes in {counted(images, 'image')}"
    if left_out := ", ".join(f"{count:,} {reason}" for reason, count in skipped.items() if count):
        return f"{what} (left out: {left_out}). Check the labels."
    if unlabelled:
        return f"{what}, and no label file for {unlabelled[0]}. Put the labels beside the images or in `labels`."
    return f"{what}. Give the labels of the training set."
