"""Darknet's activations, made of common operators."""

from .builder import GraphBuilder, Tensor

_EPSILON = 1e-4  # that darknet adds to a sum over the channels


def activate(graph: GraphBuilder, x: Tensor, name: str) -> Tensor:  # noqa: C901 - one flat case for each kind
    """Apply the activation that a cfg calls `name`."""
    match name:
        case "linear":
            return x
        case "leaky" | "revleaky":
            return graph.add("LeakyRelu", x, alpha=0.1)
        case "relie":
            return graph.add("LeakyRelu", x, alpha=0.01)
        case "ramp":
            return graph.scale(graph.add("LeakyRelu", x, alpha=0.1 / 1.1), 1.1)
        case "relu":
            return graph.add("Relu", x)
        case "relu6":
            return graph.clip(x, 0, 6)
        case "hardtan":
            return graph.clip(x, -1, 1)
        case "lhtan":
            return graph.add("Add", graph.scale(x, 0.001), graph.scale(graph.clip(x, 0, 1), 0.999))
        case "plse":
            return graph.add("Add", graph.scale(x, 0.01, 0.5), graph.scale(graph.clip(x, -4, 4), 0.115))
        case "logistic":
            return graph.add("Sigmoid", x)
        case "loggy":
            return graph.scale(graph.add("Sigmoid", x), 2, -1)
        case "tanh":
            return graph.add("Tanh", x)
        case "elu":
            return graph.add("Elu", x, alpha=1.0)
        case "selu":
            return graph.scale(graph.add("Elu", x, alpha=1.6732), 1.0507)
        case "swish":
            return graph.add("Mul", x, graph.add("Sigmoid", x))
        case "mish":
            return _apply_mish(graph, x)
        case "hard_mish":
            return graph.add("Mul", x, graph.clip(graph.scale(x, 0.5, 1), 0, 1))
        case "gelu":
            return _apply_gelu(graph, x)
        case "stair":
            return _apply_stair(graph, x)
        case "normalize_channels":
            return _share_among_channels(graph, graph.add("Relu", x))
        case "normalize_channels_softmax":
            return _share_among_channels(graph, graph.add("Exp", x))
        case "normalize_channels_softmax_maxval":
            lowered = graph.add("Sub", x, graph.add("ReduceMax", x, axes=[1]))
            return _share_among_channels(graph, graph.add("Exp", lowered))
    raise AssertionError(name)  # the refusals come first


def _apply_mish(graph: GraphBuilder, x: Tensor) -> Tensor:
    """tanh(softplus(x)) is w / (2 - w), with w = s * (2 - s) and s the logistic. Softplus is slow in onnxruntime."""
    two = graph.floats(2)
    s = graph.add("Sigmoid", x)
    w = graph.add("Mul", s, graph.add("Sub", two, s))
    return graph.add("Mul", x, graph.add("Div", w, graph.add("Sub", two, w)))


def _apply_gelu(graph: GraphBuilder, x: Tensor) -> Tensor:
    slope = graph.scale(graph.add("Mul", x, x), 0.035677, 0.797885)
    gate = graph.scale(graph.add("Tanh", graph.add("Mul", x, slope)), 0.5, 0.5)
    return graph.add("Mul", x, gate)


def _apply_stair(graph: GraphBuilder, x: Tensor) -> Tensor:
    """A step is flat for one unit, and then rises by one."""
    step = graph.add("Floor", graph.scale(x, 0.5))
    rise = graph.add("Relu", graph.add("Sub", x, graph.scale(step, 2, 1)))
    return graph.add("Add", step, rise)


def _share_among_channels(graph: GraphBuilder, x: Tensor) -> Tensor:
    total = graph.add("ReduceSum", x, graph.integers([1]))
    return graph.add("Div", x, graph.scale(total, 1, _EPSILON))
