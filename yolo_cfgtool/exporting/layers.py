"""Each of darknet's layers as operators. Where its CPU and GPU code differ, this follows the GPU, which trains."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.types import Floats
from ..models.darknet.arrays import Arrays
from ..models.darknet.layers import Layer
from ..models.darknet.operations import (
    Activation,
    BatchNorm,
    ChannelPool,
    Connected,
    Constant,
    Convolution,
    GlobalPool,
    Pool,
    Product,
    Reorg,
    Route,
    Shortcut,
    Upsample,
    Window,
)
from ..models.darknet.shapes import Shape
from .activations import activate
from .builder import GraphBuilder, Tensor

_NORM_EPSILON = 1e-5
_SHORTCUT_EPSILON = 1e-4
_LOWEST_SHORTCUT_WEIGHT = 0.001
_BLURS = {2: (1 / 2, 1 / 2), 3: (1 / 4, 1 / 2, 1 / 4)}  # along one axis, by the side of the window

Source = tuple[Tensor, Shape]


def add_layer(graph: GraphBuilder, layer: Layer, arrays: Arrays, outputs: Mapping[int, Source]) -> Tensor:
    """Add a layer.

    Args:
        graph: The model so far.
        layer: One that `refusals` lets through.
        arrays: Its weights.
        outputs: What the earlier layers put out, by their numbers. The image has the number -1.
    """
    named = [outputs[number] for number in layer.sources]
    operation = layer.operation
    if isinstance(operation, Route):
        return _add_route(graph, operation, named)
    if isinstance(operation, Constant):
        return graph.floats(arrays["weights"].reshape(1, *layer.output.dimensions))
    x, _ = outputs[layer.number - 1]
    x = activate(graph, _add_operation(graph, x, layer, arrays, named), layer.activation)
    if isinstance(operation, Convolution | Pool) and operation.blur:
        return _add_blur(graph, x, operation.blur, layer.output)
    return x


def _add_operation(  # noqa: C901 - one flat case for each kind
    graph: GraphBuilder, x: Tensor, layer: Layer, arrays: Arrays, named: Sequence[Source]
) -> Tensor:
    operation = layer.operation
    channels, height, width = layer.input.dimensions
    match operation:
        case Convolution():
            side = operation.window.side
            kernel = _fold_norm(graph, arrays, (operation.filters, -1, side, side))
            return graph.add("Conv", x, *kernel, group=operation.groups, **_describe_window(operation.window))
        case Connected():
            kernel = _fold_norm(graph, arrays, (operation.outputs, channels, height, width))
            return graph.add("Conv", x, *kernel, kernel_shape=[height, width])
        case BatchNorm():
            factors, offsets = _find_norm(arrays)
            return graph.scale(x, factors.reshape(1, -1, 1, 1), offsets.reshape(1, -1, 1, 1))
        case Pool():
            return _add_pool(graph, x, operation, layer)
        case ChannelPool():
            groups = graph.reshape(x, [1, -1, operation.channels, height * width])
            return graph.reshape(graph.add("ReduceMax", groups, axes=[1]), [1, *layer.output.dimensions])
        case GlobalPool():
            return graph.add("GlobalAveragePool", x)
        case Upsample():
            return _add_upsample(graph, x, operation)
        case Reorg():
            return _add_reorg(graph, x, operation, layer)
        case Shortcut():
            return _add_shortcut(graph, x, operation, layer, arrays, named)
        case Product():
            other, _ = named[0]
            if operation.factor_per == "cell" and channels > 1:
                x = graph.slice(x, 0, 1)
            return graph.add("Mul", other, x)
        case Activation():
            return x
    raise AssertionError(layer.name)  # the refusals come first


def _find_norm(arrays: Arrays) -> tuple[Floats, Floats]:
    """Return the factor and the offset that a layer's batch norm and biases come to, with a row for each output."""
    biases = arrays.get("biases", np.zeros(1))
    if "scales" not in arrays:
        return np.ones_like(biases), biases
    factors = arrays["scales"] / np.sqrt(arrays["variances"].astype(float) + _NORM_EPSILON)
    return factors.astype(np.float32), biases - arrays["means"] * factors


