"""The project file: yolo-cfgtool.toml, or [tool.yolo-cfgtool] in pyproject.toml."""

import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import limits
from .errors import OptionError
from .files import read_bytes
from .options import FLAGS, ConfigOptions, TileOptions
from .text import BOM, to_text
from .tiles import Tiling, choose_tiling
from .wording import excerpt

VERSION = 1  # of the format. A file that states none has the first
PROJECT_FILE = "yolo-cfgtool.toml"

_NAME = "yolo-cfgtool"


class ListedModel(NamedTuple):
    """One entry of a project file."""

    file: str
    config: str  # empty for data alone
    compare: list[str]
    settings: dict[str, Any]  # by long flag, without its dashes
    start: str = ""  # the folder that its training starts in, if that is not the working directory

    def is_for(self, path: str) -> bool:
        """Tell whether this is the entry of a config."""
        return bool(self.config) and "\0" not in path and os.path.realpath(path) == os.path.realpath(self.config)

    @property
    def labels(self) -> list[str]:
        """Its label sources, as seen from the working directory."""
        return [_beside(self.file, str(path)) for path in _as_list(self.settings.get("labels", []))]

    def has_labels(self, paths: Sequence[str]) -> bool:
        """Tell whether this is the entry of some labels."""
        return list(map(os.path.abspath, self.labels)) == list(map(os.path.abspath, paths))

    def read_tiling(self) -> Tiling | None:
        """Return the tiles that its labels are cut into, if it states their size."""
        try:
            given = {key: self.read_setting(key) for key in ("tile", "overlap") if key in self.settings}
            options = TileOptions(**given)
        except (ValueError, OptionError):
            raise OptionError("`tile` or `overlap` cannot be read. Give a size and a share.", self.file) from None
        if not isinstance(options.tile, tuple):
            return None
        return choose_tiling(options.tile, options.overlap, input_size=options.tile)

    def complete(self, options: ConfigOptions) -> ConfigOptions:
        """Fill in what it states of its config, where some options are silent."""
        keys = [key for key in ("trainer", "size", "strides") if key in self.settings and not getattr(options, key)]
        try:
            return options.but(**{key: self.read_setting(key) for key in keys})
        except (ValueError, OptionError):
            raise OptionError("`trainer`, `size` or `strides` cannot be read. Correct it.", self.file) from None

    def read_setting(self, key: str) -> Any:
        """Return a setting as its flag would give it, or raise ValueError or OptionError."""
        value = self.settings[key]
        kind = FLAGS[key].kind
        values = _as_list(value)
        allowed = (bool,) if kind.parse is None else (str, int, float)
        if key == "tile" and isinstance(value, bool):
            return value
        if not values or not all(type(item) in allowed for item in values):
            raise ValueError
        if kind.parse is None:
            return all(values)
        words = [_beside(self.file, str(item)) if kind.is_path else str(item) for item in values]
        if kind.repeats:
            return words
        word = ("x" if key.endswith(("size", "tile")) else ",").join(words)
        if kind.choices and word not in kind.choices:
            raise ValueError
        return kind.parse(word)


def read_models() -> list[ListedModel]:
    """Return the entries of the nearest project file, from the working directory up to the repository's root."""
    folder = os.getcwd()
    while (models := _models_in(folder)) is None:
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return []
        folder = os.path.dirname(folder)
    return models


def read_models_below() -> list[ListedModel]:
    """Return the entries of the project files in the working directory's own subfolders."""
    folders = sorted(entry.name for entry in os.scandir() if entry.is_dir() and not entry.name.startswith("."))
    prepared = [folder for folder in folders if os.path.isfile(os.path.join(folder, PROJECT_FILE))]
    return [model for folder in prepared for model in read_models_in(folder)]


def read_models_in(folder: str) -> list[ListedModel]:
    """Return the entries of a folder's own project file. Their training is taken to start there."""
    models = None if "\0" in folder else _models_in(folder)
    return [model._replace(start=folder) for model in models or ()]


