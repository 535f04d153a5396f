"""Model yaml text as a Config."""

import math
from collections.abc import Sequence

import yaml

from ...core import limits
from ...core.head_kinds import YAML_HEADS, Decoding, module_kind
from ...core.model import Config, Head
from ...core.rules import Lint, Notice, Warn
from ...core.safe_yaml import line_of
from ...core.trainers import YOLOV5
from ...core.types import Size
from ...core.wording import excerpt, format_size, option
from ..source import AnchorFreeError, Source
from .model_file import Entry, Layer, ModelFile
from .rows import builder_reverses, read_rows
from .strides import head_strides

DEFAULT_SIZE = (640, 640)


def read(source: Source) -> Config:
    model = ModelFile(source.plain_text(), source.path)
    entry, layer = model.anchors, model.head
    trainer = module_kind(layer.module).trainer or YOLOV5
    if entry is None or (type(entry.value) is int and entry.value == 1):
        what = "`anchors: 1` marks an anchor-free model" if entry else "has no `anchors`, so it is anchor-free"
        raise AnchorFreeError(f"{what}; there is nothing to fit", source.path, entry.line if entry else None)
    _check_duplicate_keys(model, source)

    strides = _strides(model, entry, source)
    size, warnings = _input_size(source.options.size or DEFAULT_SIZE, strides)
    rows = read_rows(entry, len(strides), source)
    source.limit_anchors(rows.per_head * len(strides), entry.line)
    order = list(range(len(strides)))
    if builder_reverses(rows.pairs, strides, trainer):
        order.reverse()
    classes = _read_classes(model, source)
    lines = [line_of(entry.node.value[row]) if rows.pairs else entry.line for row in order]
    heads = tuple(
        Head(
            layer=len(model.layers) - 1,
            kind=layer.module,
            line=line,
            grid=(math.ceil(size[0] / stride), math.ceil(size[1] / stride)) if stride else None,
            stride=(stride, stride) if stride else None,
            classes=classes,
            mask=tuple(range(row * rows.per_head, (row + 1) * rows.per_head)),
            listed=tuple(pair for pairs in rows.pairs for pair in pairs),
            decoding=_decoding(layer),
            fault=rows.fault,
            key_lines={"anchors": lines[0]},
        )
        for row, line, stride in zip(order, lines, strides, strict=True)
    )
    findings = tuple(source.findings)
    return Config(source.path, "yaml", size, trainer.resize, heads, source.text, findings, warnings, trainer, True)


def _strides(model: ModelFile, anchors: Entry, source: Source) -> list[float | None]:
    """One per head."""
    strides, module = head_strides(model.layers, model.data.get("depth_multiple"), source), model.head.module
    if module not in YAML_HEADS:
        what, line = f"{excerpt(module)} is no head of YOLOv5 or YOLOv7", line_of(model.head.node)
        source.report(Lint.UNKNOWN_LAYER, line, what, "check its spelling unless it is a fork's own")
        rows = anchors.value if isinstance(anchors.value, list) else []
        if rows and isinstance(rows[0], list) and len(rows) != len(strides):
            return [None] * len(rows)
    return strides[: max(len(strides) // module_kind(module).inputs_per_head, 1)]


def _input_size(asked: Size, strides: Sequence[float | None]) -> tuple[Size, tuple[Notice, ...]]:
    step = math.ceil(max(stride or 1 for stride in strides))
    size = math.ceil(asked[0] / step) * step, math.ceil(asked[1] / step) * step
    if size == asked:
        return size, ()
    what = f"YOLOv5 rounds {format_size(asked)} up to a multiple of stride {step}, so {format_size(size)} is used"
    return size, (Warn.SIZE.notice(what, f"pass that as {option('size')}"),)


def _read_classes(model: ModelFile, source: Source) -> int:
    classes = model.classes[0].value if model.classes else None
    if type(classes) is int and 0 <= classes <= limits.CLASSES:
        return classes
    line, found = (model.classes[0].line, excerpt(classes)) if model.classes else (1, "missing")
    source.refuse(Lint.SYNTAX, line, f"`nc` is {found}", "write the number of classes, without quotes")
    return 0


def _decoding(head: Layer) -> Decoding:
    decoding = module_kind(head.module).decoding
    if decoding.extra_entries and len(head.args) > 2 and type(head.args[2]) is int:
        return decoding._replace(extra_entries=head.args[2])
    return decoding


def _check_duplicate_keys(model: ModelFile, source: Source) -> None:
    keys = [key for key, _ in (model.root.value if model.root else []) if isinstance(key, yaml.ScalarNode)]
    last = {key.value: key for key in keys}
    for key in keys:
        if last[key.value] is not key:
            what = f"{excerpt(key.value)} is set again at line {line_of(last[key.value])}, and YOLOv5 uses that one"
            source.report(Lint.DUPLICATE_KEY, line_of(key), what, "delete one of them")
