"""Which floats darknet reads for each layer, in the order of its weights file."""

import math
from typing import NamedTuple

from ...core.errors import ConfigError
from ...core.head_kinds import CFG_HEADS
from ..source import Source
from .config import DarknetConfig
from .shapes import Shape, trace
from .syntax import Section

_WEIGHTLESS = """activation avgpool contrastive cost crop detection dropout empty history l2norm local_avgpool logistic
    maxpool normalization reorg reorg3d route sam scale_channels softmax upsample"""


class Block(NamedTuple):
    """One array of a layer, with a row for each output. Training starts it at random within `start` +- `spread`."""

    rows: int
    columns: int = 1
    start: float = 0
    spread: float = 0


Layout = tuple[Block, ...]


def floats_in(layout: Layout) -> int:
    """Count the floats of a layer."""
    return sum(block.rows * block.columns for block in layout)


def layouts_of(config: DarknetConfig) -> list[Layout]:
    """Return the layout of each layer, or raise ConfigError for one that is not known."""
    net = config.cfg.net
    layers = config.cfg.layers
    image = Shape((net.integer("width", 0), net.integer("height", 0)), net.integer("channels", 0))
    inputs = [image, *trace(layers, image, Source(config.path, config.options))]
    layouts = []
    for layer, before in zip(layers, inputs, strict=False):
        layout = _layout(layer, before) if layer.name in layer.dialect.keys else None
        if layout is None or any(min(block.rows, block.columns) < 1 for block in layout):
            what = f"The weights of this [{layer.name}] cannot be counted for {config.trainer_record.title}."
            raise ConfigError(f"{what} `yolo-cfgtool lint` tells if the layer has a fault.", config.path, layer.line)
        layouts.append(layout)
    return layouts


def _layout(layer: Section, before: Shape) -> Layout | None:
    channels = before.channels or 0
    match layer.name:
        case "convolutional" | "deconvolutional":
            return () if layer.get("share_index") else _convolution(layer, channels, layer.integer("filters", 1), 1)
        case "crnn" | "conv_lstm":
            return tuple(block for sides in _gates(layer, channels) for block in _convolution(layer, *sides, 3))
        case "connected":
            outputs = layer.integer("output", 1)
            weights = _weights(outputs, math.prod(before.size or (0,)) * channels)
            return Block(outputs), weights, *_norm(outputs) * bool(layer.integer("batch_normalize", 0))
        case "batchnorm":
            return (Block(channels), *_norm(channels)) if layer.dialect.batchnorm_biases else _norm(channels)
        case "shortcut":
            each = {"per_feature": 1, "per_layer": 1, "per_channel": channels}.get(layer.word("weights_type"))
            return () if each is None else (Block(1 + len(layer.items("from")), each, start=1),)
        case "implicit":
            count = layer.integer("filters", 128) * layer.integer("atoms", 1)
            return (Block(count, 1, layer.real("mean", 0), layer.real("std", 0.2)),)
    return () if layer.name in (*_WEIGHTLESS.split(), *CFG_HEADS) else None


def _convolution(layer: Section, channels: int, filters: int, usual_size: int) -> Layout:
    inputs = channels // max(layer.integer("groups", 1), 1) * layer.integer("size", usual_size) ** 2
    is_normalised = layer.integer("batch_normalize", 0) or layer.integer("cbn", 0)
    return Block(filters), *(_norm(filters) if is_normalised else ()), _weights(filters, inputs)


def _gates(layer: Section, channels: int) -> list[tuple[int, int]]:
    """Return the inputs and outputs of each convolution inside a recurrent layer."""
    outputs = layer.integer("output", layer.integer("output_filters", 1))
    if layer.name == "crnn":
        hidden = layer.integer("hidden", layer.integer("hidden_filters", 1))
        return [(channels, hidden), (hidden, hidden), (hidden, outputs)]
    peepholes = [(outputs, outputs)] * 3 if layer.integer("peephole", 0) else []
    of_state = [(2 * outputs, outputs)] if layer.integer("bottleneck", 0) else [(outputs, outputs)] * 4
    return [*peepholes, *of_state, *[(channels, outputs)] * 4]


def _norm(outputs: int) -> Layout:
    """Return the scales, means and variances. Darknet starts the last at 0, with which a layer cannot be run yet."""
    return Block(outputs, start=1), Block(outputs), Block(outputs, start=1)


def _weights(outputs: int, inputs: int) -> Block:
    return Block(outputs, inputs, spread=math.sqrt(2 / max(inputs, 1)))
