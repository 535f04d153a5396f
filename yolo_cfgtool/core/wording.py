"""How messages spell places, counts, numbers and options."""

from contextvars import ContextVar

import numpy as np

from .types import Anchors, Size

SPELL_FLAGS = ContextVar("spell_flags", default=False)  # set by the command line


def option(name: str, value: object = None) -> str:
    """An option as this caller writes it: `--skip-bad`, or `skip_bad=True`."""
    if SPELL_FLAGS.get():
        word = "x".join(map(str, value)) if isinstance(value, tuple) else value
        return (
            "--" + "no-" * (value is False) + name.replace("_", "-") + f" {word}" * (not isinstance(value, bool | None))
        )
    return name if value is None else f"{name}={value!r}"


def place(path: str, line: int | None = None) -> str:
    return f"{path}:{line}" if line else path


def excerpt(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{ending}"


def format_size(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def format_number(value: float, decimals: int = 9) -> str:
    """Plain decimals with no exponent and no trailing zeros: the one form that every trainer reads alike."""
    return np.format_float_positional(round(float(value), decimals), trim="-")


def format_pairs(anchors: Anchors, decimals: int = 6) -> str:
    return ", ".join(f"{format_number(w, decimals)},{format_number(h, decimals)}" for w, h in anchors)
