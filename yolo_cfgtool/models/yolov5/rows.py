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
from .model_file import ModelValue

_USUAL_SLOTS = 3
_REFIT = "`yolo-cfgtool update` writes correct rows."


class Rows(NamedTuple):
    """A yaml's anchors, or why they cannot be used."""

    per_head: int
    pairs: list[list[Pair]]  # empty unless there is a sound row for each head
    fault: str | None = None


def read_rows(entry: ModelValue, heads: int, source: Source) -> Rows:
    """Read `anchors` as a row for each head. What is wrong with them is noted in `source`."""
    value = entry.value
    if type(value) is int and value > 0:
        return Rows(value, [], f"`anchors: {value}` is a count, which gives no sizes.")
    if value is None or value == []:
        return Rows(_USUAL_SLOTS, [], source.report(codes.ANCHOR_COUNT, entry.line, "`anchors` is empty.", _REFIT))
    numbers = list(_leaves(entry.node, value))
    for node, number in numbers:
        if not isinstance(value, list) or type(number) not in (int, float) or not abs(number) <= limits.PIXELS**2:
            what = f"{excerpt(number)} in `anchors` is not a size."
            hint = "Write a row of plain numbers for each head."
            return Rows(_USUAL_SLOTS, [], source.refuse(codes.ANCHOR_VALUE, line_of(node), what, hint))
    source.limit_anchors(len(numbers) // 2, entry.line)
    if not all(map(_is_flat_row, value)):
        what = "`anchors` needs one flat row of numbers for each head."
        return Rows(max(len(numbers) // (2 * heads), 1), [], source.report(codes.ROW_LENGTH, entry.line, what, _REFIT))
    return _as_pairs(entry, heads, source)


def _is_flat_row(row: object) -> bool:
    return isinstance(row, list) and not any(isinstance(item, list) for item in row)


def _as_pairs(entry: ModelValue, heads: int, source: Source) -> Rows:
    rows = entry.value
    source.limit_anchors(len(rows), entry.line)
    lengths = [len(row) for row in rows]
    per_head = (max(lengths, key=lengths.count) + 1) // 2 or _USUAL_SLOTS
    for length, node in zip(lengths, entry.node.value, strict=True):
        if length != 2 * per_head:
            what = f"A row of anchors has {counted(length, 'value')}, not {2 * per_head}."
            hint = "Give each head the same number of pairs."
            return Rows(per_head, [], source.report(codes.ROW_LENGTH, line_of(node), what, hint))
    if len(rows) != heads:
        what = f"`anchors` has {counted(len(rows), 'row')} for {counted(heads, 'head')}."
        return Rows(per_head, [], source.report(codes.ANCHOR_COUNT, entry.line, what, _REFIT))
    faults = [
        source.report(codes.ANCHOR_VALUE, line_of(node), f"An anchor has a side of {number:g}.", _REFIT)
        for node, number in _leaves(entry.node, rows)
        if number <= 0
    ]
    return Rows(per_head, [list(zip(row[::2], row[1::2], strict=True)) for row in rows], next(iter(faults), None))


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
