"""Darknet's .weights: a short header, and then the floats of each layer with nothing between them."""

import os
import struct
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from ...core import codes
from ...core.errors import ConfigError
from ...core.files import read_first_bytes, unreadable
from ...core.problems import Problem
from ...core.types import Floats
from ...core.wording import counted
from ..model import Config
from ..source import Source
from .arrays import Arrays, Layout, count_floats, list_layouts, split_arrays
from .config import DarknetConfig

NEW_HEADER = struct.pack("<3iQ", 0, 2, 5, 0)  # the format's version, and no images seen

# With these, darknet loads a layer otherwise than it saves it.
_LOADING_KEYS = ("dontload", "dontloadscales", "dontsave", "flipped", "numload")


def read(source: Source) -> Config:
    """Refuse weights where a config is wanted."""
    what = "This holds darknet weights, which have no anchors."
    raise ConfigError(f"{what} Give their cfg, or `export` them with it.", source.path)


def measure(config: Config, path: str) -> Iterator[Problem]:
    """Compare the length of a weights file with what a cfg needs."""
    if not isinstance(config, DarknetConfig):
        raise ConfigError("This holds darknet weights, which can be compared only with a cfg.", path)
    header = _header_bytes(path) or len(NEW_HEADER)
    layouts = list_layouts(config)
    if os.path.getsize(path) != header + 4 * sum(map(count_floats, layouts)):
        what, hint = _misfit(config, layouts, path, header)
        yield codes.WEIGHTS.on_line(None, f"{what} Darknet would misread them, or stop.", hint)


def read_layers(config: DarknetConfig, path: str) -> list[Floats]:
    """Return the floats of each layer that a file holds. It may be cut after any layer."""
    for layer in config.cfg.layers:
        for key in (key for key in _LOADING_KEYS if layer.integer(key, 0)):
            what = f"With `{key}`, darknet loads this [{layer.name}] otherwise than it saves it."
            raise ConfigError(
                f"{what} Remove that key, if the weights were saved by this cfg.", config.path, layer.line_of(key)
            )
    header = _header_bytes(path)
    layouts = list_layouts(config)
    if header is None:
        raise ConfigError("This holds no darknet weights. If a download has failed, fetch the file again.", path)
    ends = list(accumulate(map(count_floats, layouts)))
    count = (os.path.getsize(path) - header) / 4
    if not count or count not in ends:
        raise ConfigError(" ".join(_misfit(config, layouts, path, header)), path)
    try:
        floats = np.fromfile(path, "<f4", offset=header)
    except OSError as error:
        raise unreadable(path, error, ConfigError) from None
    layers = np.split(floats, [end for end in ends if end <= count])[:-1]
    for index, values in enumerate(layers):
        if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
            raise ConfigError(f"Layer {index} holds NaN, as after training has diverged. Give earlier weights.", path)
    return layers


def read_arrays(config: DarknetConfig, path: str) -> list[Arrays]:
    """Return the arrays of each layer, from a file that must hold them all."""
    layouts = list_layouts(config)
    layers = read_layers(config, path)
    if len(layers) < len(layouts):
        what = (
            f"This ends after layer {len(layers) - 1} of {len(layouts)}, as the weights that training starts from do."
        )
        raise ConfigError(f"{what} Give trained weights, and the cfg that they were trained with.", path)
    arrays = [split_arrays(floats, layout) for floats, layout in zip(layers, layouts, strict=True)]
    for index, named in enumerate(arrays):
        if "variances" in named and named["variances"].min() < 0:
            what = f"Layer {index} would have a variance below 0, so these are not the weights of {config.path}."
            raise ConfigError(f"{what} Give the cfg that they were trained with.", path)
    return arrays


def _header_bytes(path: str) -> int | None:
    """Return the length of the header, or None if there is none. From version 0.2, its last number has 8 bytes."""
    major, minor, revision = struct.unpack("<3I", read_first_bytes(path, 12, ConfigError).ljust(12, b"\xff"))
    if max(major, minor, revision) >= 1000:
        return None
    return 20 if major * 10 + minor >= 2 else 16


def _misfit(config: DarknetConfig, layouts: list[Layout], path: str, header: int) -> tuple[str, str]:
    """Say how a file's length differs from what a cfg needs, and what to do."""
    size = os.path.getsize(path)
    needed = header + 4 * sum(map(count_floats, layouts))
    what = f"This has {size:,} bytes, but {config.path} needs {needed:,}."
    hint = "Give the cfg that the weights were trained with."
    fed = [(head, layouts[(head.layer or 0) - 1]) for head in config.heads if config.cfg.feeding_convolution(head)]
    per_class = 4 * sum(len(head.mask) * block.columns for head, layout in fed for block in layout.values())
    more, rest = divmod(size - needed, per_class) if per_class else (0, 1)
    if not rest and (classes := config.heads[0].class_count + more) > 0:
        return f"{what} That suits {counted(classes, 'class')}, not {config.heads[0].classes}.", hint
    return what, f"{hint} If they are cut off, fetch them again." if size < needed else hint
