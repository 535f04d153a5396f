"""How messages spell places, counts, numbers and options."""

import json
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Literal

import numpy as np

from .shell import command_line
from .types import Anchors, Size

# How the caller gives options. In a hook, only the keys of the project file reach the tool.
SPELLING: ContextVar[Literal["keywords", "flags", "flags and keys", "keys"]] = ContextVar(
    "spelling", default="keywords"
)


def option(name: str, value: object = None) -> str:
    """Spell an option as this caller writes it: `--skip-bad` on the command line, and `skip_bad=True` in Python."""
    spelling = SPELLING.get()
    flag = name.replace("_", "-")
    if spelling == "keywords":
        return name if value is None else f"{name}={value!r}"
    key = f"`{flag}`" if value is None else f"`{flag} = {json.dumps(value, ensure_ascii=False)}`"
    if spelling == "keys":
        return f"{key} in yolo-cfgtool.toml"
    return _as_flag(flag, value) + (f" (or {key} in yolo-cfgtool.toml)" if spelling == "flags and keys" else "")


def _as_flag(flag: str, value: object) -> str:
    if isinstance(value, bool | None):
        return f"--no-{flag}" if value is False else f"--{flag}"
    if isinstance(value, dict):
        words = [f"{old}={new}" for old, new in value.items()]
    elif isinstance(value, tuple):
        words = ["x".join(map(str, value))]
    else:
        words = list(map(str, value)) if isinstance(value, list) else [str(value)]
    return " ".join(f"--{flag} {command_line([word])}" for word in words)


def uses_project_file() -> bool:
    """Tell whether this run takes its options from the project file."""
    return "keys" in SPELLING.get()


def shortened(items: Sequence[str], width: int = 100) -> str:
    """List as many items as fit a width, and count the rest."""
    shown: list[str] = []
    length = 0
    for item in items:
        length += len(item) + 2
        if shown and length > width:
            return f"{', '.join(shown)} and {len(items) - len(shown):,} more"
        shown.append(item)
    return ", ".join(shown)


def place(path: str, line: int | None = None) -> str:
    """Write a path with its line, if there is one."""
    return f"{path}:{line}" if line else path


def excerpt(value: object) -> str:
    """Quote a user's value, and shorten it for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 box" and "2 boxes"."""
    ending = "" if count == 1 else "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{ending}"


def format_size(size: Size) -> str:
    """Write a size as WxH."""
    return f"{size[0]}x{size[1]}"


def format_number(value: float, decimals: int = 9) -> str:
    """Write plain decimals, with no exponent and no trailing zeros. Every trainer reads that form alike."""
    return np.format_float_positional(round(float(value), decimals), trim="-")


def format_pairs(anchors: Anchors, decimals: int = 6) -> str:
    """Write anchors as a cfg lists them."""
    return ", ".join(f"{format_number(w, decimals)},{format_number(h, decimals)}" for w, h in anchors)


def quoted(path: str) -> str:
    """Put a path in quotes, whole, so that a message shows its blanks and a terminal does not wrap it."""
    return f"'{path}'"


def sentence(text: str) -> str:
    """Start a clause with a capital, and end it with a full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
