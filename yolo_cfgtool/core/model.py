"""The words that every part shares. Anchors are input pixels everywhere but in `Head.listed`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .head_kinds import Decoding
from .types import Floats, MetricName, Pair, Size


@dataclass(frozen=True)
class Head:
    """One detection head. What its file does not tell is None."""

    layer: int | None
    kind: str
    line: int | None
    grid: Size | None
    stride: Pair | None
    classes: int | None
    mask: tuple[int, ...]
    listed: tuple[Pair, ...]  # the whole anchor list, in the file's own unit
    decoding: Decoding
    fault: str | None = None  # why the trainer cannot use the anchors as they are written
    in_cells: bool = False  # the unit of `listed`; else pixels
    iou_thresh: float = 1.0  # above it, darknet also trains a box on anchors that are not its best
    key_lines: Mapping[str, int] = field(default_factory=dict, compare=False, repr=False)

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


@dataclass(frozen=True, eq=False)
class Fit:
    """Anchors, as a (K, 2) array, and how well they match the boxes."""

    anchors: Floats
    iou: float
    fitness: float
    recall: float

    def score(self, metric: MetricName) -> float:
        return {"iou": self.iou, "fitness": self.fitness}[metric]
