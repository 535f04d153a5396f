"""Checks on the values that callers pass. Messages name the flag, which is also the keyword."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Sequence

from . import limits
from .errors import OptionError, excerpt
from .model import Size

PathArgument = str | os.PathLike[str]
SizeArgument = int | Sequence[int]

RESIZES = ("stretch", "letterbox")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise OptionError(f"{name} is {excerpt(value)}; give a whole number from {low} to {high:,}")
    return int(value)


def number(name: str, value: object, low: float, *, above: bool = False) -> float:
    real = float(value) if isinstance(value, numbers.Real) else math.nan
    if not math.isfinite(real) or real < low or (above and real == low):
        wanted = f"above {low:g}" if above else f"of {low:g} or more"
        raise OptionError(f"{name} is {excerpt(value)}; give a number {wanted}")
    return real


def choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise OptionError(f"{name} is {excerpt(value)}; give one of {', '.join(choices)}")
    return value


def size_or_none(name: str, value: SizeArgument | None) -> Size | None:
    if value is None:
        return None
    try:
        width, height = (value, value) if isinstance(value, numbers.Real | str) else value  # type: ignore[misc]
    except (TypeError, ValueError):
        raise OptionError(f"{name} is {excerpt(value)}; give one number, or a width and a height") from None
    return whole_number(name, width, 1, limits.PIXELS), whole_number(name, height, 1, limits.PIXELS)
