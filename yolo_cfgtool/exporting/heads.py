"""A head's tensor as rows of boxes. These formulas are written apart from `decode`, which checks them."""

import numpy as np

from ..core.model import Head
from ..core.types import Floats
from .builder import GraphBuilder, Tensor

_ENTRIES = 2  # the axis of a slot's entries, after those of the batch and the slots. The cells come last


def add_rows(graph: GraphBuilder, raw: Tensor, head: Head) -> Tensor:
    """Return a row for each slot and cell: centre and size in pixels, objectness, and each class's probability."""
    columns, rows = head.grid or (0, 0)
    slots = len(head.mask)
    entries = head.decoding.entries(head.class_count)
    # With the cells last, each slice is one piece of memory, and the single transposition comes at the end.
    table = graph.reshape(raw, [1, slots, entries, rows * columns])
    box = graph.slice(table, 0, head.decoding.box_entries, _ENTRIES)
    scores = graph.slice(table, head.decoding.box_entries, entries, _ENTRIES)
    certainty = None
    if head.decoding.formula.uncertain:
        certainty = _add_certainty(graph, _pick(graph, box, [1, 3, 5, 7]))
        box = _pick(graph, box, [0, 2, 4, 6])
    parts = [*_add_box(graph, box, head), *_add_scores(graph, scores, head, certainty)]
    by_cell = graph.add("Transpose", graph.concatenate(parts, _ENTRIES), perm=[0, 1, 3, 2])
    return graph.reshape(by_cell, [1, slots * rows * columns, 5 + head.class_count])


def _pick(graph: GraphBuilder, table: Tensor, entries: list[int]) -> Tensor:
    return graph.concatenate([graph.slice(table, entry, entry + 1, _ENTRIES) for entry in entries], _ENTRIES)


def _add_certainty(graph: GraphBuilder, uncertainties: Tensor) -> Tensor:
    mean = graph.add("ReduceMean", graph.add("Sigmoid", uncertainties), axes=[_ENTRIES])
    return graph.scale(mean, -1, 1)


def _add_box(graph: GraphBuilder, box: Tensor, head: Head) -> tuple[Tensor, Tensor]:
    decoding = head.decoding
    offsets = graph.slice(box, 0, 2, _ENTRIES)
    ratios = graph.slice(box, 2, 4, _ENTRIES)
    anchors = np.array(head.anchors)[:, :, None]
    if decoding.formula.activated:
        sizes = graph.scale(graph.add("Mul", ratios, ratios), _fill(4 * anchors, head))
    else:
        sizes = graph.scale(graph.add("Exp", ratios), _fill(anchors, head))
        offsets = graph.add("Sigmoid", offsets)
    columns, rows = head.grid or (0, 0)
    cells = np.indices((rows, columns))[::-1].reshape(2, -1)
    strides = np.array(head.stride)[:, None]
    starts = (cells - (decoding.scale_x_y - 1) / 2) * strides
    centres = graph.scale(offsets, _fill(decoding.scale_x_y * strides, head), _fill(starts, head))
    if decoding.centre_shift:
        centres = graph.add("Add", centres, graph.scale(sizes, decoding.centre_shift))
    return centres, sizes


def _fill(pairs: Floats, head: Head) -> Floats:
    """Repeat a constant for every slot and cell, since some runtimes broadcast only in simple cases."""
    columns, rows = head.grid or (0, 0)
    return np.broadcast_to(pairs, (1, len(head.mask), 2, rows * columns))


def _add_scores(graph: GraphBuilder, scores: Tensor, head: Head, certainty: Tensor | None) -> list[Tensor]:
    """Return objectness and the classes, as one tensor or two."""
    if head.decoding.formula.activated:
        return [scores]
    shares = graph.add("Sigmoid", scores)
    if not (head.decoding.softmax or certainty):
        return [shares]
    objectness = graph.slice(shares, 0, 1, _ENTRIES)
    end = 1 + head.class_count
    if certainty:
        return [objectness, graph.add("Mul", graph.slice(shares, 1, end, _ENTRIES), certainty)]
    return [objectness, graph.add("Softmax", graph.slice(scores, 1, end, _ENTRIES), axis=_ENTRIES)]
