"""Builds a data set from boxes that come in pixels, as those of most labelling tools do."""

import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core import codes, limits
from ...core.boxes import from_top_left
from ...core.errors import LabelError, MissingDataError
from ...core.problems import Problem
from ...core.types import Floats, Ints, Pair
from ..class_names import tidy
from ..model import DIFFICULT, TRAIN, BoxTable, Count, Dataset, ImageTable, Reason, add_counts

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


class _Piece(NamedTuple):
    corners: Sequence[float]
    is_rectangle: bool


class PixelBoxes:
    """Collects images, boxes and problems. `per_image` says that each image has a label file of its own."""

    def __init__(self, *, per_image: bool) -> None:
        self.more_than_boxes = ""  # what the labels hold besides
        self._per_image = per_image
        self._label_paths: list[str] = []
        self._stated_paths: list[str] = []
        self._sizes = array("f")
        self._splits = array("b")
        self._image_index = array("i")
        self._class_id = array("i")
        self._line = array("i")
        self._boxes = array("d")
        self._class_ids: dict[Any, int] = {}
        self._pieces: dict[tuple[int, str, str], list[_Piece]] = defaultdict(list)
        self._problems: list[Problem] = []
        self._warnings: list[Problem] = []
        self._difficult: list[int] = []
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

    def mark_difficult(self) -> None:
        """Mark the box that was added last as one that need not be found."""
        self._difficult.append(len(self._line) - 1)

    def add_boxes(self, images: Ints, names: Sequence[Any], boxes: Floats, lines: Ints | None = None) -> None:
        """Add many boxes, given as rows of left, top, width and height."""
        for name in dict.fromkeys(names):
            self._class_ids.setdefault(name, len(self._class_ids))
        self._image_index.frombytes(images.astype(np.intc).tobytes())
        self._class_id.extend(map(self._class_ids.__getitem__, names))
        self._line.frombytes((np.zeros(len(images)) if lines is None else lines).astype(np.intc).tobytes())
        self._boxes.frombytes(boxes.astype(float).tobytes())

    def add_piece(self, image: int, name: str, group: str, corners: Sequence[float], is_rectangle: bool) -> None:
        """Add a shape of a group. A group's shapes of one class are one object, unless several are rectangles."""
        self._pieces[image, name, group].append(_Piece(corners, is_rectangle))

    def warn(self, warning: Problem) -> None:
        """Add a warning."""
        self._warnings.append(warning)

    def skip_file(self, path: str, what: str) -> None:
        """Note a file that holds no labels of this format at all."""
        self.warn(codes.NOT_LABELS.at(path, None, what))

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

    def refuse_unreadable(self, path: str, error: LabelError) -> None:
        """Report the label of one image that cannot be parsed. If it only stands for data that is missing, stop."""
        if isinstance(error, MissingDataError) and os.path.exists(path):
            raise error
        is_dead_link = not os.path.exists(path) and os.path.islink(path)
        self.refuse_file(
            path, error.line, "This is a link to a file that does not exist." if is_dead_link else error.message
        )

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
        self._join_pieces()
        used = [tidy(name) for name in (self.used_classes if names is None else names)]
        declared = [tidy(name) for name in declared]
        dataset = replace(self._dataset(are_normalised), names=tuple(used), declares_names=bool(declared))
        return dataset.with_names(tuple(dict.fromkeys([*declared, *sorted(used, key=_sort_key)])))

    def finish_numbered(self, *, are_normalised: bool = False) -> Dataset:
        """Return the data set, for a format whose classes are ids."""
        dataset = self._dataset(are_normalised)
        ids = np.array([int(class_id) for class_id in self.used_classes], np.int32)
        return replace(dataset, boxes=dataset.boxes._replace(class_id=ids[dataset.boxes.class_id]))

    def _join_pieces(self) -> None:
        for (image, name, _), pieces in self._pieces.items():
            rectangles = [piece.corners for piece in pieces if piece.is_rectangle]
            if len(rectangles) > 1:
                self.leave_out("repeated", len(pieces) - len(rectangles))
            else:
                corners = np.array([piece.corners for piece in pieces])
                rectangles = [(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))]
            for rectangle in rectangles:
                self.add_box(image, name, rectangle)

    def _dataset(self, are_normalised: bool) -> Dataset:
        count = len(self._label_paths)
        images = ImageTable.of([""] * count, self._label_paths)._replace(
            stated_paths=self._stated_paths,
            has_own_label=np.full(count, self._per_image),
            in_pixels=np.full(count, not are_normalised),
            sizes=np.array(self._sizes, np.float32).reshape(-1, 2),
            splits=np.array(self._splits, np.int8),
        )
        xywh = from_top_left(np.frombuffer(self._boxes).reshape(-1, 4))
        boxes = BoxTable(np.array(self._image_index), np.array(self._class_id), xywh, np.array(self._line))
        if self._difficult:
            roles = boxes.roles
            roles[self._difficult] = DIFFICULT
            boxes = boxes._replace(role=roles)
        if not are_normalised:
            sizes = np.nan_to_num(images.sizes, nan=1)[boxes.image_index]
            xywh[:, :2] /= sizes
            xywh[:, 2:] /= sizes
        left_out = add_counts([{reason: Count(0, number) for reason, number in self._left_out.items()}])
        dataset = Dataset(
            images, boxes, left_out=left_out, warnings=tuple(self._warnings), more_than_boxes=self.more_than_boxes
        )
        return dataset.mark_bad(self._bad_images, self._problems)


def _sort_key(name: str) -> tuple[int, str]:
    """Sort names that are numbers by their value, so that 10 comes after 9."""
    return len(name) if name.isdecimal() else limits.MB, name
