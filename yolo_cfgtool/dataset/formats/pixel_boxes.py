"""Boxes that come in pixels of their image, as Pascal VOC and COCO give them."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import limits
from ...core.errors import LabelError
from ...core.options import LabelOptions
from ...core.types import Floats, Ints, Pair
from ..batch import Batch

LARGEST = limits.PIXELS**2  # of a number that could be a coordinate


def pixels(value: Any) -> float:
    """NaN for anything but a number that could be a coordinate."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return number if abs(number) <= LARGEST else np.nan


def usable_size(width: Any, height: Any) -> Pair | None:
    """Some labelling tools state a size of 0 for images that they could not open."""
    size = pixels(width), pixels(height)
    return size if 1 <= size[0] <= limits.PIXELS and 1 <= size[1] <= limits.PIXELS else None


class PixelBoxes:
    """Builds one batch."""

    def __init__(self, options: LabelOptions) -> None:
        self.batch, self.options = Batch(), options
        self._image_sizes, self._boxes, self._owners = array("d"), array("d"), array("q")
        self._class_ids, self._classes = dict[int | str, int](), array("q")

    def refuse(self, message: str, path: str, line: int | None = None) -> None:
        self.batch.errors.append(LabelError(message, path, line))

    def add_image(self, path: str, size: Pair | None, repeats: int = 1) -> int:
        self.batch.images.append(path)
        self.batch.repeats.append(repeats)
        self._image_sizes.extend(size or (np.nan, np.nan))
        return len(self.batch.images) - 1

    def add_box(self, image: int, class_name: str, left: float, top: float, width: float, height: float) -> None:
        self._owners.append(image)
        self._classes.append(self._class_ids.setdefault(class_name, len(self._class_ids)))
        self._boxes.extend((left, top, width, height))

    def add_boxes(self, images: Ints, class_names: Sequence[int | str], boxes: Floats) -> None:
        """As `add_box`, for many."""
        self._owners.frombytes(images.astype(np.int64).tobytes())
        for name in dict.fromkeys(class_names):
            self._class_ids.setdefault(name, len(self._class_ids))
        self._classes.extend(map(self._class_ids.__getitem__, class_names))
        self._boxes.frombytes(boxes.tobytes())

    def finish(self) -> Batch:
        sizes, owners = np.array(self._image_sizes).reshape(-1, 2), np.array(self._owners, dtype=np.int64)
        rows = np.column_stack([self._classes, np.reshape(self._boxes, (-1, 4))])
        rows[:, 1:3] += rows[:, 3:] / 2
        rows[:, 1:] /= np.tile(sizes[owners], 2)
        return replace(
            self.batch, rows=rows, owners=owners, image_sizes=sizes, class_names=[*map(str, self._class_ids)]
        )
