"""Finds what belongs to darknet's weights: their cfg, the fork that trained them, and their class names."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.errors import CfgToolError, ConfigError, OptionError
from ..core.files import read_first_bytes
from ..core.options import ConfigOptions
from ..core.project_file import ListedModel, read_models, read_models_below, read_models_in, read_models_of_labels
from ..core.tiles import Tiling
from ..core.types import PathArgument
from ..core.wording import counted, excerpt, option, shortened
from ..dataset.paths import stem_of, suffix_of
from ..dataset.sources.descriptions import read_class_names, require_class_names
from ..models import path_and_options, read_config
from ..models.darknet.config import DarknetConfig
from ..models.model import Config

_STAGE = re.compile(r"(_(best|final|last|ema|\d+)|-start)$")  # what darknet and `update` add to the cfg's name


class DarknetModel(NamedTuple):
    """A trained darknet model."""

    weights: str
    config: DarknetConfig  # at the size that it is to run at
    names: tuple[str, ...] | None
    tiling: Tiling | None  # that it was trained on


def find_darknet_model(
    weights: str,
    *,
    config: Config | PathArgument | None,
    options: ConfigOptions,
    names: str | None,
) -> DarknetModel:
    """Complete what the caller says about some weights.

    Args:
        weights: The file.
        config: Their cfg. By default that of the same name, or else the project's.
        options: The trainer and the size. By default those of the project that lists the cfg.
        names: A file of class names. By default the project's, or the one that is named like the cfg.
    """
    read_first_bytes(weights, 1, ConfigError)  # so that a mistyped name is reported as that
    path, options = path_and_options("config", config or find_cfg(weights), options)
    entries = [entry for entry in (*read_models(), *read_models_in(os.path.dirname(path) or ".")) if entry.is_for(path)]
    options = options.but(
        trainer=options.trainer or _read_setting(entries, "trainer"),
        size=options.size or _read_setting(entries, "size"),
    )
    loaded = _read_cfg(path, options, config)
    tilings = [tiling for entry in entries if (tiling := entry.read_tiling())]
    class_names = _find_names(loaded, entries)
    if names is not None:
        class_names = read_names_for(names, loaded.class_count or 0)
    return DarknetModel(weights, loaded, class_names, next(iter(tilings), None))


def read_names_for(path: str, classes: int) -> tuple[str, ...]:
    """Read a name for each of a model's classes, or raise OptionError. 0 stands for an unknown number."""
    names = require_class_names(path).names
    if classes and len(names) != classes:
        what = f"This names {counted(len(names), 'class')}, but the model has {classes}."
        raise OptionError(f"{what} Give the names that it was trained with.", path)
    return names


def _read_cfg(path: str, options: ConfigOptions, given: object) -> DarknetConfig:
    text = None
    if isinstance(given, DarknetConfig):
        text = given.text  # it may not have been written yet
    config = read_config(path, options, text)
    if not isinstance(config, DarknetConfig):
        raise ConfigError("This is no darknet cfg. Give the cfg that the weights were trained with.", path)
    return config


def find_cfg(weights: str, labels: Sequence[str] = ()) -> str:
    """Return the cfg of some weights. `labels` are the sources of the same command, and may be a prepared folder."""
    for candidates in _list_candidates(weights, labels):
        found = list(dict.fromkeys(path for path in candidates if suffix_of(path) == ".cfg" and os.path.isfile(path)))
        if len(found) == 1:
            return found[0]
        if found:
            what = f"These weights could belong to any of {shortened(found)}."
            raise OptionError(f"{what} Name their cfg with {option('config')}.", weights)
    raise OptionError(f"Darknet's weights need the cfg that they were trained with. Pass {option('config')}.", weights)


def _list_candidates(weights: str, labels: Sequence[str]) -> Iterator[list[str]]:
    """Yield cfgs, the surest first. Darknet writes its weights into `backup`, below the folder of the cfg."""
    yield [stem_of(weights) + ".cfg"]
    folder = os.path.dirname(weights) or os.curdir
    folders = [folder]
    if os.path.basename(os.path.abspath(folder)) == "backup":
        folders.append(os.path.normpath(os.path.join(folder, os.pardir)))
    name = _STAGE.sub("", stem_of(os.path.basename(weights))) + ".cfg"
    projects = [entry for home in folders for entry in read_models_in(home)]
    of_labels = [entry for source in labels for entry in read_models_of_labels(source)]
    projects += of_labels
    projects += read_models() or read_models_below()
    configs = [entry.config for entry in projects]
    # A project's cfg comes before a stock one of the same name, which has other anchors.
    for config in configs:
        if os.path.basename(config) == name and os.path.dirname(os.path.abspath(config)) in map(
            os.path.abspath, folders
        ):
            yield [config]
    yield [config for config in configs if os.path.basename(config) == name]
    yield [os.path.normpath(os.path.join(home, name)) for home in folders]
    yield [entry.config for entry in of_labels]
    yield configs


def _read_setting(entries: Sequence[ListedModel], key: str) -> Any:
    for entry in entries:
        if key in entry.settings:
            try:
                return entry.read_setting(key)
            except (ValueError, OptionError):
                raise OptionError(
                    f"`{key}` cannot be {excerpt(entry.settings[key])}. Correct it.", entry.file
                ) from None
    return None


def _find_names(config: DarknetConfig, entries: Sequence[ListedModel]) -> tuple[str, ...] | None:
    descriptions = [path for entry in entries for path in entry.labels if suffix_of(path) in (".data", ".yaml", ".yml")]
    for path in filter(None, [*descriptions, _read_setting(entries, "names"), stem_of(config.path) + ".names"]):
        with suppress(CfgToolError):  # the data need not be on this machine
            names = read_class_names(path)
            if len(names) == config.class_count:
                return names
    return None
