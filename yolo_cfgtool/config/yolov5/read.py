"""Model yaml text as a Config."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from ... import limits
from ...errors import counted, excerpt
from ...head_rules import Anchors, mean_area
from ...model import Config, Decoding, Head, Notice, Pair, Size, format_size
from ...safe_yaml import line_of
from ..findings import AnchorFreeError, Findings
from .model_file import Entry, Layer, ModelFile
from .strides import head_strides

DEFAULT_SIZE = (640, 640)

_V7_HEADS = ("IDetect", "IAuxDetect", "IBin", "IKeypoint")
_KNOWN_HEADS = ("Detect", "Segment", *_V7_HEADS)
_REFIT = "`yolo-cfgtool update` writes sound rows"


class _Rows(NamedTuple):
    per_head: int
    pairs: list[list[Pair]]  # empty unless there is a sound row for each head
    fault: str | None = None


def read(text: str, size: Size | None, findings: Findings) -> Config:
    model = ModelFile(text, findings.path)
    entry, layer = model.anchors, model.head
    if entry is None or (type(entry.value) is int and entry.value == 1):
        what = "`anchors: 1` marks an anchor-free model" if entry else "has no `anchors`, so it is anchor-free"
        raise AnchorFreeError(f"{what}; there is nothing to fit", findings.path, entry.line if entry else None)
    _check_duplicate_keys(model, findings)

    strides = _strides(model, entry, findings)
    size, warnings = _input_size(size or DEFAULT_SIZE, strides)
    rows = _read_rows(entry, len(strides), findings)
    findings.limit_anchors(rows.per_head * len(strides), entry.line)
    order = list(range(len(strides)))
    if builder_reverses(rows.pairs, strides, layer.module):
        order.reverse()
    classes = _read_classes(model, findings)
    heads = tuple(
        Head(
            layer=len(model.layers) - 1,
            kind=layer.module,
            line=line_of(entry.node.value[row]) if rows.pairs else entry.line,
            grid=(math.ceil(size[0] / stride), math.ceil(size[1] / stride)) if stride else None,
            stride=(stride, stride) if stride else None,
            classes=classes,
            mask=tuple(range(row * rows.per_head, (row + 1) * rows.per_head)),
            listed=tuple(pair for pairs in rows.pairs for pair in pairs),
            decoding=_decoding(layer),
            fault=rows.fault and rows.fault.partition("; ")[0],
        )
        for row, stride in zip(order, strides, strict=True)
    )
    return Config(findings.path, "yaml", size, "letterbox", heads, text, tuple(findings.problems), warnings)


def _strides(model: ModelFile, anchors: Entry, findings: Findings) -> list[float | None]:
    """One per head."""
    strides, module = head_strides(model.layers, model.data.get("depth_multiple"), findings), model.head.module
    if module == "IAuxDetect":
        return strides[: max(len(strides) // 2, 1)]  # the second half only helps in training
    if module not in _KNOWN_HEADS:
        message = f"{excerpt(module)} is no head of YOLOv5 or YOLOv7; check its spelling unless it is a fork's own"
        findings.warn(line_of(model.head.node), "unknown-layer", message)
        rows = anchors.value if isinstance(anchors.value, list) else []
        if rows and isinstance(rows[0], list) and len(rows) != len(strides):
            return [None] * len(rows)
    return strides


def _input_size(asked: Size, strides: Sequence[float | None]) -> tuple[Size, tuple[Notice, ...]]:
    step = math.ceil(max(stride or 1 for stride in strides))
    size = math.ceil(asked[0] / step) * step, math.ceil(asked[1] / step) * step
    if size == asked:
        return size, ()
    what = f"YOLOv5 rounds {format_size(asked)} up to a multiple of stride {step}, so {format_size(size)} is used"
    return size, (Notice("size", f"{what}; pass that as --size"),)


def _read_classes(model: ModelFile, findings: Findings) -> int:
    classes = model.classes[0].value if model.classes else None
    if type(classes) is int and 0 <= classes <= limits.CLASSES:
        return classes
    line, found = (model.classes[0].line, excerpt(classes)) if model.classes else (1, "missing")
    findings.refuse(line, "syntax", f"`nc` is {found}; write the number of classes, without quotes")
    return 0


def _read_rows(entry: Entry, heads: int, findings: Findings) -> _Rows:
    value, usual = entry.value, 3
    if type(value) is int and value > 1:
        return _Rows(value, [], f"`anchors: {value}` is a count, which gives no sizes")
    if value is None or value == []:
        return _Rows(usual, [], findings.error(entry.line, "anchor-count", f"`anchors` is empty; {_REFIT}"))
    numbers = list(_leaves(entry.node, value))
    for node, number in numbers:
        if not isinstance(value, list) or type(number) not in (int, float) or not abs(number) <= limits.PIXELS**2:
            message = f"{excerpt(number)} in `anchors` is not a size; write a row of plain numbers for each head"
            return _Rows(usual, [], findings.refuse(line_of(node), "anchor-value", message))
    findings.limit_anchors(len(numbers) // 2, entry.line)

    if not all(isinstance(row, list) and not any(isinstance(item, list) for item in row) for row in value):
        message = f"`anchors` needs one flat row of numbers for each head; {_REFIT}"
        return _Rows(max(len(numbers) // (2 * heads), 1), [], findings.error(entry.line, "row-length", message))
    findings.limit_anchors(len(value), entry.line)
    lengths = [len(row) for row in value]
    common = max(lengths, key=lengths.count)
    per_head = (common + 1) // 2 or usual
    for length, node in zip(lengths, entry.node.value, strict=True):
        if length != 2 * per_head:
            message = (
                f"a row of anchors has {counted(length, 'value')}, not {2 * per_head}; give each head as many pairs"
            )
            return _Rows(per_head, [], findings.error(line_of(node), "row-length", message))
    if len(value) != heads:
        message = f"`anchors` has {counted(len(value), 'row')} for {counted(heads, 'head')}; {_REFIT}"
        return _Rows(per_head, [], findings.error(entry.line, "anchor-count", message))
    faults = [
        findings.error(line_of(node), "anchor-value", f"an anchor has a side of {number:g}; {_REFIT}")
        for node, number in numbers
        if number <= 0
    ]
    return _Rows(per_head, [list(zip(row[::2], row[1::2], strict=True)) for row in value], next(iter(faults), None))


def _leaves(node: yaml.Node, value: Any) -> Iterator[tuple[yaml.Node, Any]]:
    if isinstance(value, list):
        for child, item in zip(node.value, value, strict=True):
            yield from _leaves(child, item)
    else:
        yield node, value


def builder_reverses(rows: Sequence[Anchors], strides: Sequence[float | None], module: str) -> bool:
    """The trainer's order check: it turns the rows over if their sizes run against the strides. It never sorts."""
    if not (len(rows) and strides[0] and strides[-1]):
        return False
    first, last = (rows[0][:1], rows[-1][-1:]) if module in _V7_HEADS else (rows[0], rows[-1])
    return (mean_area(last) - mean_area(first)) * (strides[-1] - strides[0]) < 0


def _decoding(head: Layer) -> Decoding:
    extra, refusal = 0, None
    if head.module == "Segment":
        extra = head.args[2] if len(head.args) > 2 and type(head.args[2]) is int else 32
    elif head.module == "IBin":
        refusal = "IBin predicts sizes in bins"
    elif head.module == "IKeypoint":
        refusal = "IKeypoint joins keypoints to its boxes"
    elif head.module not in _KNOWN_HEADS:
        refusal = f"{excerpt(head.module)} is a fork's own head"
    return Decoding("yolov5", scale_x_y=2.0, extra_entries=extra, refusal=refusal)


def _check_duplicate_keys(model: ModelFile, findings: Findings) -> None:
    keys = [key for key, _ in (model.root.value if model.root else []) if isinstance(key, yaml.ScalarNode)]
    last = {key.value: key for key in keys}
    for key in keys:
        if last[key.value] is not key:
            message = f"{excerpt(key.value)} is set again at line {line_of(last[key.value])}, and YOLOv5 uses that one"
            findings.warn(line_of(key), "duplicate-key", f"{message}; delete one of them")
