"""Fills in the flags that the user did not type: from the nearest project file, and then from a prepared folder's."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence

from ..core.errors import OptionError
from ..core.options import FLAGS
from ..core.project_file import PROJECT_FILE, ListedModel, read_models_in, read_models_of_labels
from ..core.wording import excerpt
from ..core.wrong_kind import is_darknet_weights


def each_config(
    flags: Namespace, models: Sequence[ListedModel], needs_config: bool = True
) -> Iterator[tuple[str, Namespace]]:
    """Yield the configs that were named, or else those of the project file, each with its settings."""
    paths = flags.configs
    labels = getattr(flags, "labels", None) or []
    if not paths and len(labels) == 1 and os.path.isdir(labels[0]) and read_models_in(labels[0]):
        paths = labels
    if not (models or paths):
        ways = "Name one" if needs_config else "Name one, pass --labels alone"
        raise OptionError(f"There is no config to read. {ways}, or list it in a {PROJECT_FILE}.")
    for path in paths:
        for config in _configs_at(path, needs_config):
            entries: list[ListedModel | None] = [model for model in models if model.is_for(config)]
            for entry in entries or [None]:
                yield config, fill_flags(flags, config, entry, folder=path if os.path.isdir(path) else None)
    if not paths:
        for model in models:
            if model.config or not needs_config:
                yield model.config, fill_flags(flags, model.config, model)


def _configs_at(path: str, needs_config: bool) -> list[str]:
    """Return a config itself, or those of a prepared folder. One without a config gives an empty name."""
    if not os.path.isdir(path):
        return [path]
    models = read_models_in(path)
    if not models:
        what = f"This folder has no {PROJECT_FILE}, so `prepare` did not make it."
        raise OptionError(f"{what} Name a config, and give a folder of labels to --labels.", path)
    configs = [model.config for model in models if model.config or not needs_config]
    if not configs:
        raise OptionError("This folder has no config, and so no anchors. `audit` and `evaluate` take it.", path)
    return list(dict.fromkeys(configs))


def fill_flags(flags: Namespace, config: str, entry: ListedModel | None, folder: str | None = None) -> Namespace:
    """Return the flags for one config, with the settings of its entry and of the prepared folder that it belongs to."""
    filled = Namespace(**vars(flags))
    if entry:
        _apply(entry, filled)
    own = _find_prepared_entry(config, getattr(filled, "labels", None), folder)
    if own:
        _apply(own, filled)
    # Training starts in a prepared folder, unless the user has typed the file that the trainer is to be given.
    typed = getattr(flags, "labels", None)
    home = own or entry
    if home and home.start and (not typed or os.path.isdir(typed[0])):
        labels = getattr(filled, "labels", None) or []
        is_own_folder = list(map(os.path.abspath, labels)) == [os.path.abspath(home.start)]
        if is_own_folder:
            filled.labels = home.labels
        if is_own_folder or home.has_labels(labels):
            filled.start = home.start
    filled.is_listed = bool(entry or own) and (not flags.configs or "PRE_COMMIT" in os.environ)
    return filled


def fill_model_flags(flags: Namespace, models: Sequence[ListedModel]) -> Namespace:
    """Return the flags of a command that runs a model, with the settings of its config's entry or of the only entry."""
    entries = [model for model in models if flags.config is None or model.is_for(flags.config)]
    entry = None
    if len(entries) == 1 and (flags.config or not getattr(flags, "labels", None)):
        entry = entries[0]
    filled = fill_flags(flags, flags.config or "", entry)
    typed_only = ["against", "report", "draw", "names", "trainer"]  # in a project file, these are for other commands
    if is_darknet_weights(flags.configs[0]):
        typed_only += ["size", "tile", "overlap"]  # the weights lead to the entry of their own cfg
    elif entry and entry.config.endswith(".cfg") and not flags.config:
        typed_only += ["tile", "overlap"]  # an export of that cfg records them
    for name in typed_only:
        setattr(filled, name, getattr(flags, name, None))
    return filled


def _find_prepared_entry(config: str, labels: Sequence[str] | None, folder: str | None) -> ListedModel | None:
    """Look in the config's own folder, and then in that of the labels if it has a config of the same kind."""
    beside = folder or os.path.dirname(config)
    for model in (beside and read_models_in(beside)) or ():
        if model.is_for(config) or not (config or model.config):
            return model
    suffix = os.path.splitext(config)[1]
    for model in read_models_of_labels(labels[0]) if labels and len(labels) == 1 else ():
        if not config or suffix == os.path.splitext(model.config)[1]:
            return model
    return None


def _apply(entry: ListedModel, flags: Namespace) -> None:
    """Set those of an entry's settings that the command has, and that are not set yet."""
    for key, value in entry.settings.items():
        name = FLAGS[key].name
        if getattr(flags, name, False) is None:
            try:
                setattr(flags, name, entry.read_setting(key))
            except (ValueError, OptionError):
                hint = f"`yolo-cfgtool {flags.command} --help` says what --{key} takes."
                raise OptionError(f"`{key}` cannot be {excerpt(value)}. {hint}", entry.file) from None
