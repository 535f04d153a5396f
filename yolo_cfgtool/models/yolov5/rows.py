"""The `anchors` entry of a model yaml, as the trainer understands it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from ...core import codes, limits
from ...core.head_order import mean_area
from ...core.safe_yaml import line_of
from ...core.types import Anchors, Pair
from ...core.wording import counted, excerpt
from ...trainers.yolov5 import YoloV5
from ..source import Source
from .model_file import Entry

_REFIT = "`yolo-cfgtool update` writes correct rows."


class Rows(NamedTuple):
    per_head: int
    pairs: list[list[Pair]]  # empty unless there is a sound row for each head
    fault: str | None = None


def read_rows(entry: Entry, heads: int, source: Source) -> Rows:
    value, usual = entry.value, 3
    if type(value) is int and value > 0:
        return Rows(value, [], f"`anchors: {value}` is a count, which gives no sizes.")
    if value is None or value == []:
        return Rows(usual, [], source.report(codes.ANCHOR_COUNT, entry.line, "`anchors` is empty.", _REFIT))
    numbers = list(_leaves(entry.node, value))
    for node, number in numbers:
        if not isinstance(value, list) or type(number) not in (int, float) or not abs(number) <= limits.PIXELS**2:
            what, hint = f"{excerpt(number)} in `anchors` is not a size.", "Write a row of plain numbers for each head."
            return Rows(usual, [], source.refuse(codes.ANCHOR_VALUE, line_of(node), what, hint))
    source.limit_anchors(len(numbers) // 2, entry.line)

    if not all(isinstance(row, list) and not any(isinstance(item, list) for item in row) for row in value):
        what = "`anchors` needs one flat row of numbers for each head."
        return Rows(max(len(numbers) // (2 * heads), 1), [], source.report(codes.ROW_LENGTH, entry.line, what, _REFIT))
    source.limit_anchors(len(value), entry.line)
    lengths = [len(row) for row in value]
    common = max(lengths, key=lengths.count)
    per_head = (common + 1) // 2 or usual
    for length, node in zip(lengths, entry.node.value, strict=True):
        if length != 2 * per_head:
            what, hint = (
                f"A row of anchors has {counted(length, 'value')}, not {2 * per_head}.",
                "Give each head the same number of pairs.",
            )
            return Rows(per_head, [], source.report(codes.ROW_LENGTH, line_of(node), what, hint))
    if len(value) != heads:
        what = f"`anchors` has {counted(len(value), 'row')} for {counted(heads, 'head')}."
        return Rows(per_head, [], source.report(codes.ANCHOR_COUNT, entry.line, what, _REFIT))
    faults = [
        source.report(codes.ANCHOR_VALUE, line_of(node), f"An anchor has a side of {number:g}.", _REFIT)
        for node, number in numbers
        if number <= 0
    ]
    return Rows(per_head, [list(zip(row[::2], row[1::2], strict=True)) for row in value], next(iter(faults), None))


def _leaves(node: yaml.Node, value: Any) -> Iterator[tuple[yaml.Node, Any]]:
    if isinstance(value, list):
        for child, item in zip(node.value, value, strict=True):
            yield from _leaves(child, item)
    else:
        yield node, value


def builder_reverses(rows: Sequence[Anchors], strides: Sequence[float | None], trainer: YoloV5) -> bool:
    """Tell whether the trainer reverses the rows, because their sizes run against the strides. It never sorts them."""
    if not (len(rows) and strides[0] and strides[-1]):
        return False
    first, last = (rows[0][:1], rows[-1][-1:]) if trainer.orders_by_one_anchor else (rows[0], rows[-1])
    return (mean_area(last) - mean_area(first)) * (strides[-1] - strides[0]) < 0
