"""A model yaml's layers as a graph."""

import re
from collections.abc import Sequence

from ..graph import IMAGE, Graph, Node, Role
from .model_file import Layer, ModelFile

# The first argument of these is their width, and any multiple of 8 will do.
_BLOCKS = re.compile(r"C3(Ghost|x)?|Bottleneck(CSP[ABC]?)?|SPPF?|(Ghost)?SPPCSPC|(DW|Ghost|Rep)Conv")
_CONV_GROUPS = 4  # the place of that argument


def graph_of(model: ModelFile, strides: Sequence[float | None]) -> Graph:
    """Make the graph of a model yaml. Its last layer is not a node: the heads are the layers that it reads."""
    nodes = []
    for index, (layer, stride) in enumerate(zip(model.layers[:-1], strides, strict=False)):
        role = _role(layer)
        width = layer.args[0] if role in ("convolution", "block") else None
        nodes.append(Node(layer.module, role, _inputs(layer, index), stride, width))
    return Graph(nodes, [index for index in _inputs(model.head, len(nodes)) if index != IMAGE], reads_previous=False)


def _inputs(layer: Layer, index: int) -> tuple[int, ...]:
    named = (source + index * (source < 0) for source in layer.inputs)
    return tuple(source for source in named if IMAGE <= source < index)


def _role(layer: Layer) -> Role:
    module = layer.module
    args = layer.args
    has_width = bool(args) and type(args[0]) is int
    is_grouped = module.endswith("Conv") and args[_CONV_GROUPS : _CONV_GROUPS + 1] not in ([], [1], [True], [False])
    if module == "Conv" and has_width and not is_grouped:
        is_plain = args[2:3] in ([], [1]) and args[3:4] in ([], [None], ["None"]) and layer.repeats == 1
        return "convolution" if is_plain else "block"
    if _BLOCKS.fullmatch(module) and has_width and not is_grouped:
        return "block"
    if module == "nn.Upsample":
        return "upsample"
    return "join" if module == "Concat" else "pool" if module in ("SP", "nn.MaxPool2d") else "other"
