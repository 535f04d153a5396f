"""A cfg's layers as the graph that a yaml gives too."""

from collections.abc import Sequence

from ..graph import IMAGE, Graph, Node, Role
from ..model import Config
from .layers import Layer
from .operations import ChannelPool, Constant, Convolution, Pool, Route, Upsample
from .syntax import Cfg

# A convolution with one of these is no pattern for a new one.
_SPECIAL_KEYS = ("share_index", "antialiasing", "dilation", "stride_x", "stride_y", "padding", "xnor")


def make_graph(config: Config, cfg: Cfg, layers: Sequence[Layer]) -> Graph:
    """Make the graph of a cfg."""
    heads = [head.layer or 0 for head in config.heads]
    feeders = [(head.layer or 0) - 1 for head in config.heads if cfg.feeding_convolution(head)]
    nodes = []
    for layer in layers:
        role = _find_role(layer)
        if layer.number in heads or layer.number in feeders:
            role = "output"
        stride = None
        if grid := layer.output.known_size:
            stride = config.size[0] / grid[0]
        node = Node(
            kind=layer.name,
            role=role,
            inputs=_list_inputs(layer),
            stride=stride,
            width=layer.output.channels,
            operations=layer.cost,
        )
        nodes.append(node)
    return Graph(nodes, heads, reads_previous=True)


def _list_inputs(layer: Layer) -> tuple[int, ...]:
    inputs = [reference.layer for reference in layer.references]
    if not isinstance(layer.operation, Route | Constant):
        inputs.insert(0, layer.number - 1)
    return tuple(number for number in inputs if IMAGE <= number < layer.number)


def _find_role(layer: Layer) -> Role:
    match layer.operation:
        case Convolution(groups=1, is_transposed=False) if not any(map(layer.section.get, _SPECIAL_KEYS)):
            return "convolution"
        case Upsample(stride=2):
            return "upsample"
        case Route():
            return "join"
        case Pool() | ChannelPool():
            return "pool"
    return "other"
