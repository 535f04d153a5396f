"""Adds layers to the text of a model yaml, and removes layers from it."""

import math
import re
from collections.abc import Iterator, Sequence

import yaml

from ...core.problems import Edit
from ...core.spans import apply_edits, line_around, line_ending, renumber
from ...core.wording import excerpt
from ..branches import NoSoundWayError
from ..graph import BRANCH_COMMENT, Branch, Graph, NewLayer, Removal
from .lists import comment_after, inserted, removed, span_of
from .model_file import Layer, ModelFile

_PLAIN_HEADS = ("Detect", "IDetect")
_PLAIN = {
    "convolution": "[{0}, 1, Conv, [{1}, {2}, 1]]",
    "upsample": "[{}, 1, nn.Upsample, [None, 2, nearest]]",
    "join": "[{}, 1, Concat, [1]]",
}
_LEADING_NUMBER = re.compile(r"#[ \t]*(\d+)(?![\d.x/])")
_LEVELS = re.compile(r"(?<=\()P\d(, ?P\d)*(?=\))")  # as in Detect(P3, P4, P5)


def require_changeable(model: ModelFile) -> None:
    """Raise NoSoundWayError unless the last layer is a head that takes any number of inputs."""
    if model.head.module not in _PLAIN_HEADS:
        raise NoSoundWayError(f"{excerpt(model.head.module)} has more to it than one input for each stride.")
    if len(model.layers) != len(model.data["backbone"]) + len(model.data["head"]):
        raise NoSoundWayError("Other layers follow the head.")
    if not model.head.node.value[0].value:
        raise NoSoundWayError("The head does not list its inputs, as in the first release of YOLOv5.")


def with_branch(text: str, model: ModelFile, graph: Graph, branch: Branch) -> str:
    """Return the text with a branch before its last layer, and a row of anchors for it."""
    first = len(graph.nodes)
    level = _level(branch.stride)
    rows = [(_new_row(text, model, layer, first + position), "") for position, layer in enumerate(branch.layers)]
    last = first + len(rows) - 1
    rows[-1] = rows[-1][0], f"# {last} ({level}/{branch.stride})"
    heads = [*zip(graph.head_strides, graph.heads, strict=True), (branch.stride, last)]
    edits = [inserted(text, model.head.node, rows, branch.comment), *_head_edits(text, model.head, heads)]
    edits += _index_comment(text, model.head, first, last + 1)
    if anchor_rows := _anchor_rows(model, graph):
        pattern = anchor_rows[branch.base]
        has_comment = len(set(comment_after(text, pattern))) > 1
        row = text[slice(*span_of(pattern))], f"# {level}/{branch.stride}" if has_comment else ""
        edits.append(inserted(text, pattern, [row]))
    return apply_edits(text, edits)


def without_layers(text: str, model: ModelFile, graph: Graph, removal: Removal) -> str:
    """Return the text without some heads, their layers and their rows of anchors."""
    edits: list[Edit] = []
    for index, layer in enumerate(model.layers):
        if index in removal.layers:
            edits.append(removed(text, layer.node))
            above = line_around(text, line_around(text, layer.node.start_mark.index).start - 1)
            if re.fullmatch(BRANCH_COMMENT, text[slice(*above)].strip()):
                edits.append(Edit(*above, ""))
            continue
        edits += _index_comment(text, layer, index, removal.new_index(index))
        if layer is not model.head:
            new = [removal.new_reference(index, source) for source in layer.inputs]
            edits += renumber([span_of(node) for node in _input_nodes(layer)], layer.inputs, new)
    kept = [layer for head, layer in enumerate(graph.heads) if head not in removal.heads]
    edits += _head_edits(text, model.head, [(graph.nodes[layer].stride, removal.new_index(layer)) for layer in kept])
    edits += [removed(text, row) for head, row in enumerate(_anchor_rows(model, graph)) if head in removal.heads]
    return apply_edits(text, edits)


def _level(stride: float) -> str:
    return f"P{round(math.log2(stride))}"


def _input_nodes(layer: Layer) -> list[yaml.Node]:
    node = layer.node.value[0]
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _anchor_rows(model: ModelFile, graph: Graph) -> list[yaml.Node]:
    """Return the rows of anchors, unless there is only a count or a broken list, which the fit replaces."""
    entry = model.anchors
    if entry and isinstance(entry.value, list) and len(entry.value) == len(graph.heads):
        return list(entry.node.value)
    return []


def _new_row(text: str, model: ModelFile, layer: NewLayer, index: int) -> str:
    first = len(model.layers) - 1
    inputs = [source - index if source >= first else source for source in layer.inputs]
    if layer.copy_of is None:
        return _PLAIN[layer.role].format(inputs if layer.role == "join" else inputs[0], layer.width, layer.kernel)
    pattern = model.layers[layer.copy_of]
    edits = renumber([span_of(node) for node in _input_nodes(pattern)], pattern.inputs, inputs)
    arguments = [span_of(node) for node in pattern.node.value[3].value]
    if layer.width:
        edits.append(Edit(*arguments[0], str(layer.width)))
    if layer.kernel and len(arguments) > 1:
        edits.append(Edit(*arguments[1], str(layer.kernel)))
    elif layer.kernel:
        edits.append(Edit(arguments[0].end, arguments[0].end, f", {layer.kernel}"))
    start, end = span_of(pattern.node)
    return apply_edits(text[:end], edits)[start:]


def _head_edits(text: str, head: Layer, heads: Sequence[tuple[float | None, int]]) -> Iterator[Edit]:
    """Make the last layer read these layers, finest first, and keep a comment that lists their levels true."""
    ordered = sorted((stride or 0, layer) for stride, layer in heads)
    spans = [span_of(node) for node in _input_nodes(head)]
    if len(spans) > 1:
        gap = re.sub(r"[ \t]*#[^\r\n]*", "", text[spans[0].end : spans[1].start])
    elif getattr(head.node.value[0], "flow_style", True):
        gap = ", "
    else:
        gap = line_ending(text, spans[0].end) + " " * head.node.value[0].start_mark.column + "- "
    yield Edit(spans[0].start, spans[-1].end, gap.join(str(layer) for _, layer in ordered))
    if levels := _LEVELS.search(text, *comment_after(text, head.node)):
        yield Edit(*levels.span(), ", ".join(_level(stride) for stride, _ in ordered))


def _index_comment(text: str, layer: Layer, old: int, new: int) -> Iterator[Edit]:
    match = _LEADING_NUMBER.match(text, *comment_after(text, layer.node))
    if match and match[1] == str(old):
        yield Edit(*match.span(1), str(new))