def read_models_of_labels(source: str) -> list[ListedModel]:
    """Return the entries of the prepared folder that some labels are, or are the data file of."""
    is_folder = os.path.isdir(source)
    folder = source if is_folder else os.path.dirname(source) or os.curdir
    if "\0" in folder or not os.path.isfile(os.path.join(folder, PROJECT_FILE)):
        return []
    return [model for model in read_models_in(folder) if is_folder or model.has_labels([source])]


def _models_in(folder: str) -> list[ListedModel] | None:
    dedicated = os.path.join(folder, PROJECT_FILE)
    shared = os.path.join(folder, "pyproject.toml")
    if os.path.isfile(dedicated):
        return _models(_parse(_text(dedicated), _short(dedicated)), _short(dedicated))
    if os.path.isfile(shared) and _NAME in (text := _text(shared)):
        tools = _parse(text, _short(shared)).get("tool")
        if isinstance(tools, dict) and _NAME in tools:
            return _models(tools[_NAME], _short(shared))
    return None


def _text(path: str) -> str:
    return to_text(read_bytes(path, limits.CONFIG_BYTES, OptionError)).removeprefix(BOM)


def _parse(text: str, path: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Correct it."
        if "\0" in text:
            hint = "Save it as UTF-8."
        elif "\\" in text:
            hint = "Write Windows paths in single quotes, or with forward slashes."
        raise OptionError(f"This is not valid TOML ({error}). {hint}", path) from None


def _models(table: Any, path: str) -> list[ListedModel]:
    table = table if isinstance(table, dict) else {}
    if table.get("version", VERSION) != VERSION:
        raise OptionError(
            f"This has version {excerpt(table['version'])} of the format, not {VERSION}. Upgrade {_NAME}.", path
        )
    if unknown := sorted(table.keys() - {"models", "version"}):
        raise OptionError(f"The key {excerpt(unknown[0])} is unknown here. Settings go under [[models]].", path)
    entries = table.get("models")
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise OptionError("This lists no models. Start each with [[models]], in double brackets.", path)
    for value in (value for entry in entries for setting in entry.values() for value in _as_list(setting)):
        if isinstance(value, str) and re.search("[\b\t\n\f\r]", value):
            what = f"{excerpt(value)} has a backslash in double quotes, which TOML reads as a control character."
            raise OptionError(f"{what} Write Windows paths in single quotes, or with forward slashes.", path)
    return [_model(entry, path) for entry in entries]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _model(entry: dict[str, Any], path: str) -> ListedModel:
    settings = {key.replace("_", "-"): value for key, value in entry.items()}
    config = settings.pop("config", None)
    compare = settings.pop("compare", [])
    if unknown := [key for key in settings if key not in FLAGS]:
        hint = "Give `config`, `compare`, or any long flag but --fix."
        raise OptionError(f"A model has the unknown key {excerpt(unknown[0])}. {hint}", path)
    if "auto" in str(settings.get("size")).lower():
        hint = f"Run `{_NAME} update --size auto` once, and write the size that it chose."
        raise OptionError(f"`size` cannot be auto, since it would change with the labels. {hint}", path)
    has_config = config is not None or "labels" not in settings
    paths = [*[config] * has_config, *_as_list(compare)]
    if not all(isinstance(item, str) and item and "\0" not in item for item in paths):
        raise OptionError("A model needs a path as `config` or `labels`, and paths under `compare`. Correct it.", path)
    paths = [_beside(path, str(item)) for item in paths]
    return ListedModel(path, paths.pop(0) if has_config else "", paths, settings)


def _beside(file: str, path: str) -> str:
    """Return a path of the project file as seen from here. The file is shared, so either slash will do."""
    joined = os.path.join(os.path.dirname(file), os.path.expanduser(path.replace("\\", "/"))) or os.curdir
    return joined if os.path.isabs(joined) else _short(joined)


def _short(path: str) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:  # on another drive
        return path
