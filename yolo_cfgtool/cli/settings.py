"""The type of every long flag. The command line and the project file both read their values through this table."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args

from ..core.options import DTYPES, Assign, BoxFormat, Layout, Method, Units
from ..core.types import MetricName, Resize, Size
from ..trainers import TRAINERS


class Setting(NamedTuple):
    """What a flag takes. One without `parse` is a switch."""

    parse: Callable[[str], Any] | None = None
    metavar: str | None = None
    choices: Sequence[str] | None = None
    repeats: bool = False
    is_path: bool = False  # in a project file, it is relative to that file
    dest: str | None = None  # where its name cannot be one in Python


def parse_size(text: str) -> Size:
    """Read 416 or 640x480."""
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX\u00d7]\s*(\d{1,9}))?\s*", text)
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a size. Write it as 416 or 640x480.")
    return int(match[1]), int(match[2] or match[1])


def parse_numbers(text: str) -> tuple[float, ...]:
    """Read 8,16,32."""
    try:
        return tuple(map(float, text.strip("[]() ").replace(",", " ").split()))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of numbers. Write it as 8,16,32.") from None


def _one_of(choices: Sequence[str], metavar: str | None = None) -> Setting:
    return Setting(str, metavar, choices)


_SWITCH = Setting()
_FILE = Setting(str, "FILE", is_path=True)
_SOURCES = Setting(str, "SOURCE", repeats=True, is_path=True)

SETTINGS = {
    "activated": _SWITCH,
    "against": _FILE,
    "allow-missing-data": _SWITCH,
    "anchor-t": Setting(float, "T"),
    "assign": _one_of(get_args(Assign)),
    "box-format": _one_of(get_args(BoxFormat)),
    "classes": Setting(int, "N"),
    "decimals": Setting(int, "N"),
    "decode-images": _SWITCH,
    "diff": _SWITCH,
    "drop": Setting(str, "NAME", repeats=True),
    "dtype": _one_of(DTYPES, "TYPE"),
    "force": _SWITCH,
    "format": _one_of(("table", "json", "c")),
    "from": Setting(str, "REFERENCE", is_path=True, dest="reference"),
    "generations": Setting(int, "N"),
    "group-by": Setting(str, "REGEX"),
    "heads": Setting(parse_numbers, "S,S,S"),
    "ignore": Setting(str, "CODE", repeats=True),
    "image-size": Setting(parse_size, "WxH"),
    "images": Setting(str, "FOLDER", is_path=True),
    "json": _SWITCH,
    "labels": _SOURCES,
    "layout": _one_of(get_args(Layout)),
    "method": _one_of(get_args(Method), "NAME"),
    "metric": _one_of(get_args(MetricName)),
    "min-size": Setting(float, "PX"),
    "nms": Setting(float, "X"),
    "num": Setting(int, "K"),
    "output-format": _one_of(("text", "github")),
    "plot": _FILE,
    "quiet": _SWITCH,
    "rename": Setting(str, "OLD=NEW", repeats=True),
    "report": _FILE,
    "require-nms": _SWITCH,
    "resize": _one_of(get_args(Resize)),
    "scale": Setting(parse_numbers, "X"),
    "seed": Setting(int, "N"),
    "size": Setting(parse_size, "N|WxH"),
    "skip-bad": _SWITCH,
    "skip-difficult": _SWITCH,
    "strict": _SWITCH,
    "stride": Setting(float, "S"),
    "strides": Setting(parse_numbers, "S,S,S"),
    "threshold": Setting(float, "X"),
    "tol": Setting(float, "PX"),
    "tolerance": Setting(float, "X"),
    "trainer": _one_of(list(TRAINERS), "NAME"),
    "units": _one_of(get_args(Units)),
    "val": _SOURCES,
    "val-share": Setting(float, "X"),
    "zero-point": Setting(parse_numbers, "N"),
}


def dest_of(name: str) -> str:
    """Return the attribute that holds a flag's value."""
    return SETTINGS[name].dest or name.replace("-", "_")
