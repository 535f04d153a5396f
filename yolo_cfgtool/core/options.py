"""What callers may ask for, in groups that check themselves. Every default has its home here."""

import math
import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from . import codes, limits
from .errors import MissingDataError, OptionError
from .types import MetricName, Resize, Size, SizeArgument
from .wording import excerpt, option

Assign = Literal["stride", "area"]
Units = Literal["pixels", "cells"]
BoxFormat = Literal["cxcywh", "xyxy", "yolo"]
Layout = Literal["nchw", "nhwc", "ahwe"]
Method = Literal["best", "kmedians", "kmeans", "euclidean", "genetic", "sklearn", "sklearn-mini"]
DTYPES = ("float32", "float16", "float64", "int8", "uint8", "int16", "uint16", "int32")


@dataclass(frozen=True)
class LabelOptions:
    skip_difficult: bool = False
    skip_bad: bool = False
    image_size: Size | None = None
    images: str | None = None  # their folder, where they are not near the labels

    def __post_init__(self) -> None:
        if self.images is not None and not os.path.isdir(self.images):
            raise MissingDataError(f"This folder does not exist. Check {option('images')}.", self.images)


@dataclass(frozen=True)
class FitOptions:
    """What counts as a good fit. None takes what the trainer does."""

    resize: Resize | None = None
    image_size: Size | None = None
    metric: MetricName | None = None
    anchor_t: float = 4.0  # YOLOv5's own
    assign: Assign = "stride"
    min_size: float = 2.0  # pixels; AutoAnchor leaves out the same boxes
    decimals: int = 0
    tolerance: float = 0.02  # docs/method.md says why

    def __post_init__(self) -> None:
        choice("resize", self.resize or "stretch", get_args(Resize))
        choice("metric", self.metric or "iou", get_args(MetricName))
        number("anchor_t", self.anchor_t, 1, above=True)
        choice("assign", self.assign, get_args(Assign))
        number("min_size", self.min_size, 0)
        whole_number("decimals", self.decimals, 0, 6)
        number("tolerance", self.tolerance, 0)


@dataclass(frozen=True)
class SearchOptions:
    method: Method = "best"
    seed: int = 0
    generations: int = 1000
    tol: float = 0.005

    def __post_init__(self) -> None:
        choice("method", self.method, get_args(Method))
        whole_number("seed", self.seed, 0, 2**32 - 1)
        whole_number("generations", self.generations, 0, 10**9)
        number("tol", self.tol, 0)


@dataclass(frozen=True)
class UpdateOptions:
    force: bool = False
    num: int | None = None
    classes: int | None = None
    heads: Sequence[int] | None = None  # their strides

    def __post_init__(self) -> None:
        object.__setattr__(self, "heads", head_strides(self.heads))
        if self.num is not None:
            anchor_count(self.num)
        if self.classes is not None:
            whole_number("classes", self.classes, 1, limits.CLASSES)


@dataclass(frozen=True)
class DecodeOptions:
    """How tensors were dumped, and which image they are of."""

    image_size: Size | None = None
    resize: Resize | None = None
    activated: bool | None = None
    layout: Layout | None = None
    scale: float | Sequence[float] | None = None  # one, or one per head
    zero_point: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        choice("resize", self.resize or "stretch", get_args(Resize))
        choice("layout", self.layout or "nchw", get_args(Layout))
        if self.zero_point is not None and self.scale is None:
            raise OptionError(f"A zero point needs its scale. Pass {option('scale')} too.")

    def quantisation(self, heads: int) -> list[tuple[float, float] | None]:
        """Return each head's scale and zero point."""
        if self.scale is None:
            return [None] * heads
        scales = [number("scale", value, 0, above=True) for value in _per_head("scale", self.scale, heads)]
        zeros = _per_head("zero_point", 0 if self.zero_point is None else self.zero_point, heads)
        return [(scale, number("zero_point", zero, -(2**31))) for scale, zero in zip(scales, zeros, strict=True)]


@dataclass(frozen=True)
class Thresholds:
    threshold: float = 0.25
    nms: float = 0.45

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if number(name, value, 0) > 1:
                raise refused(name, value, "a number from 0 to 1")


def _per_head(name: str, value: object, heads: int) -> list[object]:
    values = np.ravel(np.array(value, object)).tolist()
    if len(values) not in (1, heads):
        raise refused(name, value, f"one number, or one for each of the {heads} heads")
    return list(values * (heads // len(values)))


def refused(name: str, value: object, wanted: str) -> OptionError:
    """Make the error for an option's value."""
    return OptionError(f"{option(name)} is {excerpt(value)}. Give {wanted}.")


def path_of(name: str, value: object) -> str:
    """Check that an option is a path, and return it as a string."""
    if not isinstance(value, str | os.PathLike):
        raise refused(name, value, "a path")
    return os.fsdecode(value)


def head_strides(value: object) -> tuple[int, ...] | None:
    """Check the option `heads`, and return its strides, finest first."""
    if value is None:
        return None
    strides = np.ravel(np.array(value, object)).tolist()
    are_whole = all(isinstance(stride, numbers.Real) and stride % 1 == 0 and not stride < 1 for stride in strides)
    if not (strides and are_whole and len(set(strides)) == len(strides)):
        raise refused("heads", value, "the stride of each head once, such as 8,16,32")
    return tuple(sorted(map(int, strides)))


def anchor_count(num: int) -> int:
    return whole_number("num", num, 1, limits.ANCHORS)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Check that an option is a whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise refused(name, value, f"a whole number from {low} to {high:,}")
    return int(value)


def number(name: str, value: object, low: float, *, above: bool = False) -> float:
    """Check that an option is a finite number of at least `low`, or above it."""
    real = float(value) if isinstance(value, numbers.Real) else math.nan
    if not math.isfinite(real) or real < low or (above and real == low):
        raise refused(name, value, f"a number above {low:g}" if above else f"a number of {low:g} or more")
    return real


def choice(name: str, value: str, choices: Sequence[str]) -> str:
    """Check that an option is one of some words."""
    if value not in choices:
        raise refused(name, value, f"one of {', '.join(choices)}")
    return value


def size_or_none(name: str, value: SizeArgument | None) -> Size | None:
    """Check that an option is one side, or a width and a height. Return both sides."""
    if value is None:
        return None
    try:
        width, height = (value, value) if isinstance(value, numbers.Real | str) else value  # type: ignore[misc]
    except (TypeError, ValueError):
        raise refused(name, value, "one number, or a width and a height") from None
    return whole_number(name, width, 1, limits.PIXELS), whole_number(name, height, 1, limits.PIXELS)


def ignored_codes(ignore: Iterable[str]) -> set[str]:
    """Check some codes to ignore. `lint` takes those of `audit` too, so that one list serves both."""
    if not isinstance(ignore, Iterable):
        raise refused("ignore", ignore, "a list of codes")
    known = sorted({kind.name for kind in codes.ALL if kind.section in ("lint", "audit")})
    return {choice("ignore", code, known) for code in ([ignore] if isinstance(ignore, str) else ignore)}
