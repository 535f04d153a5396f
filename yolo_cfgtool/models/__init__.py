"""Files that hold anchors to heads, and new anchors back into their text."""

import os
from collections.abc import Sequence

from ..core.errors import ConfigError
from ..core.options import path_of, size_or_none
from ..core.types import PathArgument, SizeArgument
from ..trainers import TrainerName
from .kinds import kind_of
from .model import Config, ConfigOptions
from .source import Source


def load_config(
    path: PathArgument,
    size: SizeArgument | None = None,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> Config:
    """Read a file that holds anchors. The other arguments replace what the file implies."""
    return read_config(os.fspath(path), ConfigOptions(size_or_none("size", size), trainer, strides))


def as_config(config: Config | PathArgument) -> Config:
    """Take what a caller gives as `config`: a loaded one, or a path."""
    return config if isinstance(config, Config) else read_config(path_of("config", config), ConfigOptions())


def path_and_options(name: str, config: Config | PathArgument, asked: ConfigOptions) -> tuple[str, ConfigOptions]:
    """Take a path or a loaded config, for a command that reads the file itself. What is `asked` comes first."""
    if not isinstance(config, Config):
        return path_of(name, config), asked
    own = config.options
    return config.path, ConfigOptions(
        asked.size or own.size, asked.trainer or own.trainer, asked.strides or own.strides
    )


def read_config(path: str, options: ConfigOptions, text: str | None = None) -> Config:
    """`text` stands in for what is on disk."""
    source = Source(path, options, text)
    if not source.opening:
        raise ConfigError("is empty; fetch or save it again", path)
    config = kind_of(source).read(source)
    if source.refusals:
        raise ConfigError(source.refusals[0].message, path, source.refusals[0].line)
    return config
