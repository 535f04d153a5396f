"""The Yolov3DetectionOutput layer of an ncnn .param file."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from lark import Token
from lark.exceptions import LarkError

from ...core import codes
from ...core.errors import ConfigError
from ...core.problems import Edit
from ...core.spans import Span, apply_edits, relist, renumber
from ...core.types import Floats
from ...core.wording import format_number, place
from ..grammars import parser_for
from ..model import Config, Editor
from ..source import Source
from . import SettingHead, setting_config, shared_list

_LAYER = "Yolov3DetectionOutput"
_REGION_LAYER = "YoloDetectionOutput"
_CLASSES = 0
_SLOTS = 1
_ANCHORS = 4
_MASKS = 5
_SCALES = 6
_COUNTED = -23300  # a key this far below 0 is for an array that starts with its length


class _Parameter(NamedTuple):
    words: list[str]
    spans: list[Span]
    length: Span | None

    @property
    def floats(self) -> list[float]:
        """The values as this layer reads them.

        ncnn stores a number without a point as an integer, and its bits are used.
        """
        return [
            float(word) if re.search("[.eE]", word) else struct.unpack("f", struct.pack("i", int(word)))[0]
            for word in self.words
        ]


class _NcnnLayer(NamedTuple):
    parameters: dict[int, _Parameter]
    line: int
    end: int

    def integer(self, key: int, default: int) -> int:
        return int(self.parameters[key].words[0]) if key in self.parameters else default


def _layers(text: str, kind: str) -> Iterator[_NcnnLayer]:
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.split(None, 1)[:1] == [kind]:
            parameters = {}
            for tree in parser_for("deployment", "ncnn.lark").parse(line).find_data("parameter"):
                key, *values = cast("list[Token]", tree.children)
                spans = [Span(start + (value.start_pos or 0), start + (value.end_pos or 0)) for value in values]
                skip = (index := int(key[:-1])) <= _COUNTED
                if skip and int(values[0]) != len(values) - 1:
                    raise ValueError
                parameters[_COUNTED - index if skip else index] = _Parameter(
                    list(map(str, values[skip:])), spans[skip:], spans[0] if skip else None
                )
            yield _NcnnLayer(parameters, number, start + len(line.rstrip()))
        start += len(line) + 1


def _rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    if anchors is None:
        return config.text
    (layer,) = _layers(config.text, _LAYER)
    if len({len(head_anchors) for head_anchors in anchors}) > 1:
        message = "ncnn needs the same number of anchors on each head, which the reference does not have."
        raise ConfigError(message, config.path, layer.line)
    values, masks = shared_list(config.heads, anchors)
    edits = _set_integer(layer, _SLOTS, 5, len(anchors[0]))
    for key, new in ((_ANCHORS, values), (_MASKS, [float(index) for mask in masks for index in mask])):
        old = layer.parameters[key]
        edits += relist(config.text, old.spans, old.floats, new, _real)
        if old.length:
            edits += renumber([old.length], [len(old.spans)], [len(new)])
    return apply_edits(config.text, edits)


def _rewrite_region(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    (layer,) = _layers(config.text, _REGION_LAYER)
    old = layer.parameters[_ANCHORS]
    cells = old.floats if anchors is None else (anchors[0] / np.array(config.heads[0].unit)).ravel().tolist()
    return apply_edits(config.text, renumber(old.spans, old.floats, cells, _real))


def _read_region(source: Source, layer: _NcnnLayer) -> Config:
    """Read the layer for YOLOv2, which has one head and counts its anchors in grid cells."""
    values = layer.parameters[_ANCHORS].floats
    heads = [SettingHead(range(layer.integer(_SLOTS, 5)), None, layer.line)]
    editor = Editor(_rewrite_region, classes="in layers", fixed_slots=True)
    config = setting_config(source, "ncnn", editor, values, heads, layer.integer(_CLASSES, 20), _size(source.text))
    return replace(config, heads=(replace(config.heads[0], in_cells=True),))


def _size(text: str) -> list[int] | None:
    size = next(([layer.integer(0, 0), layer.integer(1, 0)] for layer in _layers(text, "Input")), [0])
    return size if all(size) else None


def read(source: Source) -> Config:
    """Read the one detection layer of a file."""
    text = source.plain_text()
    line = None
    try:
        if len(regions := list(_layers(text, _REGION_LAYER))) == 1:
            return _read_region(source, regions[0])
        if len(layers := list(_layers(text, _LAYER))) != 1:
            raise ConfigError(
                f"This has {len(layers)} {_LAYER} layers, not one. Without it the anchors are in your own code.",
                source.path,
            )
        (layer,) = layers
        line = layer.line
        values, masks, scales = (layer.parameters[key].floats for key in (_ANCHORS, _MASKS, _SCALES))
        slots = layer.integer(_SLOTS, 5)
        classes = layer.integer(_CLASSES, 20)
        size = _size(text)
        strides = [2 ** math.floor(math.log2(scale)) for scale in scales]
    except (LarkError, ValueError, LookupError, OverflowError, struct.error):
        raise ConfigError(
            f"Its {_LAYER} lacks anchors, masks or scales, or one is malformed. Convert the model again.",
            source.path,
            line,
        ) from None
    if any(0 < abs(value) < 1e-30 for value in (*values, *masks, *scales)):
        raise ConfigError(
            "ncnn does not read whole numbers in these arrays as such. Write 3.0 for 3.", source.path, line
        )
    if len(masks) != slots * len(scales):
        raise ConfigError(
            f"This does not have {slots} masks for each of its {len(scales)} scales. Correct them.", source.path, line
        )
    heads = [SettingHead(masks[at * slots : (at + 1) * slots], stride, layer.line) for at, stride in enumerate(strides)]
    editor = Editor(_rewrite, classes="in layers", fixed_slots=bool(re.search(r"(?m)^Convolution", text)))
    config = setting_config(source, "ncnn", editor, values, heads, classes, size)
    if scales == strides:
        return config
    what = (
        f"ncnn takes these scales for strides, so boxes are up to {1 - min(np.divide(strides, scales)):.1%} too small"
    )
    what = f"{place(source.path, line)}: {what}."
    return replace(
        config, warnings=(codes.ANCHOR_SCALE.notice(what, f"If that matters, write {','.join(map(_real, strides))}."),)
    )


def _set_integer(layer: _NcnnLayer, key: int, default: int, value: int) -> list[Edit]:
    if key in layer.parameters:
        return renumber(layer.parameters[key].spans, [layer.integer(key, default)], [value])
    return [] if value == default else [Edit(layer.end, layer.end, f" {key}={value}")]


def _real(value: float) -> str:
    text = format_number(value, 6)
    return text if "." in text else f"{text}.0"
