"""Boxes that come in pixels of their image, as Pascal VOC and COCO give them."""

from array import array
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import limits
from ...core.errors import LabelError
from ...core.options import LabelOptions
from ...core.types import Pair
from ..batch import Batch


def pixels(value: Any) -> float:
    """NaN for anything but a number that could be a coordinate."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return number if abs(number) <= limits.PIXELS**2 else np.nan


class PixelBoxes:
    """Builds one batch."""

    def __init__(self, options: LabelOptions) -> None:
        self.batch, self.options = Batch(), options
        self._class_ids: dict[str, int] = {}
        self._image_sizes, self._rows, self._owners = array("d"), array("d"), array("q")

    def size_of(self, stated: Pair, from_header: Callable[[], Pair | None]) -> Pair | None:
        """Some labelling tools state a size of 0 for images that they could not open."""
        if all(1 <= side <= limits.PIXELS for side in stated):
            return stated
        return from_header() or self.options.image_size

    def refuse(self, message: str, path: str, line: int | None = None) -> None:
        self.batch.errors.append(LabelError(message, path, line))

    def add_image(self, path: str, size: Pair | None, repeats: int = 1) -> int:
        self.batch.images.append(path)
        self.batch.repeats.append(repeats)
        self._image_sizes.extend(size or (np.nan, np.nan))
        return len(self.batch.images) - 1

    def add_box(self, image: int, class_name: str, left: float, top: float, width: float, height: float) -> None:
        class_id = self._class_ids.setdefault(class_name, len(self._class_ids))
        self._rows.extend((class_id, left + width / 2, top + height / 2, width, height))
        self._owners.append(image)

    def finish(self) -> Batch:
        sizes, owners = np.array(self._image_sizes).reshape(-1, 2), np.array(self._owners, dtype=np.int64)
        rows = np.array(self._rows).reshape(-1, 5)
        rows[:, 1:] /= np.tile(sizes[owners], 2)
        return replace(self.batch, rows=rows, owners=owners, image_sizes=sizes, class_names=list(self._class_ids))
