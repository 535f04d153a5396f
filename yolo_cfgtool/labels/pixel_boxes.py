"""Boxes that come in pixels of their image, as Pascal VOC and COCO give them."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import limits
from ..model import Pair
from .dataset import Collector


def pixels(value: Any) -> float:
    """NaN for anything but a number that could be a coordinate."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan
    return number if abs(number) <= limits.PIXELS**2 else np.nan


class PixelBoxes:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._paths: list[str] = []
        self._repeats: list[int] = []
        self._image_sizes = array("d")
        self._boxes = array("d")
        self._owners = array("q")

    def size_of(self, stated: Pair, from_header: Callable[[], Pair | None]) -> Pair | None:
        """Some labelling tools state a size of 0 for images that they could not open."""
        if all(1 <= side <= limits.PIXELS for side in stated):
            return stated
        return from_header() or self._collector.default_image_size

    def add_image(self, path: str, size: Pair | None, repeats: int = 1) -> int:
        self._paths.append(path)
        self._repeats.append(repeats)
        self._image_sizes.extend(size or (np.nan, np.nan))
        return len(self._paths) - 1

    def add_box(self, image: int, class_name: str, left: float, top: float, width: float, height: float) -> None:
        self._boxes.extend((left + width / 2, top + height / 2, width, height))
        self._owners.append(image)
        self._collector.class_names.add(class_name)

    def hand_over(self) -> None:
        sizes, owners = np.array(self._image_sizes).reshape(-1, 2), np.array(self._owners, dtype=np.int64)
        xywh = np.array(self._boxes).reshape(-1, 4) / np.tile(sizes[owners], 2)
        self._collector.add(self._paths, xywh, owners, repeats=self._repeats, image_sizes=sizes)
