"""Files that hold anchors to heads, and new anchors back into their text."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import ConfigError
from ..core.options import ConfigOptions
from ..core.project_file import read_models_in
from ..core.types import PathArgument, SizeArgument, TrainerName
from ..core.values import path_of
from ..core.wrong_kind import KindName, refuse_other_kinds
from ..dataset.folders import is_prepared
from .kinds import FileKind, kind_by_name, kind_of
from .model import Config
from .source import AnchorFreeError, Source, split_selector

_READ_KINDS: tuple[KindName, ...] = ("cfg", "yaml", "weights", "onnx", "checkpoint", "names", "other")


def load_config(
    path: PathArgument,
    size: SizeArgument | None = None,
    *,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> Config:
    """Read a file that holds anchors. That of a prepared folder is read as it was prepared.

    Args:
        path: A cfg, model yaml, trained model, deployment file or source file.
        size: The network's input, as one number or (width, height). By default the file tells.
        trainer: The program that reads it. By default the file tells.
        strides: The stride of each head in file order, where they cannot be detected.

    Returns:
        The file's heads and settings.

    Raises:
        ConfigError: The file cannot be read, or holds no anchors.
    """
    return read_config(*path_and_options("path", path, ConfigOptions(size=size, trainer=trainer, strides=strides)))


def as_config(config: Config | PathArgument, size: SizeArgument | None = None) -> Config:
    """Take what a caller gives as `config`: a loaded one, or a path. With a `size`, it is read for that input."""
    if not isinstance(config, Config):
        return read_config(*path_and_options("config", config, ConfigOptions(size=size)))
    if size is None:
        return config
    return read_config(config.path, config.options.but(size=size), config.text or None)


def read_config_with_anchors(config: Config | PathArgument | None, trainer: TrainerName | None) -> Config | None:
    """Take what a caller gives as a trained model's config. That of an anchor-free model is of no use."""
    if config is None or isinstance(config, Config):
        return config
    try:
        return read_config(path_of("config", config), ConfigOptions(trainer=trainer))
    except AnchorFreeError:
        return None


def path_and_options(name: str, config: Config | PathArgument, asked: ConfigOptions) -> tuple[str, ConfigOptions]:
    """Take a path or a loaded config, for a command that reads the file itself. What is `asked` comes first."""
    if not isinstance(config, Config):
        path = path_of(name, config)
        folder = os.path.dirname(path) or os.curdir
        for entry in read_models_in(folder) if is_prepared(folder) else ():
            if entry.is_for(path):
                return path, entry.complete(asked)
        return path, asked
    loaded_with = config.options
    return config.path, asked.but(
        size=asked.size or loaded_with.size,
        trainer=asked.trainer or loaded_with.trainer,
        strides=asked.strides or loaded_with.strides,
    )


def read_config(path: str, options: ConfigOptions, text: str | None = None) -> Config:
    """Read a file that must hold anchors. `text` stands in for what is on disk."""
    config = read_partly(path, options, text)
    if config.refusal:
        raise config.refusal
    return config


def read_partly(path: str, options: ConfigOptions, text: str | None = None) -> Config:
    """Read a file that may tell only a part, such as class names. It then has a `refusal`."""
    path, selector = split_selector(path)
    refuse_other_kinds(path, "a config or a model", _READ_KINDS, ConfigError)
    source = Source(path, options.but(selector=selector) if selector else options, text)
    if not source.first_bytes:
        raise ConfigError("This file is empty. Fetch or save it again.", path)
    kind = kind_of(source)
    is_own = kind.is_binary or (re.search(kind.marker, source.text) and not source.options.selector)
    config = kind.read(source) if is_own else _read_any_text(source, kind)
    if source.refusals:
        raise ConfigError(source.refusals[0].message, path, source.refusals[0].line)
    return config


def _read_any_text(source: Source, kind: FileKind) -> Config:
    """Read a text that lacks the marks of our formats. If it is named as a config, it may still be one."""
    from .class_names import read_names
    from .text.config import read

    failure = None
    if kind.trainer and kind_by_name(source.path) and not source.options.selector:
        try:
            return kind.read(source)
        except ConfigError as error:
            failure = error
            source.refusals.clear()
    config = read(source)
    if config.heads:
        return config
    return read_names(source) or replace(config, refusal=failure or config.refusal)
