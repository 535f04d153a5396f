"""Model yaml text as a Config."""

from __future__ import annotations

import math
from collections.abc import Sequence

import yaml

from ... import limits
from ...errors import excerpt
from ...model import Config, Decoding, Head, Notice, Size, format_size
from ...safe_yaml import line_of
from ..findings import AnchorFreeError, Findings
from .model_file import Entry, Layer, ModelFile
from .rows import V7_HEADS, builder_reverses, read_rows
from .strides import head_strides

DEFAULT_SIZE = (640, 640)

_KNOWN_HEADS = ("Detect", "Segment", *V7_HEADS)


def read(text: str, size: Size | None, findings: Findings) -> Config:
    model = ModelFile(text, findings.path)
    entry, layer = model.anchors, model.head
    if entry is None or (type(entry.value) is int and entry.value == 1):
        what = "`anchors: 1` marks an anchor-free model" if entry else "has no `anchors`, so it is anchor-free"
        raise AnchorFreeError(f"{what}; there is nothing to fit", findings.path, entry.line if entry else None)
    _check_duplicate_keys(model, findings)

    strides = _strides(model, entry, findings)
    size, warnings = _input_size(size or DEFAULT_SIZE, strides)
    rows = read_rows(entry, len(strides), findings)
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
