"""Darknet's .weights. They hold no anchors, and darknet loads a file of any length, so their size is all to go by."""

import math
import os
import struct
from collections.abc import Iterator

from ...core import codes
from ...core.errors import ConfigError
from ...core.files import read_opening
from ...core.head_kinds import CFG_HEADS
from ...core.problems import Problem
from ...core.wording import counted
from ..model import Config
from ..source import Source
from .config import DarknetConfig
from .shapes import Shape, trace
from .syntax import Section

_WEIGHTLESS = {
    "activation",
    "avgpool",
    "contrastive",
    "cost",
    "crop",
    "detection",
    "dropout",
    "empty",
    "history",
    "l2norm",
}
_WEIGHTLESS |= {
    "local_avgpool",
    "logistic",
    "maxpool",
    "normalization",
    "reorg",
    "reorg3d",
    "route",
    "sam",
    "scale_channels",
}
_WEIGHTLESS |= {"softmax", "upsample", *CFG_HEADS}


def read(source: Source) -> Config:
    raise ConfigError(
        "This holds darknet weights, which have no anchors. Give their cfg, and `compare` the two.", source.path
    )


def measure(config: Config, path: str) -> Iterator[Problem]:
    """Compare the length of a weights file with what a cfg needs."""
    if not isinstance(config, DarknetConfig):
        raise ConfigError("This holds darknet weights, which can be compared only with a cfg.", path)
    opening = read_opening(path, 8, ConfigError).ljust(8, b"\0")
    major, minor = struct.unpack("<2i", opening)
    header = 20 if major * 10 + minor >= 2 else 16
    floats, per_class = _floats(config)
    if (size := os.path.getsize(path)) == (needed := header + 4 * floats):
        return
    what = f"This has {size:,} bytes, but {config.path} needs {needed:,}."
    hint = "Give the cfg that the weights were trained with."
    more, rest = divmod(size - needed, 4 * per_class) if per_class else (0, 1)
    if not rest and (classes := config.heads[0].class_count + more) > 0:
        what += f" That suits {counted(classes, 'class')}, not {config.heads[0].classes}."
    elif size < needed:
        hint += " If they are cut off, fetch them again."
    yield codes.WEIGHTS.on_line(None, f"{what} Darknet would load them without a warning.", hint)


def _floats(config: DarknetConfig) -> tuple[int, int]:
    """Count the cfg's weights, and how many more each further class would take."""
    cfg = config.cfg
    net = cfg.sections[0]
    image = Shape((net.integer("width", 0), net.integer("height", 0)), net.integer("channels", 0))
    inputs = [image, *trace(cfg.layers, image, Source(config.path, config.options))]
    counts = [_layer_floats(layer, before, config.path) for layer, before in zip(cfg.layers, inputs, strict=False)]
    fed = [(head, layer) for head in config.heads if (layer := cfg.feeding_convolution(head))]
    return sum(counts), sum(
        len(head.mask) * counts[(head.layer or 0) - 1] // max(layer.integer("filters", 1), 1) for head, layer in fed
    )


def _layer_floats(layer: Section, before: Shape, path: str) -> int:
    channels, biases, kind = (
        before.channels or 0,
        4 if layer.integer("batch_normalize", 0) else 1,
        layer.word("weights_type"),
    )
    window = channels // max(layer.integer("groups", 1), 1) * layer.integer("size", 1) ** 2
    by_layer = {
        **dict.fromkeys(_WEIGHTLESS, 0),
        **dict.fromkeys(
            ("convolutional", "deconvolutional"),
            0 if layer.get("share_index") else layer.integer("filters", 1) * (window + biases),
        ),
        "connected": layer.integer("output", 1) * (math.prod(before.size or (0,)) * channels + biases),
        "batchnorm": 4 * channels,
        "shortcut": (1 + len(layer.items("from")))
        * {"per_feature": 1, "per_layer": 1, "per_channel": channels}.get(kind, 0),
        "implicit": layer.integer("filters", 128) * layer.integer("atoms", 1),
    }
    if layer.name not in by_layer or (by_layer[layer.name] and not channels):
        raise ConfigError(
            f"The weights of this [{layer.name}] cannot be counted. Compare another file.", path, layer.line
        )
    return by_layer[layer.name]
