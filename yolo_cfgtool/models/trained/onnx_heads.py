"""The heads of an exported model. Each squares a logistic, and multiplies that by its anchors."""

import ast
import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from ...core import limits
from ...core.errors import ConfigError
from ...core.files import read_bytes
from ...core.head_kinds import Decoding
from ...core.model import Head
from ...core.types import Floats, Size
from ...trainers.yolov5 import YOLOV5, YOLOV7
from ..model import Config
from ..source import Source
from . import TrainedHead, anchor_free, class_names, model_config, unreadable_model
from .export_record import read_record
from .onnx_graph import OnnxGraph, dimensions

_QUANTISED = {"QuantizeLinear", "DequantizeLinear", "QLinearConv"}


def read_heads(source: Source) -> Config:
    """Read an export. One with raw heads gives a Config with a `refusal`."""
    model, graph, found = _load(source.path)
    if record := read_record({entry.key: entry.value for entry in model.metadata_props}, source.path):
        return replace(record.to_config(source.path, _names(model)), options=source.options)
    height, width = [*dimensions(graph.image)[2:], 0, 0][:2]
    size = (width, height) if width and height else None
    if found:
        _, doubles_first = found[0]
        heads = [head for head, _ in found]
        config = model_config(source, "onnx", "Detect", heads, size, YOLOV5 if doubles_first else YOLOV7, _names(model))
        return replace(config, is_size_fixed=bool(size))
    if graph.outputs and all(len(shape) >= 4 for shape in graph.outputs):
        return _raw_heads(source, graph, size, _names(model))
    if any(node.op_type == "ConvInteger" for node in graph.nodes):
        raise unreadable_model("a quantised ONNX model", source.path)
    what = "This is anchor-free, or does not decode as YOLOv5 and YOLOv7 do."
    raise anchor_free(f"{what} There are no anchors to read.", source.path, _names(model), size)


def _load(path: str) -> tuple[onnx.ModelProto, OnnxGraph, list[tuple[TrainedHead, bool]]]:
    """Parse a model and find its heads. Whatever fails on the way shows that the file is damaged."""
    data = read_bytes(path, limits.ONNX_BYTES, ConfigError)
    try:
        model = onnx.load_model_from_string(data)
        graph = OnnxGraph(model, os.path.dirname(os.path.realpath(path)))
        if any(node.op_type in _QUANTISED for node in graph.nodes):
            raise unreadable_model("a quantised ONNX model", path)
        heads = filter(None, (_head(node, graph) for node in graph.nodes))
        with np.errstate(all="ignore"):
            return model, graph, list(itertools.islice(heads, limits.ANCHORS + 1))
    except (onnx.checker.ValidationError, OSError):
        message = "Its external data is missing or cannot be read. Put that file beside it, under its original name."
        raise ConfigError(message, path) from None
    except (DecodeError, StopIteration, ValueError, TypeError, LookupError, ArithmeticError):
        raise ConfigError("This is cut off, damaged, or not an ONNX model. Fetch or export it again.", path) from None


def _names(model: onnx.ModelProto) -> object:
    """YOLOv5's export stores its class names as the text of a Python literal."""
    text = next((entry.value for entry in model.metadata_props if entry.key == "names"), "None")
    try:
        return ast.literal_eval(text[: limits.CONFIG_BYTES])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _raw_heads(source: Source, graph: OnnxGraph, size: Size | None, names: object) -> Config:
    """Read what the outputs tell without anchors. Only with five axes do they tell slots from classes."""
    source.limit_anchors(len(graph.outputs), None)
    heads = []
    for name, shape in zip(graph.output_names, graph.outputs, strict=True):
        has_slots = len(shape) == 5 and 0 < shape[1] <= limits.ANCHORS and shape[4] > 5
        stride = size[0] / shape[3] if size and has_slots and shape[3] else graph.strides.get(name)
        mask, classes = (tuple(range(shape[1])), shape[4] - 5) if has_slots else ((), None)
        heads.append(
            Head(
                kind="Detect",
                stride=(stride, stride) if stride else None,
                classes=classes,
                mask=mask,
                decoding=Decoding(),
                values_per_cell=_values_per_cell(shape, size, stride),
            )
        )
    message = "This has raw heads, and so no anchors inside. Give the checkpoint that it was exported from."
    return Config(
        path=source.path,
        format="onnx",
        purpose="model",
        trainer_record=YOLOV5,
        options=source.options,
        refusal=ConfigError(message, source.path),
        heads=tuple(heads),
        stated_size=size,
        names=class_names(names),
        is_size_fixed=bool(size),
    )


