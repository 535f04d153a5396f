"""Builds a data set from boxes that come in pixels, as those of most labelling tools do."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import codes, limits
from ...core.errors import MissingDataError
from ...core.problems import Problem
from ...core.types import Floats, Ints, Pair
from ...core.wording import counted, option
from ..model import TRAIN, BoxTable, Count, Dataset, ImageTable, Reason
from ..reading import Reading

LARGEST = limits.PIXELS**2  # of a number that could be a coordinate


def pixels(value: Any) -> float:
    """Return a number that could be a coordinate, or NaN for anything else."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return number if abs(number) <= LARGEST else np.nan


def usable_size(width: Any, height: Any) -> Pair | None:
    """Return a stated image size. Some labelling tools state 0 for an image that they could not open."""
    size = pixels(width), pixels(height)
    return size if 1 <= size[0] <= limits.PIXELS and 1 <= size[1] <= limits.PIXELS else None


class PixelBoxes:
    """Collects images, boxes and problems. `per_image` says that each image has a label file of its own."""

    def __init__(self, reading: Reading, *, per_image: bool) -> None:
        self.reading, self._per_image = reading, per_image
        self._label_paths: list[str] = []
        self._stated_paths: list[str] = []
        self._sizes, self._splits = array("f"), array("b")
        self._image_index, self._class_id, self._line, self._boxes = array("i"), array("i"), array("i"), array("d")
        self._class_ids: dict[Any, int] = {}
        self._problems: list[Problem] = []
        self._bad_images: list[int] = []
        self._left_out: Counter[Reason] = Counter()

    def add_image(self, label_path: str, stated_path: str = "", size: Pair | None = None, split: int = TRAIN) -> int:
        """Add an image, and return its index."""
        self._label_paths.append(label_path)
        self._stated_paths.append(stated_path)
        self._sizes.extend(size or (np.nan, np.nan))
        self._splits.append(split)
        return len(self._label_paths) - 1

    def add_box(self, image: int, name: Any, corners: Sequence[float], line: int = 0) -> None:
        """Add a box, given as left, top, right and bottom."""
        left, top, right, bottom = corners
        self._image_index.append(image)
        self._class_id.append(self._class_ids.setdefault(name, len(self._class_ids)))
        self._line.append(line)
        self._boxes.extend((left, top, right - left, bottom - top))

    def add_boxes(self, images: Ints, names: Sequence[Any], boxes: Floats, lines: Ints | None = None) -> None:
        """Add many boxes, given as rows of left, top, width and height."""
        for name in dict.fromkeys(names):
            self._class_ids.setdefault(name, len(self._class_ids))
        self._image_index.frombytes(images.astype(np.intc).tobytes())
        self._class_id.extend(map(self._class_ids.__getitem__, names))
        self._line.frombytes((np.zeros(len(images)) if lines is None else lines).astype(np.intc).tobytes())
        self._boxes.frombytes(boxes.astype(float).tobytes())

    def leave_out(self, reason: Reason, boxes: int = 1) -> None:
        """Count shapes that are not to be trained on."""
        self._left_out[reason] += boxes

    def refuse_box(self, image: int | None, path: str, line: int | None, what: str, hint: str) -> None:
        """Report a box that cannot be read. Its image, if that is known, is then incomplete."""
        self.leave_out("bad-label")
        self._problems.append(codes.BAD_ROW.at(path, line, what, hint))
        if image is not None:
            self._bad_images.append(image)

    def refuse_file(self, path: str, line: int | None, what: str, hint: str = "", image: int | None = None) -> None:
        """Report a file or entry that cannot be read. The image of such a file must not pass for background."""
        self._problems.append(codes.BAD_ROW.at(path, line, what, hint))
        if self._per_image:
            image = self.add_image(path)
        if image is not None:
            self._bad_images.append(image)

    def label_path(self, image: int) -> str:
        """Return the file that labels an image."""
        return self._label_paths[image]

    def looks_normalised(self) -> bool:
        """Tell whether all boxes lie within the first pixel, so that their unit must be the image's size."""
        boxes = np.frombuffer(self._boxes).reshape(-1, 4)
        return bool(len(boxes)) and bool((boxes[:, :2] + boxes[:, 2:]).max() <= 1.5)

    @property
    def used_classes(self) -> list[Any]:
        """The classes of the boxes so far, as they were given."""
        return list(self._class_ids)

    def finish(
        self, declared: Sequence[str] = (), names: Sequence[str] | None = None, *, are_normalised: bool = False
    ) -> Dataset:
        """Return the data set. Its classes are the `declared` names, and then the others in sorted order.

        `names` gives the name of each of `used_classes`, where those were only keys. `are_normalised` says that the
        boxes were not in pixels after all.
        """
        used = [_tidy(name) for name in (self.used_classes if names is None else names)]
        declared = [_tidy(name) for name in declared]
        dataset = replace(self._dataset(are_normalised), names=tuple(used), declares_names=bool(declared))
        return dataset.with_names(tuple(dict.fromkeys([*declared, *sorted(used, key=_sort_key)])))

    def finish_numbered(self) -> Dataset:
        """Return the data set, for a format whose classes are ids."""
        dataset = self._dataset(False)
        ids = np.array(self.used_classes, np.int32)
        return replace(dataset, boxes=dataset.boxes._replace(class_id=ids[dataset.boxes.class_id]))

    def _dataset(self, are_normalised: bool) -> Dataset:
        count = len(self._label_paths)
        images = ImageTable.of([""] * count, self._label_paths)._replace(
            stated_paths=self._stated_paths,
            has_own_label=np.full(count, self._per_image),
            sizes=np.array(self._sizes, np.float32).reshape(-1, 2),
            splits=np.array(self._splits, np.int8),
        )
        xywh = np.array(self._boxes).reshape(-1, 4)
        xywh[:, :2] += xywh[:, 2:] / 2
        boxes = BoxTable(np.array(self._image_index), np.array(self._class_id), xywh, np.array(self._line))
        left_out = {reason: Count(0, number) for reason, number in self._left_out.items()}
        dataset = Dataset(images, boxes, left_out=left_out).refusing(self._bad_images, self._problems)
        if not are_normalised:
            dataset = _with_sizes(dataset, self.reading)
            sizes = dataset.images.sizes[dataset.boxes.image_index]
            dataset.boxes.xywh[:, :2] /= sizes
            dataset.boxes.xywh[:, 2:] /= sizes
        return dataset


