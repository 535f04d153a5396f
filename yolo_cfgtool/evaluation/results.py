"""Predictions as a program wrote them, before they are tied to the images and classes of any labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..core.boxes import from_corners, from_top_left, turned
from ..core.options import Numbering
from ..core.types import Floats, Ints
from ..dataset.headers import sizes_in
from ..dataset.model import BoxTable, Dataset

Columns = Literal["centre and size", "top left corner and size", "corners", "corners with y first", "score first"]
Frame = Literal["shown", "stored", "stated"]  # a photo as it is shown, without its rotation, or at its label's size
Naming = Literal["path", "joined", "first-dot", "number", "leading-number", "id"]

NO_ROW = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """Predictions, with a row for each.

    Attributes:
        path: The file or folder, or the model.
        images: What the program calls each image.
        image_index: Each row's index into `images`. After `on_rows`, it is a row of the data set.
        numbers: The four numbers of each box.
        columns: What they mean.
        in_pixels: They count pixels of the image. Else they are shares of its sides.
        frame: The image that they are for.
        namings: The ways in which programs that write this format name an image.
        numberings: The ways in which they number the classes.
        names: The name of each class id, where the program gives them.
        has_only_names: The ids were made up here.
        is_uncut: They are known to go down to the lowest score that counts.
    """

    path: str
    images: Sequence[int | str]
    image_index: Ints
    class_id: Ints
    numbers: Floats
    scores: Floats
    columns: Columns = "centre and size"
    in_pixels: bool = False
    frame: Frame = "shown"
    namings: tuple[Naming, ...] = ("path",)
    numberings: tuple[Numbering, ...] = ("from-0",)
    names: Mapping[int, str] | None = None
    has_only_names: bool = False
    is_uncut: bool = False

    def take(self, rows: Ints) -> Results:
        """Return some of the predictions."""
        return replace(
            self,
            image_index=self.image_index[rows],
            class_id=self.class_id[rows],
            numbers=self.numbers[rows],
            scores=self.scores[rows],
        )

    def on_rows(self, rows: Ints) -> Results:
        """Tie the predictions to a data set, given the row of each of `images`. Those of NO_ROW are left out."""
        tied = replace(self, image_index=rows[self.image_index])
        if NO_ROW in rows:
            return tied.take(np.flatnonzero(tied.image_index != NO_ROW))
        return tied

    def to_boxes(self, dataset: Dataset) -> BoxTable:
        """Return predictions that are tied to a data set as it holds its own boxes."""
        xywh, scores = self._boxes_and_scores()
        if self.in_pixels:
            sides = np.nan_to_num(np.tile(frame_sizes(dataset, self.frame), 2), nan=np.inf)
            xywh = xywh / sides[self.image_index]
        if self.frame == "stored" and dataset.images.headers is not None:
            xywh = turned(xywh, dataset.images.headers["orientation"][self.image_index])
        return BoxTable(self.image_index, self.class_id, xywh, line=np.zeros(len(xywh), np.int32), score=scores)

    def _boxes_and_scores(self) -> tuple[Floats, Floats]:
        match self.columns:
            case "top left corner and size":
                return from_top_left(self.numbers), self.scores
            case "corners":
                return from_corners(self.numbers), self.scores
            case "corners with y first":
                return from_corners(self.numbers[:, [1, 0, 3, 2]]), self.scores
            case "score first":
                return np.column_stack([self.numbers[:, 1:], self.scores]), self.numbers[:, 0]
        return self.numbers, self.scores


def frame_sizes(dataset: Dataset, frame: Frame) -> Floats:
    """Return the width and height of each image in a frame."""
    images = dataset.images
    sizes = images.sizes
    if frame == "stored" and images.headers is not None:
        sizes = sizes_in(images.headers, is_turned=False)
    elif frame == "stated" and images.stated_sizes is not None:
        sizes = images.stated_sizes
    return np.where(np.isnan(sizes), images.sizes, sizes)
