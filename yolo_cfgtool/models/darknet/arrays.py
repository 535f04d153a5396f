"""The arrays of floats that darknet reads for each layer, in the order of its weights file."""

import math
from typing import NamedTuple

from ...core.errors import ConfigError
from ...core.types import Floats
from .config import DarknetConfig
from .layers import Layer
from .operations import BatchNorm, Connected, Constant, Convolution, Other, Recurrent, Shortcut


class Array(NamedTuple):
    """One array of a layer, with a row for each output. Training starts it at random within `start` +- `spread`."""

    rows: int
    columns: int = 1
    start: float = 0
    spread: float = 0


Layout = dict[str, Array]
Arrays = dict[str, Floats]


def count_floats(layout: Layout) -> int:
    """Count the floats of a layer."""
    return sum(array.rows * array.columns for array in layout.values())


def split_arrays(floats: Floats, layout: Layout) -> Arrays:
    """Return views of a layer's floats by their names, each with a row for every output."""
    arrays = {}
    start = 0
    for name, array in layout.items():
        end = start + array.rows * array.columns
        arrays[name] = floats[start:end].reshape(array.rows, array.columns)
        start = end
    return arrays


def list_layouts(config: DarknetConfig) -> list[Layout]:
    """Return the layout of each layer, or raise ConfigError for one that is not known."""
    layouts = []
    for layer in config.layers:
        layout = _lay_out(layer)
        if layout is None or any(min(array.rows, array.columns) < 1 for array in layout.values()):
            what = f"The weights of this [{layer.name}] cannot be counted for {config.trainer_record.title}."
            hint = "`yolo-cfgtool lint` tells if the layer has a fault."
            raise ConfigError(f"{what} {hint}", config.path, layer.section.line)
        layouts.append(layout)
    return layouts


def _lay_out(layer: Layer) -> Layout | None:  # noqa: C901 - one flat case for each kind
    if layer.name not in layer.section.dialect.keys:
        return None
    channels = layer.input.channels or 0
    operation = layer.operation
    match operation:
        case Convolution(shares_weights=False):
            return _lay_out_convolution(operation, channels, operation.filters)
        case Recurrent():
            layout = {}
            for gate, (inputs, outputs) in enumerate(_list_gates(operation, channels)):
                for name, array in _lay_out_convolution(operation.gate, inputs, outputs).items():
                    layout[f"{name} of gate {gate}"] = array
            return layout
        case Connected():
            inputs = math.prod(layer.input.size or (0,)) * channels
            layout = {"biases": Array(operation.outputs), "weights": _lay_out_weights(operation.outputs, inputs)}
            if operation.is_normalised:
                layout |= _lay_out_norm(operation.outputs)
            return layout
        case BatchNorm(has_biases=True):
            return {"biases": Array(channels)} | _lay_out_norm(channels)
        case BatchNorm():
            return _lay_out_norm(channels)
        case Shortcut(weighting="per_feature" | "per_layer"):
            return {"weights": Array(1 + len(layer.sources), start=1)}
        case Shortcut(weighting="per_channel"):
            return {"weights": Array(1 + len(layer.sources), channels, start=1)}
        case Constant():
            count = operation.filters * operation.atoms
            return {"weights": Array(count, start=operation.mean, spread=operation.spread)}
        case Other(has_weights=True):
            return None
    return {}


def _lay_out_convolution(convolution: Convolution, channels: int, filters: int) -> Layout:
    layout = {"biases": Array(filters)}
    if convolution.is_normalised:
        layout |= _lay_out_norm(filters)
    layout["weights"] = _lay_out_weights(filters, channels // convolution.groups * convolution.window.side**2)
    return layout


def _list_gates(recurrent: Recurrent, channels: int) -> list[tuple[int, int]]:
    """Return the inputs and outputs of each convolution inside a recurrent layer."""
    outputs = recurrent.gate.filters
    hidden = recurrent.hidden
    if hidden is not None:
        return [(channels, hidden), (hidden, hidden), (hidden, outputs)]
    gates = []
    if recurrent.has_peepholes:
        gates += [(outputs, outputs)] * 3
    if recurrent.has_bottleneck:
        gates += [(2 * outputs, outputs)]
    else:
        gates += [(outputs, outputs)] * 4
    return gates + [(channels, outputs)] * 4


def _lay_out_norm(outputs: int) -> Layout:
    # Darknet starts the variances at 0, with which a layer cannot be run yet.
    return {"scales": Array(outputs, start=1), "means": Array(outputs), "variances": Array(outputs, start=1)}


def _lay_out_weights(outputs: int, inputs: int) -> Array:
    return Array(outputs, inputs, spread=math.sqrt(2 / max(inputs, 1)))
