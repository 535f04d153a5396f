"""The words that every part shares. Anchors are input pixels everywhere but in `Head.listed`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .head_kinds import Decoding
from .types import Anchors, Floats, MetricName, Pair, Record, Size

_NO_DECODING = Decoding(refusal="a deployment file leaves the formula to its runtime")


@dataclass(frozen=True)
class Head:
    """One detection head. What its file does not specify is None.

    Attributes:
        layer: The index of its layer.
        kind: The name of that layer, such as "yolo" or "Detect".
        line: Where it stands in the file.
        grid: Its number of cells across and down.
        stride: The input pixels per cell, across and down.
        classes: The number of classes.
        mask: The indices of its anchors in the file's list.
    """

    layer: int | None = None
    kind: str = ""
    line: int | None = None
    grid: Size | None = None
    stride: Pair | None = None
    classes: int | None = None
    mask: tuple[int, ...] = ()
    listed: tuple[Pair, ...] = ()  # the whole anchor list, in the file's own unit
    decoding: Decoding = _NO_DECODING
    fault: str | None = None  # why the trainer cannot use the anchors as they are written
    in_cells: bool = False  # the unit of `listed`; else pixels
    iou_thresh: float = 1.0  # above it, darknet also trains a box on anchors that are not its best
    values_per_cell: int | None = None  # of a raw output, which does not tell slots from classes
    key_lines: Mapping[str, int] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        return f"Head(kind={self.kind!r}, stride={self.stride}, classes={self.classes}, anchors={self.anchors})"

    def line_of(self, key: str) -> int | None:
        return self.key_lines.get(key, self.line)

    @property
    def class_count(self) -> int:
        return self.classes or 0

    @property
    def unit(self) -> Pair | None:
        """Input pixels per unit of `listed`."""
        return self.stride if self.in_cells else (1.0, 1.0)

    @property
    def anchors(self) -> tuple[Pair, ...] | None:
        """This head's own anchors in slot order, in input pixels; None if the file does not give them."""
        unit = self.unit
        if unit is None or not self.mask or not all(0 <= index < len(self.listed) for index in self.mask):
            return None
        return tuple((self.listed[index][0] * unit[0], self.listed[index][1] * unit[1]) for index in self.mask)

    def to_dict(self) -> Record:
        """Return the head's JSON record."""
        return {
            "layer": self.layer,
            "kind": self.kind,
            "grid": self.grid,
            "stride": _pairs([self.stride])[0] if self.stride else None,
            "classes": self.classes,
            "mask": self.mask,
            "anchors": _pairs(self.anchors) if self.anchors else None,
        }


@dataclass(frozen=True, eq=False)
class Fit:
    """Anchors, and how well they match the boxes.

    Attributes:
        anchors: Their widths and heights in input pixels, as a (K, 2) array.
        iou: The mean IoU of each box with its best anchor, by size alone.
        fitness: YOLOv5's score for the same.
        recall: The share of the boxes that some anchor matches, by YOLOv5's rule.
    """

    anchors: Floats
    iou: float
    fitness: float
    recall: float

    def score(self, metric: MetricName) -> float:
        """Return `iou` or `fitness`, by its name."""
        return {"iou": self.iou, "fitness": self.fitness}[metric]

    def to_dict(self) -> Record:
        """Return the fit's JSON record."""
        scores = {"iou": self.iou, "fitness": self.fitness, "recall": self.recall}
        return {"anchors": _pairs(self.anchors), **{name: round(value, 6) for name, value in scores.items()}}


def _pairs(anchors: Anchors) -> list[list[float]]:
    """Round away the noise of floats, and write whole numbers without a point."""
    rounded = [[round(float(side), 9) for side in anchor] for anchor in anchors]
    return [[int(side) if side.is_integer() else side for side in anchor] for anchor in rounded]
