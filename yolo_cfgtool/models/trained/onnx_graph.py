"""An ONNX graph, as far as constants and strides can be told without running it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import onnx

from ...core.types import Floats

_SAME_VALUES = ("Cast", "Expand", "Identity", "Squeeze", "Tile", "Unsqueeze")
_NO_IMAGE = ("Shape", "Size", "GlobalAveragePool", "GlobalMaxPool", "ReduceMax", "ReduceMean")
_DEEPEST = 8
_MOST_VALUES = 2**24


class OnnxGraph:
    """A model's nodes, with the way back from each tensor to the node that makes it."""

    def __init__(self, model: onnx.ModelProto, folder: str) -> None:
        self._folder = folder  # that external data lies in
        self.output_names = [output.name for output in model.graph.output]
        self.nodes = list(model.graph.node)
        self.makers = {name: node for node in self.nodes for name in node.output}
        self._stored = {tensor.name: tensor for tensor in model.graph.initializer}
        self.image = next(value for value in model.graph.input if value.name not in self._stored)
        self.outputs = [dimensions(value) for value in model.graph.output]
        self._constants: dict[str, Floats | None] = {}

    def constant(self, name: str, depth: int = 0) -> Floats | None:
        """Return a tensor's values before any broadcast, if they do not depend on the image."""
        if name not in self._constants:
            self._constants[name] = None if depth > _DEEPEST else self._fold(name, depth + 1)
        return self._constants[name]

    def _fold(self, name: str, depth: int) -> Floats | None:
        node = self.makers.get(name)
        if node is None:
            return self._array_of(self._stored.get(name))
        if node.op_type == "Constant":
            return self._array_of(onnx.helper.get_attribute_value(node.attribute[0]))
        if node.op_type not in (*_SAME_VALUES, "Gather", "Mul", "Reshape"):
            return None
        first = self.constant(node.input[0], depth)
        if first is None or node.op_type in _SAME_VALUES:
            return first
        second = self.constant(node.input[1], depth)
        if node.op_type == "Reshape":
            return first if second is None else first.reshape(second.astype(int))
        if second is None:
            return None
        has_one_number = min(first.size, second.size) <= 1  # so that the result is no larger than its inputs
        if node.op_type == "Mul":
            return first * second if has_one_number or first.shape == second.shape else None
        return np.take(first, second.astype(int), attribute(node, "axis", 0)) if has_one_number else None

    def _array_of(self, value: object) -> Floats | None:
        if isinstance(value, onnx.TensorProto):
            is_small = math.prod(value.dims) <= _MOST_VALUES
            value = onnx.numpy_helper.to_array(value, self._folder) if is_small else None
        return None if value is None else np.array(value, float)

    def numbers(self, node: onnx.NodeProto, position: int, name: str) -> list[float]:
        """Return what older operator sets give as an attribute, and newer ones as an input."""
        values = self.constant(node.input[position]) if position < len(node.input) else None
        return list(attribute(node, name, [])) if values is None else values.ravel()[:64].tolist()

    def ancestry(self, name: str) -> list[onnx.NodeProto]:
        """Return the nodes that make a tensor, nearest first, back to the convolution before it."""
        nodes: list[onnx.NodeProto] = []
        while name in self.makers and len(nodes) < 4 * _DEEPEST and not (nodes and nodes[-1].op_type == "Conv"):
            nodes.append(self.makers[name])
            name = next((source for source in nodes[-1].input if self.constant(source) is None), "")
        return nodes

    @cached_property
    def strides(self) -> dict[str, float]:
        """The stride along the width, for each tensor that is known to be a map of the image."""
        strides = {self.image.name: 1.0}
        for node in self.nodes:
            known = next((strides[name] for name in node.input if name in strides), None)
            if known and (factor := self._factor(node)):
                strides.update(dict.fromkeys(node.output, known * factor))
        return strides

    def _factor(self, node: onnx.NodeProto) -> float | None:
        if node.op_type in ("Resize", "Upsample"):
            scales = self.numbers(node, 1 if len(node.input) == 2 else 2, "scales")
            return 1 / scales[-1] if scales and scales[-1] else None
        if node.op_type == "Slice":
            steps = dict(zip(self.numbers(node, 3, "axes"), self.numbers(node, 4, "steps"), strict=False))
            return steps.get(3, steps.get(-1, 1))
        factor = attribute(node, "strides", [attribute(node, "blocksize", 1)])[-1]
        return (
            None
            if node.op_type in _NO_IMAGE
            else 1 / factor
            if node.op_type in ("ConvTranspose", "DepthToSpace")
            else factor
        )


def attribute(node: onnx.NodeProto, name: str, default: Any) -> Any:
    """Return the value of a node's attribute."""
    return next((onnx.helper.get_attribute_value(entry) for entry in node.attribute if entry.name == name), default)


def dimensions(value: onnx.ValueInfoProto) -> list[int]:
    """Return a tensor's shape, with 0 for a dynamic axis."""
    return [axis.dim_value for axis in value.type.tensor_type.shape.dim]
