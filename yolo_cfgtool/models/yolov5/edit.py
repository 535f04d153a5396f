"""New anchors and classes, written into the text of a model yaml."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

from lark import Token, Tree
from lark.exceptions import LarkError

from ...core import safe_yaml
from ...core.errors import ConfigError, WriteError
from ...core.problems import Edit
from ...core.spans import Span, apply_edits, join_numbers, line_ending, renumber
from ...core.types import Floats
from ...core.wording import format_number
from ...trainers.yolov5 import YoloV5
from ..grammars import parser_for
from ..model import Config
from .lists import end_of
from .model_file import ModelFile, ModelValue
from .rows import builder_reverses

_COMMENT = re.compile(r"[ \t]*#[^\r\n]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def rewrite(config: Config, trainer: YoloV5, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    """Return the text with new anchors, a row for each input of the head, and new classes. None leaves a value."""
    model = ModelFile(config.text, config.path)
    edits = []
    if anchors is not None and model.anchors:
        if len({len(head_anchors) for head_anchors in anchors}) > 1:
            raise ConfigError(
                "A yaml needs the same number of anchors on each head, which these do not have.", config.path
            )
        if builder_reverses(anchors, [head.stride[0] if head.stride else None for head in config.heads], trainer):
            anchors = anchors[::-1]  # YOLOv7 judges by two single anchors, and will turn these rows back
        rows = [[float(format_number(value)) for value in head_anchors.ravel().tolist()] for head_anchors in anchors]
        edits += _anchor_edits(config, model, model.anchors, rows)
        if isinstance(model.anchors.value, list):
            model.anchors.value[:] = rows  # in place, so that aliases of it follow
        else:
            model.anchors.holder[model.anchors.name] = rows
    if classes is not None:
        for entry in model.classes:
            edits += renumber(_number_spans(config, entry)[0], [entry.value], [classes])
            entry.holder[entry.name] = classes

    text = apply_edits(config.text, set(edits))
    try:
        as_intended = safe_yaml.load(text, config.path, ConfigError).data == model.data
    except ConfigError:
        as_intended = False
    if not as_intended:
        what = "The edit would change more than `anchors` and `nc`, so nothing was written"
        raise WriteError(f"{what}. Write both as plain values, without aliases.", config.path)
    return text


def _number_spans(config: Config, entry: ModelValue) -> list[list[Span]]:
    """Find the numbers row by row with the grammar. PyYAML must have found them at the same places."""
    start = entry.node.start_mark.index
    nested = isinstance(entry.value, list)
    nodes = [row.value for row in entry.node.value] if nested else [[entry.node]]
    try:
        tree = parser_for("yolov5", "value.lark").parse(config.text[start : end_of(entry.node)])
        rows = [child.children if isinstance(child, Tree) else [child] for child in tree.children]
    except LarkError:
        rows = []
    spans = [
        [Span(start + (token.start_pos or 0), start + (token.end_pos or 0)) for token in row]
        for row in cast("list[list[Token]]", rows)
    ]
    if [[span.end for span in row] for row in spans] != [[node.end_mark.index for node in row] for row in nodes]:
        raise ConfigError("This value cannot be edited in place. Write it as plain numbers.", config.path, entry.line)
    return spans


def _anchor_edits(config: Config, model: ModelFile, entry: ModelValue, rows: list[list[float]]) -> list[Edit]:
    if not config.heads[0].listed:
        return [_fresh_rows(config.text, model, entry, rows)]
    edits = []
    for spans, old, new in zip(_number_spans(config, entry), entry.value, rows, strict=True):
        edits += renumber(spans, old, new)
        gaps = [Span(before.end, after.start) for before, after in pairwise(spans)]
        for gap, surplus in zip(gaps[len(new) - 1 :], spans[len(new) :], strict=True):
            edits.append(Edit(gap.start, surplus.end, _only_comments(config.text[gap.start : gap.end])))
        if len(new) > len(spans):
            edits.append(_appended(config.text, spans[-1].end, gaps, new[len(spans) :]))
    return edits


def _only_comments(gap: str) -> str:
    """Return what stays of the text before a number that is removed. That is only its comments."""
    return re.sub(r"(#[^\r\n]*)|[,-]", lambda match: match[1] or "", gap) if "#" in gap else ""


def _appended(text: str, end: int, gaps: Sequence[Span], values: Sequence[float]) -> Edit:
    """Add pairs at the end of a row, spaced as the row's first ones are."""
    styles = [_COMMENT.sub("", text[gap.start : gap.end]) for gap in gaps[:2]]
    if "-" in styles[0]:  # one number per line: the last one keeps its comment
        end = _end_of_line(text, end)
    return Edit(end, end, styles[-1] + join_numbers(values, styles[0], styles[-1]))


def _end_of_line(text: str, position: int) -> int:
    match = _REST_OF_LINE.match(text, position)
    return match.end() if match else position


def _fresh_rows(text: str, model: ModelFile, entry: ModelValue, rows: list[list[float]]) -> Edit:
    """Write rows in place of a count or a broken list. Its comments stay."""
    written = [f"[{join_numbers(row, ',', ', ')}]" for row in rows]
    start, end = entry.node.start_mark.index, end_of(entry.node)
    if entry.key is None or getattr(model.root, "flow_style", False):
        comments = "".join(comment + line_ending(text, end) for comment in _COMMENT.findall(text, start, end))
        return Edit(start, end, f"[{comments}{', '.join(written)}]")
    start, end = text.index(":", entry.key.end_mark.index) + 1, _end_of_line(text, end)
    on_key_line = _COMMENT.findall(text, start, _end_of_line(text, start))
    below = _COMMENT.findall(text, _end_of_line(text, start), end)
    indent = " " * (entry.key.start_mark.column + 2)
    lines = ["".join(on_key_line), *(f"{indent}- {row}" for row in written), *(indent + c.lstrip() for c in below)]
    return Edit(start, end, line_ending(text, start).join(lines))
