"""Boxes whose coordinates are still text. They are converted all at once, which is several times faster."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np

from ...core import limits
from ...core.errors import LabelError
from ...core.progress import track
from ...core.text import split_lines
from ...core.types import Floats
from ...core.wording import excerpt
from ..text import read_text
from .pixel_boxes import LARGEST, PixelBoxes, pixels
from .txt_kinds import is_companion

_BATCH = 50_000  # boxes


def to_numbers(texts: Sequence[str]) -> Floats:
    """Convert texts, with NaN for each that is not a coordinate."""
    with suppress(ValueError):
        numbers = np.fromiter(map(float, texts), float, len(texts))
        return np.where(np.abs(numbers) <= LARGEST, numbers, np.nan)
    return np.fromiter(map(pixels, texts), float, len(texts))


class TextRows:
    """Collects rows for `boxes`. Each has left, top, right and bottom, or else left, top, width and height."""

    def __init__(self, boxes: PixelBoxes, *, are_corners: bool = True) -> None:
        self._boxes = boxes
        self._are_corners = are_corners
        self._images: list[int] = []
        self._names: list[Any] = []
        self._lines: list[int] = []
        self._texts: list[str] = []

    def add(self, image: int, line: int, name: Any, coordinates: Sequence[str]) -> None:
        """Add one box."""
        self._images.append(image)
        self._names.append(name)
        self._lines.append(line)
        self._texts += coordinates
        if len(self._images) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        """Convert the rows so far, and hand them on."""
        self.add_columns(self._images, self._lines, self._names, [self._texts[side::4] for side in range(4)])
        self._images = []
        self._names = []
        self._lines = []
        self._texts = []

    def add_columns(
        self, images: Sequence[int], lines: Sequence[int], names: Sequence[Any], columns: Sequence[Sequence[str]]
    ) -> None:
        """Add many boxes, with one column of texts for each coordinate."""
        numbers = np.column_stack([to_numbers(column) for column in columns])
        is_sound = ~np.isnan(numbers.sum(axis=1))
        for row in np.flatnonzero(~is_sound).tolist():
            text = columns[int(np.isnan(numbers[row]).argmax())][row]
            what = f"The coordinate {excerpt(text)} is not a number." if text.strip() else "A coordinate is missing."
            hint = "Write pixels as plain numbers, with a point before the decimals."
            self._boxes.refuse_box(images[row], self._boxes.label_path(images[row]), lines[row], what, hint)
        if self._are_corners:
            numbers[:, 2:] -= numbers[:, :2]
        kept_names = list(compress(names, is_sound.tolist()))
        self._boxes.add_boxes(np.array(images)[is_sound], kept_names, numbers[is_sound], np.array(lines)[is_sound])


def lines_per_image(files: Sequence[str], boxes: PixelBoxes) -> Iterator[tuple[int, int, str]]:
    """Add an image for each text file, and yield the image, number and text of each line that is not blank."""
    for path in track(files, "Reading labels"):
        if is_companion(path) and len(files) > 1:
            continue
        try:
            lines = split_lines(read_text(path, limits.LABEL_BYTES))
        except LabelError as error:
            boxes.refuse_unreadable(path, error)
            continue
        image = boxes.add_image(path)
        for number, line in enumerate(lines, 1):
            if line.strip(" \t,"):  # a spreadsheet saves an empty row as commas
                yield image, number, line.strip()