def _tidy(name: str) -> str:
    """Remove the blanks around a name, and write its accents in one way, as macOS has its own."""
    return unicodedata.normalize("NFC", name.strip())


def _sort_key(name: str) -> tuple[int, str]:
    """Sort names that are numbers by their value, so that 10 comes after 9."""
    return len(name) if name.isdecimal() else limits.MB, name


def _with_sizes(dataset: Dataset, reading: Reading) -> Dataset:
    """Take the sizes that the labels lack from the images. Boxes are left out where that fails too."""
    has_boxes = np.bincount(dataset.boxes.image_index, minlength=len(dataset)) > 0
    rows = np.flatnonzero(has_boxes & np.isnan(dataset.images.sizes[:, 0]))
    if not len(rows):
        return dataset
    from ..headers import TURNED, stored_sizes

    dataset = reading.resolver.resolve(dataset)
    images = dataset.images
    stored = stored_sizes([images.paths[row] for row in rows.tolist()])
    images.sizes[rows] = np.where(np.isin(stored[:, 2:], TURNED), stored[:, 1::-1], stored[:, :2])
    unknown = rows[np.isnan(stored[:, 0])]
    if reading.options.image_size:
        images.sizes[unknown] = reading.options.image_size
    elif len(unknown):
        label = images.label_paths[unknown[0]]
        first = images.stated_paths[unknown[0]] or label
        what = f"The boxes are in pixels, and there is no size for {counted(len(unknown), 'image')} (first: {first})."
        hint = reading.resolver.advice(images, int(unknown[0]))
        if 2 * len(unknown) > has_boxes.sum():
            hint += f" To fit anchors without the images, pass {option('image_size', 'WxH')}."
            raise MissingDataError(f"{what} {hint}", label)
        reading.warn(codes.MISSING_IMAGES.notice(f"{what} Their boxes are left out.", hint))
    return dataset.without_boxes(np.isnan(images.sizes[dataset.boxes.image_index, 0]), "no-image")