def _fold_norm(graph: GraphBuilder, arrays: Arrays, shape: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Return a kernel and biases that do the batch norm's work too."""
    factors, offsets = _find_norm(arrays)
    return graph.floats((arrays["weights"] * factors).reshape(shape)), graph.floats(offsets.ravel())


def _describe_window(window: Window) -> dict[str, list[int]]:
    across, down = window.strides
    return {
        "kernel_shape": [window.side] * 2,
        "strides": [down, across],
        "pads": [window.padding // 2 * window.dilation] * 4,
        "dilations": [window.dilation] * 2,
    }


def _add_blur(graph: GraphBuilder, x: Tensor, blur: Window, output: Shape) -> Tensor:
    channels, _, _ = output.dimensions
    kernel = np.tile(np.outer(_BLURS[blur.side], _BLURS[blur.side]), (channels, 1, 1, 1))
    return graph.add("Conv", x, graph.floats(kernel), group=channels, **_describe_window(blur))


def _add_pool(graph: GraphBuilder, x: Tensor, pool: Pool, layer: Layer) -> Tensor:
    """Darknet puts the smaller half of the padding first. At the end, only what a window reaches is added."""
    window = pool.window
    strides = window.strides[::-1]
    start = window.padding // 2
    ends = []
    for length, places, stride in zip(layer.input.dimensions[1:], layer.unblurred.dimensions[1:], strides, strict=True):
        ends.append(max((places - 1) * stride + window.side - start - length, 0))
    attributes = {"kernel_shape": [window.side] * 2, "strides": strides, "pads": [start, start, *ends]}
    if pool.takes == "max":
        return graph.add("MaxPool", x, **attributes)
    return graph.add("AveragePool", x, count_include_pad=0, **attributes)


def _add_upsample(graph: GraphBuilder, x: Tensor, upsample: Upsample) -> Tensor:
    stride = abs(upsample.stride)
    if upsample.stride < 0:
        means = graph.add("AveragePool", x, kernel_shape=[stride] * 2, strides=[stride] * 2)
        return graph.scale(means, upsample.scale * stride**2)
    scales = graph.floats([1, 1, stride, stride])
    x = graph.add(
        "Resize", x, "", scales, mode="nearest", nearest_mode="floor", coordinate_transformation_mode="asymmetric"
    )
    return graph.scale(x, upsample.scale)


def _add_reorg(graph: GraphBuilder, x: Tensor, reorg: Reorg, layer: Layer) -> Tensor:
    """Darknet shuffles the values as if they had another shape, which for [reorg] is not even that of the output."""
    channels, height, width = layer.input.dimensions
    if reorg.is_3d:
        channels, height, width = layer.output.dimensions
    stride = reorg.stride
    planes = channels // stride**2
    if reorg.is_reversed:
        blocks = graph.reshape(x, [stride, stride, planes * height, width])
        order = [2, 0, 3, 1]
    else:
        blocks = graph.reshape(x, [planes * height, stride, width, stride])
        order = [1, 3, 0, 2]
    return graph.reshape(graph.add("Transpose", blocks, perm=order), [1, *layer.output.dimensions])


def _add_route(graph: GraphBuilder, route: Route, named: Sequence[Source]) -> Tensor:
    parts = []
    for tensor, shape in named:
        if route.groups > 1:
            channels = shape.dimensions[0] // route.groups
            tensor = graph.slice(tensor, route.group * channels, (route.group + 1) * channels)
        parts.append(tensor)
    return graph.concatenate(parts)


def _add_shortcut(
    graph: GraphBuilder, x: Tensor, shortcut: Shortcut, layer: Layer, arrays: Arrays, named: Sequence[Source]
) -> Tensor:
    """Each named layer is added to as many channels as the two have in common."""
    channels, height, width = layer.input.dimensions
    weights = np.broadcast_to(_weigh_inputs(shortcut, arrays, len(named)), (1 + len(named), channels))
    weights = weights.reshape(-1, 1, channels, 1, 1)
    own_factor, other_factor = shortcut.factors
    x = graph.scale(x, weights[0])
    for (other, shape), other_weights in zip(named, weights[1:], strict=True):
        other_channels, _, other_width = shape.dimensions
        shared = min(channels, other_channels)
        if other_channels > shared:
            other = graph.slice(other, 0, shared)
        if shape.size != layer.input.size:
            other = graph.add("MaxPool", other, kernel_shape=[1, 1], strides=[other_width // width] * 2)
            other = graph.slice(graph.slice(other, 0, height, axis=2), 0, width, axis=3)
        other = graph.scale(other, other_weights[:, :shared] * other_factor)
        if shared == channels:
            x = graph.add("Add", graph.scale(x, own_factor), other)
        else:
            added = graph.add("Add", graph.scale(graph.slice(x, 0, shared), own_factor), other)
            x = graph.concatenate([added, graph.slice(x, shared, channels)])
    return x


def _weigh_inputs(shortcut: Shortcut, arrays: Arrays, named: int) -> Floats:
    """Return the weights of a shortcut as darknet runs it, with a row for each input."""
    if shortcut.weighting == "none":
        return np.ones((1 + named, 1))
    weights = arrays["weights"].astype(float)
    if shortcut.normalisation == "none":
        return weights
    if shortcut.normalisation == "softmax":
        weights = np.exp(weights - weights.max(axis=0))
    else:
        weights = np.maximum(weights, _LOWEST_SHORTCUT_WEIGHT)
    shares: Floats = weights / (weights.sum(axis=0) + _SHORTCUT_EPSILON)
    return shares
