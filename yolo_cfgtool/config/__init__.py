"""Files that hold anchors to heads, and new anchors back into their text."""

import os
from collections.abc import Sequence

from ..core.errors import ConfigError
from ..core.model import Config
from ..core.options import ConfigOptions, size_or_none
from ..core.types import Floats, PathArgument, SizeArgument
from .kinds import KINDS, kind_of
from .source import Source


def load_config(path: PathArgument, size: SizeArgument | None = None) -> Config:
    """Read a darknet cfg or a YOLOv5 model yaml. `size` replaces the input size that the file implies."""
    return read_config(os.fspath(path), ConfigOptions(size_or_none("size", size)))


def read_config(path: str, options: ConfigOptions, text: str | None = None) -> Config:
    """`text` stands in for what is on disk."""
    source = Source(path, options)
    if text is not None:
        source.text = text
    config = kind_of(source).read(source)
    if source.refusals:
        raise ConfigError(source.refusals[0].message, path, source.refusals[0].line)
    return config


def rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    """The config's text with these anchors (each head's own, in pixels) and classes. None leaves a thing as it is."""
    return KINDS[config.format].rewrite(config, anchors, classes)