def _values_per_cell(shape: list[int], size: Size | None, stride: float | None) -> int | None:
    """Divide an output's values by its cells, which holds for any order of its axes."""
    values = math.prod(filter(None, shape[1:]))
    if 0 in shape[1:]:  # the axes of the grid are free
        return values if values > 5 else None
    cells = math.prod(math.ceil(side / stride) for side in size) if size and stride else 0
    return values // cells if cells and values % cells == 0 else None


def _head(node: onnx.NodeProto, graph: OnnxGraph) -> tuple[TrainedHead, bool] | None:
    """Return the head whose sizes this node gives, and whether it doubles the logistic first, as YOLOv5 does."""
    name, anchors = _times_constant(node, graph)
    if anchors is None or anchors.shape[-1:] != (2,):
        return None
    name, after = _unscaled(name, graph)
    if not (square := graph.makers.get(name)) or not _is_square(square, graph):
        return None
    name, before = _unscaled(square.input[0], graph)
    ancestry = graph.ancestry(name)
    if not any(earlier.op_type == "Sigmoid" for earlier in ancestry):
        return None

    stride, entries = _stride_and_entries(ancestry, graph)
    classes, decoding = _classes(ancestry, entries, graph)
    return TrainedHead(_of_each_slot(anchors) * after * before**2 / 4, stride, classes, decoding), before == 2


def _of_each_slot(anchors: Floats) -> Floats:
    """Take each slot's anchor from a constant that repeats it for every cell."""
    if anchors.ndim >= 4:  # slots, rows, columns and sides
        return anchors.reshape(anchors.shape[-4], -1, 2)[:, 0]
    pairs = anchors.reshape(-1, 2)
    _, firsts = np.unique(pairs, axis=0, return_index=True)
    return pairs[np.sort(firsts)]


def _stride_and_entries(ancestry: Sequence[onnx.NodeProto], graph: OnnxGraph) -> tuple[float | None, int]:
    """Read them from the shape that a head is given: batch, slots, entries, rows and columns."""
    shapes = (graph.numbers(node, 1, "shape") for node in reversed(ancestry) if node.op_type == "Reshape")
    _, _, entries, _, columns = next((shape for shape in shapes if len(shape) == 5), [0] * 5)
    width = dimensions(graph.image)[-1]
    stride = width / columns if columns > 0 and width else graph.strides.get(ancestry[-1].output[0])
    return stride, int(entries)


def _times_constant(node: onnx.NodeProto | None, graph: OnnxGraph) -> tuple[str, Floats | None]:
    if node and node.op_type == "Mul" and len(node.input) == 2:
        for name, other in permutations(node.input):
            if graph.constant(name) is None and (factor := graph.constant(other)) is not None:
                return name, factor
    return "", None


def _unscaled(name: str, graph: OnnxGraph) -> tuple[str, float]:
    """Return the tensor before a multiplication by one number, and that number."""
    earlier, factor = _times_constant(graph.makers.get(name), graph)
    return (earlier, float(factor.item())) if factor is not None and factor.size == 1 else (name, 1.0)


def _is_square(node: onnx.NodeProto, graph: OnnxGraph) -> bool:
    return (node.op_type == "Pow" and graph.numbers(node, 1, "") == [2]) or (
        node.op_type == "Mul" and len(set(node.input)) == 1
    )


def _classes(ancestry: Sequence[onnx.NodeProto], entries: int, graph: OnnxGraph) -> tuple[int | None, Decoding]:
    for node in ancestry:
        if node.op_type == "Split" and len(sizes := graph.numbers(node, 1, "split")) > 2 and sizes[:2] == [2, 2]:
            scores = 3 + (sizes[2] == 1)  # objectness may be split off on its own
            return int(sum(sizes[2:scores])) - 1, Decoding(extra_entries=int(sum(sizes[scores:])))
    # Older exports slice. One that slices the entries after the first class has landmarks or keypoints there.
    outputs = {name for node in ancestry[:-1] for name in node.output}
    slices = (node for node in graph.nodes if node.op_type == "Slice" and node.input[0] in outputs)
    if entries < 6 or any(
        5 < edge < entries
        for node in slices
        for edge in (*graph.numbers(node, 1, "starts"), *graph.numbers(node, 2, "ends"))
    ):
        return None, Decoding(refusal="the export does not tell which entries are classes")
    return entries - 5, Decoding()
