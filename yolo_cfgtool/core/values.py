"""What an option can hold. A kind reads a value from a flag's text, and checks one that a program gives."""

import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from . import limits
from .errors import OptionError
from .types import Size
from .wording import excerpt, option

T = TypeVar("T")


class ValueKind(NamedTuple):
    """One kind of value. A kind without `parse` is a switch."""

    check: Callable[[str, Any], Any]  # takes the option's name too, and returns the value in its one form
    parse: Callable[[str], Any] | None = None
    metavar: str | None = None
    choices: Sequence[str] | None = None
    repeats: bool = False
    is_path: bool = False  # in a project file, it is relative to that file


class Option(Generic[T]):
    """One option, which is a keyword in Python, a flag, and a key of the project file."""

    def __init__(self, default: T, kind: ValueKind, help_text: str = "") -> None:
        self.default = default
        self.kind = kind
        self.help_text = help_text
        self.name = ""

    def __set_name__(self, group: type, name: str) -> None:
        self.name = name

    def __get__(self, group: object, owner: type) -> T:
        return self.default


Self = TypeVar("Self", bound="Options")


class Options:
    """A frozen group of options, which checks itself."""

    def __init__(self, /, **given: Any) -> None:
        fields = self.fields()
        for name in given.keys() - fields.keys():
            raise TypeError(f"{type(self).__name__} has no option {name!r}.")
        for name, field in fields.items():
            value = given.get(name, field.default)
            if value is not field.default:
                value = field.kind.check(name, value)
            vars(self)[name] = value

    @classmethod
    def fields(cls) -> dict[str, Option[Any]]:
        """Return the group's options by name."""
        return {name: field for name, field in vars(cls).items() if isinstance(field, Option)}

    def but(self: Self, **changes: Any) -> Self:
        """Return the group with some other values."""
        return type(self)(**vars(self) | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(name)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(repr(vars(self)))


def refused(name: str, value: object, wanted: str) -> OptionError:
    """Make the error for an option's value."""
    return OptionError(f"{option(name)} is {excerpt(value)}. Give {wanted}.")


def path_of(name: str, value: object) -> str:
    """Check that an option is a path, and return it as a string."""
    if not isinstance(value, str | os.PathLike):
        raise refused(name, value, "a path")
    return os.fsdecode(value)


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


def size_of(name: str, value: Any) -> Size:
    """Check that an option is one side, or a width and a height. Return both sides."""
    try:
        width, height = (value, value) if isinstance(value, numbers.Real | str) else value
    except (TypeError, ValueError):
        raise refused(name, value, "one number, or a width and a height") from None
    return whole_number(name, width, 1, limits.PIXELS), whole_number(name, height, 1, limits.PIXELS)


def items_of(value: object) -> list[Any]:
    """Take one value or several."""
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


def parse_size(text: str) -> Size:
    """Read 416 or 640x480."""
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX\u00d7]\s*(\d{1,9}))?\s*", text)
    if not match:
        raise OptionError(f"{text!r} is not a size. Write it as 416 or 640x480.")
    return int(match[1]), int(match[2] or match[1])


class AutoSize(NamedTuple):
    """The wish that the tool chooses the input's shape."""

    side: int | None  # of a square with as many pixels as are allowed. None allows those of the config


def auto_size(value: object) -> AutoSize | None:
    """Read auto or auto:608. Return None for any other size."""
    if not (isinstance(value, str) and value.strip().lower().startswith("auto")):
        return None
    match = re.fullmatch(r"auto(?::(\d{1,9}))?", value.strip().lower())
    if not match or not 0 < int(match[1] or 1) <= limits.AUTO_SIDE:
        raise refused("size", value, f"auto, or auto:608 for as many pixels as 608x608, up to {limits.AUTO_SIDE}")
    return AutoSize(int(match[1]) if match[1] else None)


def parse_numbers(text: str) -> tuple[float, ...]:
    """Read 8,16,32."""
    try:
        return tuple(map(float, text.strip("[]() ").replace(",", " ").split()))
    except ValueError:
        raise OptionError(f"{text!r} is not a list of numbers. Write it as 8,16,32.") from None


def real(low: float, high: float = math.inf, *, above: bool = False, metavar: str = "X") -> ValueKind:
    """Make the kind of a number in a range. With `above`, the ends are outside it."""

    def check(name: str, value: object) -> float:
        checked = number(name, value, low, above=above)
        if checked > high or (above and checked == high):
            wanted = f"between {low:g} and {high:g}" if above else f"from {low:g} to {high:g}"
            raise refused(name, value, f"a number {wanted}")
        return checked

    return ValueKind(check, float, metavar)


def whole(low: int, high: int, metavar: str = "N") -> ValueKind:
    """Make the kind of a whole number in a range."""
    return ValueKind(lambda name, value: whole_number(name, value, low, high), int, metavar)


def one_of(choices: Sequence[str], metavar: str | None = None) -> ValueKind:
    """Make the kind of one word of several."""
    return ValueKind(lambda name, value: choice(name, value, choices), str, metavar, choices)


def path(metavar: str = "FILE") -> ValueKind:
    """Make the kind of a path."""
    return ValueKind(path_of, str, metavar, is_path=True)


SWITCH = ValueKind(lambda name, value: bool(value))
SIZE = ValueKind(size_of, parse_size, "WxH")
