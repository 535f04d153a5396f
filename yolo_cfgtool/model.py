"""The words that every part shares. Anchors are input pixels everywhere but in `Head.listed`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Size = tuple[int, int]
Pair = tuple[float, float]


class Notice(NamedTuple):
    """A warning: the job was done, but the user should know this."""

    code: str
    message: str


class Problem(NamedTuple):
    """Something wrong in a config, with its fix."""

    line: int
    severity: str
    code: str
    message: str


class Decoding(NamedTuple):
    """How a head's tensor is laid out, and which formulas turn it into boxes."""

    variant: str  # region, yolo, new_coords, gaussian or yolov5
    scale_x_y: float = 1.0
    softmax: bool = False
    centre_shift: float = 0.0  # from the point that x and y give to the box's centre, in box sizes
    box_entries: int = 4  # before objectness
    extra_entries: int = 0  # after the classes
    refusal: str | None = None  # why the formulas above do not describe this head

    def entries(self, classes: int) -> int:
        return self.box_entries + 1 + classes + self.extra_entries


@dataclass(frozen=True)
class Head:
    """One detection head. `grid` and `stride` are None where the network cannot be traced."""

    layer: int
    kind: str
    line: int
    grid: Size | None
    stride: Pair | None
    classes: int
    mask: tuple[int, ...]
    listed: tuple[Pair, ...]  # the whole anchor list, in the file's own unit
    decoding: Decoding
    fault: str | None = None  # why the trainer cannot use the anchors as they are written

    @property
    def unit(self) -> Pair | None:
        """Input pixels per unit of `listed`."""
        return self.stride if self.kind == "region" else (1.0, 1.0)

    @property
    def anchors(self) -> tuple[Pair, ...] | None:
        """This head's own anchors in slot order, in input pixels; None if the file does not give them."""
        unit = self.unit
        if unit is None or not self.mask or not all(0 <= index < len(self.listed) for index in self.mask):
            return None
        return tuple((self.listed[index][0] * unit[0], self.listed[index][1] * unit[1]) for index in self.mask)


@dataclass(frozen=True)
class Config:
    """A model config as read: its heads in file order, traced at the input `size`."""

    path: str
    format: str  # cfg or yaml
    size: Size
    resize: str  # what its trainer does by default
    heads: tuple[Head, ...]
    text: str = field(repr=False)
    problems: tuple[Problem, ...] = field(default=(), repr=False)
    warnings: tuple[Notice, ...] = field(default=(), repr=False)

    @property
    def metric(self) -> str:
        """The score that its trainer matches boxes to anchors by."""
        return "fitness" if self.format == "yaml" else "iou"


@dataclass(frozen=True, eq=False)
class Fit:
    """Anchors, as a (K, 2) array, and how well they match the boxes."""

    anchors: Floats
    iou: float
    fitness: float
    recall: float

    def score(self, metric: str) -> float:
        return self.iou if metric == "iou" else self.fitness


def format_size(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def format_number(value: float, decimals: int = 9) -> str:
    """Plain decimals with no exponent and no trailing zeros: the one form that every trainer reads alike."""
    return np.format_float_positional(round(float(value), decimals), trim="-")
