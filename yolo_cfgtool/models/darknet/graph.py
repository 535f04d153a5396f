"""A cfg's layers as a graph."""

import math
from collections.abc import Sequence

from ...core.head_kinds import CFG_HEADS
from ..graph import IMAGE, Graph, Node, Role
from ..model import Config
from .shapes import Shape
from .syntax import Cfg, Section

_POOLS = ("maxpool", "local_avgpool")
_UNCOUNTED = ("conv_lstm", "crnn")  # darknet adds up their inner layers


def graph_of(config: Config, cfg: Cfg, shapes: Sequence[Shape]) -> Graph:
    """Make the graph of a cfg, given the shape that each layer puts out."""
    image = Shape(config.size, cfg.net.integer("channels", 0))
    heads = [head.layer or 0 for head in config.heads]
    outputs = {*heads, *((head.layer or 0) - 1 for head in config.heads if cfg.feeding_convolution(head))}
    nodes = []
    for index, (layer, before, shape) in enumerate(zip(cfg.layers, [image, *shapes], shapes, strict=False)):
        named = [
            item.integer + index * (item.integer < 0) for key in reference_keys(layer) for item in layer.items(key)
        ]
        inputs = named if layer.name in ("route", "implicit") else [index - 1, *named]
        grid = shape.known_size
        node = Node(
            kind=layer.name,
            role="output" if index in outputs else _role(layer),
            inputs=tuple(source for source in inputs if IMAGE <= source < index),
            stride=config.size[0] / grid[0] if grid else None,
            width=shape.channels,
            operations=_operations(layer, before, shape),
        )
        nodes.append(node)
    return Graph(nodes, heads, reads_previous=True)


def reference_keys(layer: Section) -> tuple[str, ...]:
    """Return the keys whose values name other layers."""
    return ("layers",) if layer.name == "route" else ("from", "share_index", "embedding_layer")


def _role(layer: Section) -> Role:
    if layer.name == "convolutional":
        special = ("share_index", "antialiasing", "dilation", "stride_x", "stride_y", "padding", "xnor")
        is_plain = layer.integer("groups", 1) == 1 and not any(map(layer.get, special))
        return "convolution" if is_plain else "other"
    if layer.name == "upsample" and layer.integer("stride", 2) == 2:
        return "upsample"
    return "join" if layer.name == "route" else "pool" if layer.name in _POOLS else "other"


def _operations(layer: Section, before: Shape, shape: Shape) -> float | None:
    if layer.name in CFG_HEADS:
        return 0
    if shape.known_size is None or layer.name in _UNCOUNTED:
        return None
    cells = math.prod(shape.known_size)
    channels = before.channels or 0
    if layer.integer("antialiasing", 0):  # it works at full size, and a blur then applies the stride
        cells *= layer.integer("stride", 1) ** 2
    if layer.name == "convolutional":
        window = channels // max(layer.integer("groups", 1), 1) * layer.integer("size", 1) ** 2
        operations = 2 * window * layer.integer("filters", 1) * cells / (32 if layer.integer("xnor", 0) else 1)
        return operations if channels else None
    if layer.name in _POOLS:
        return int(layer.integer("size", layer.integer("stride", 1)) ** 2 * channels * cells)
    if layer.name == "shortcut":
        is_weighted = layer.word("weights_type", "none") != "none"
        return channels * cells * len(layer.items("from")) * (2 if is_weighted else 1)
    return 0
