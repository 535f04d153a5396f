"""The pieces that several reports share."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..core.model import Fit, Head
from ..core.types import MetricName
from ..core.wording import counted, format_number, format_pairs, format_size, option
from ..models.model import Config

if TYPE_CHECKING:
    from ..commands.scaling import Boxes


METRIC_NAMES: dict[MetricName, str] = {"iou": "IoU", "fitness": "fitness"}


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lay rows out in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def anchors_of(head: Head) -> str:
    """Write a head's anchors in pixels, and also in grid cells if its file counts in those."""
    if head.in_cells and head.listed:
        masked = [head.listed[index] for index in head.mask if 0 <= index < len(head.listed)]
        cells = f"{format_pairs(masked)} in grid cells"
        return f"{format_pairs(head.anchors, 1)} ({cells})" if head.anchors else cells
    return format_pairs(head.anchors, 6 if head.layer is not None else 3) if head.anchors else "none"


def stride_of(head: Head) -> str:
    """Write a head's stride, as one number unless its sides differ."""
    return "x".join(dict.fromkeys(format_number(side, 2) for side in head.stride)) if head.stride else "unknown"


def scores(fit: Fit) -> list[str]:
    """Write a fit's IoU, fitness and recall."""
    return [f"{fit.iou:.4f}", f"{fit.fitness:.4f}", f"{fit.recall:.4f}"]


def size_of(config: Config) -> str:
    """Write a config's input size, and say if it is only assumed."""
    return format_size(config.size) + (" (assumed)" if config.is_size_assumed else "")


def assumptions(config: Config, resize: str) -> str:
    """Say what a result holds for, and how to change what the user did not choose."""
    size = format_size(config.size)
    if config.trainer_record.trains_on_squares:
        size += f" (`--img {max(config.size)}`)"
    line = f"Assuming trainer {config.trainer}, input {size}, resize {resize}."
    if config.options.trainer and config.options.size:
        return line
    return f"{line} Use {option('trainer')} and {option('size')} if not."


def boxes_used(boxes: Boxes) -> str:
    """Say how many boxes were used, and how many were left out."""
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in boxes.skipped.items() if count)
    return f"{counted(len(boxes.sizes), 'box')} in {counted(boxes.images, 'image')}" + (
        left_out and f"; left out: {left_out}"
    )


def flag_words(flags: Mapping[str, object]) -> Iterator[str]:
    """Spell options as flags. A list becomes a repeated flag that takes a path."""
    for name, value in flags.items():
        for item in map(as_operand, value) if isinstance(value, list) else [value]:
            if item is not False and item is not None:
                yield "--" + name.replace("_", "-")
            if isinstance(item, tuple):
                yield ("x" if name.endswith("size") else ",").join(map(format_number, item))
            elif not isinstance(item, bool | None):
                yield str(item)


def as_operand(path: str) -> str:
    """Spell a path so that it cannot be taken for a flag."""
    return os.path.join(".", path) if path.startswith("-") else path


def in_words(aspects: Sequence[str]) -> str:
    """List the aspects of a comparison."""
    *others, last = ("the weights' length" if aspect == "weights" else aspect for aspect in aspects)
    return f"{', '.join(others)} and {last}" if others else last
