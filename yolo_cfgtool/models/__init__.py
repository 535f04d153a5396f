"""Files that hold anchors to heads, and new anchors back into their text."""

import os
from collections.abc import Callable, Sequence

from ..core.errors import ConfigError
from ..core.model import Config
from ..core.options import ConfigOptions, size_or_none
from ..core.trainers import TrainerName
from ..core.types import Floats, PathArgument, SizeArgument
from .kinds import KINDS, kind_of
from .source import Source, to_bytes


def load_config(
    path: PathArgument,
    size: SizeArgument | None = None,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> Config:
    """Read a file that holds anchors. The other arguments replace what the file implies."""
    return read_config(os.fspath(path), ConfigOptions(size_or_none("size", size), trainer, strides))


def read_config(path: str, options: ConfigOptions, text: str | None = None) -> Config:
    """`text` stands in for what is on disk."""
    source = Source(path, options)
    if text is not None:
        source.opening = to_bytes(text)
    if not source.opening:
        raise ConfigError("is empty; fetch or save it again", path)
    config = kind_of(source).read(source)
    if source.refusals:
        raise ConfigError(source.refusals[0].message, path, source.refusals[0].line)
    return config


def rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    """The config's text with these anchors (each head's own, in pixels) and classes. None leaves a thing as it is."""
    return rewriter_of(config)(config, anchors, classes)


def rewriter_of(config: Config) -> Callable[[Config, Sequence[Floats] | None, int | None], str]:
    if (rewriter := KINDS[config.format].rewrite) is None:
        raise ConfigError(
            "is a trained model or an archive, which is never written; update its config or settings", config.path
        )
    return rewriter
