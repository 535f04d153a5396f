"""An ONNX graph while it is built. A tensor is known by its name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

_OPSET = 13  # which OpenCV 4 reads too
_IR_VERSION = 7  # the oldest that has this set of operators

Tensor = str


class GraphBuilder:
    """Adds operators to a model.

    Attributes:
        scope: What the names of new tensors start with, so that a viewer shows which layer each belongs to.
    """

    def __init__(self) -> None:
        self.scope = ""
        self._model = onnx.ModelProto(ir_version=_IR_VERSION, producer_name="yolo-cfgtool")
        self._model.opset_import.add(version=_OPSET)
        self._graph = self._model.graph
        self._graph.name = "darknet"

    def add_input(self, name: str, shape: Sequence[int]) -> Tensor:
        """Add an input of floats."""
        self._graph.input.append(_describe(name, shape))
        return name

    def add_output(self, name: str, tensor: Tensor, shape: Sequence[int]) -> None:
        """Make a tensor an output under another name."""
        self._graph.node.append(onnx.helper.make_node("Identity", [tensor], [name], name=name))
        self._graph.output.append(_describe(name, shape))

    def add(self, operator: str, *inputs: Tensor, **attributes: Any) -> Tensor:
        """Add an operator, and return its output."""
        name = f"{self.scope}/{operator}_{len(self._graph.node)}"
        self._graph.node.append(onnx.helper.make_node(operator, inputs, [name], name=name, **attributes))
        return name

    def floats(self, values: ArrayLike) -> Tensor:
        """Add a constant of floats."""
        return self._add_constant(np.asarray(values, "<f4"), onnx.TensorProto.FLOAT)

    def integers(self, values: Sequence[int]) -> Tensor:
        """Add a constant of integers."""
        return self._add_constant(np.asarray(values, "<i8"), onnx.TensorProto.INT64)

    def _add_constant(self, array: np.ndarray, data_type: int) -> Tensor:
        name = f"{self.scope}/constant_{len(self._graph.initializer)}"
        self._graph.initializer.add(name=name, data_type=data_type, dims=array.shape, raw_data=array.tobytes())
        return name

    def scale(self, tensor: Tensor, factor: ArrayLike, offset: ArrayLike = 0) -> Tensor:
        """Multiply a tensor by a constant and add another, unless that changes nothing."""
        if np.any(np.not_equal(factor, 1)):
            tensor = self.add("Mul", tensor, self.floats(factor))
        if np.any(offset):
            tensor = self.add("Add", tensor, self.floats(offset))
        return tensor

    def clip(self, tensor: Tensor, low: float, high: float) -> Tensor:
        """Limit a tensor's values."""
        return self.add("Clip", tensor, self.floats(low), self.floats(high))

    def slice(self, tensor: Tensor, start: int, end: int, axis: int = 1) -> Tensor:
        """Take a range along an axis, which by default is that of the channels."""
        return self.add("Slice", tensor, self.integers([start]), self.integers([end]), self.integers([axis]))

    def reshape(self, tensor: Tensor, shape: Sequence[int]) -> Tensor:
        """Give a tensor another shape."""
        return self.add("Reshape", tensor, self.integers(shape))

    def concatenate(self, tensors: Sequence[Tensor], axis: int = 1) -> Tensor:
        """Put one tensor or several side by side."""
        if len(tensors) == 1:
            return tensors[0]
        return self.add("Concat", *tensors, axis=axis)

    def finish(self, metadata: Mapping[str, str]) -> bytes:
        """Return the content of the ONNX file."""
        onnx.helper.set_model_props(self._model, dict(metadata))
        content: bytes = self._model.SerializeToString()
        return content


def encode_outputs(shapes: Mapping[Tensor, Sequence[int]]) -> bytes:
    """Return bytes that give a model more outputs when they are appended to it, since protobuf merges what it reads."""
    outputs = [_describe(name, shape) for name, shape in shapes.items()]
    content: bytes = onnx.ModelProto(graph=onnx.GraphProto(output=outputs)).SerializeToString()
    return content


def _describe(name: str, shape: Sequence[int]) -> onnx.ValueInfoProto:
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
