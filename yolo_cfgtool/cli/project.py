"""The project file: yolo-cfgtool.toml, or [tool.yolo-cfgtool] in pyproject.toml."""

import argparse
import itertools
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from ..core import limits
from ..core.errors import OptionError
from ..core.files import read_bytes
from ..core.wording import excerpt

VERSION = 1  # of the format; a file that states none is the first

_NAME = "yolo-cfgtool"
_PATH_FLAGS = ("against", "from", "images", "labels", "plot", "val")


class Model(NamedTuple):
    file: str
    config: str
    compare: list[str]
    settings: dict[str, Any]  # by long flag, without its dashes
    start: str = ""  # the folder that its training starts in, if that is not the working directory

    def is_for(self, path: str) -> bool:
        return "\0" not in path and os.path.realpath(path) == os.path.realpath(self.config)

    def applied_to(self, flags: Namespace) -> Namespace:
        """With those of its settings that this command has flags for. Flags that were typed win."""
        merged = vars(flags) | {"start": "" if getattr(flags, "labels", None) else self.start}
        for key, value in self.settings.items():
            if (action := flags.actions.get(key)) and (merged[action.dest] is action.default):
                try:
                    merged[action.dest] = self._value(key, value, action)
                except (ValueError, argparse.ArgumentTypeError):
                    what = f"`{key}` cannot be {excerpt(value)}"
                    raise OptionError(
                        f"{what}; `{_NAME} {flags.command} --help` says what --{key} takes", self.file
                    ) from None
        return Namespace(**merged)

    def _value(self, key: str, value: Any, action: argparse.Action) -> Any:
        values = value if isinstance(value, list) else [value]
        if not values or not all(
            type(each) in ((bool,) if action.nargs == 0 else (str, int, float)) for each in values
        ):
            raise ValueError
        if action.nargs == 0:
            return all(values)
        words = [_beside(self.file, str(each)) if key in _PATH_FLAGS else str(each) for each in values]
        if isinstance(action, argparse._AppendAction):
            return words
        word = ("x" if key.endswith("size") else ",").join(words)
        if action.choices and word not in action.choices:
            raise ValueError
        return cast("Callable[[str], Any]", action.type or str)(word)


def read_models(is_flag: Callable[[str], bool]) -> list[Model]:
    """None, if no project file is found from the working directory up to the repository's root."""
    folder = os.getcwd()
    while True:
        if (models := _models_in(folder, is_flag)) is not None:
            return models
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return []
        folder = os.path.dirname(folder)


def models_beside(config: str, is_flag: Callable[[str], bool]) -> list[Model]:
    """Return the entries for a config in a project file in its own folder. Its training is taken to start there."""
    folder = os.path.dirname(config)
    models = _models_in(folder, is_flag) if folder and "\0" not in folder else None
    return [model._replace(start=folder) for model in models or () if model.is_for(config)]


def _models_in(folder: str, is_flag: Callable[[str], bool]) -> list[Model] | None:
    for name in (f"{_NAME}.toml", "pyproject.toml"):
        path = os.path.join(folder, name)
        if os.path.isfile(path) and (table := _table(os.path.relpath(path), name != f"{_NAME}.toml")) is not None:
            return _models(table, os.path.relpath(path), is_flag)
    return None


def _table(path: str, is_shared: bool) -> Any:
    text = read_bytes(path, limits.CONFIG_BYTES, OptionError).decode("utf-8-sig", "surrogateescape")
    if is_shared and _NAME not in text:
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        fix = (
            "save it as UTF-8"
            if "\0" in text
            else "write Windows paths in single quotes"
            if "\\" in text
            else "correct it"
        )
        raise OptionError(f"is not valid TOML ({error}); {fix}", path) from None
    tools = document.get("tool")
    return tools.get(_NAME) if is_shared and isinstance(tools, dict) else None if is_shared else document


def _models(table: Any, path: str, is_flag: Callable[[str], bool]) -> list[Model]:
    table = table if isinstance(table, dict) else {}
    if table.get("version", VERSION) != VERSION:
        raise OptionError(
            f"has version {excerpt(table['version'])} of the format, not {VERSION}; upgrade {_NAME}", path
        )
    for key in table.keys() - {"models", "version"}:
        raise OptionError(f"has the unknown key {excerpt(key)}; settings go under [[models]]", path)
    entries, models = table.get("models"), []
    if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
        raise OptionError("lists no models; start each with [[models]], in double brackets", path)
    for entry in entries:
        settings = {key.replace("_", "-"): value for key, value in entry.items()}
        config, compare = settings.pop("config", None), settings.pop("compare", [])
        for key in itertools.filterfalse(is_flag, settings):
            raise OptionError(f"has the unknown key {excerpt(key)}; give `config`, `compare` or a long flag", path)
        paths = [config, *(compare if isinstance(compare, list) else [compare])]
        if not all(isinstance(each, str) and each and "\0" not in each for each in paths):
            raise OptionError("a model needs a path as `config`, and paths under `compare`; correct it", path)
        config, *compare = (_beside(path, str(each)) for each in paths)
        models.append(Model(path, config, compare, settings))
    return models


def _beside(file: str, path: str) -> str:
    """The file is shared, so either slash will do."""
    joined = os.path.join(os.path.dirname(file), os.path.expanduser(path.replace("\\", "/"))) or os.curdir
    return joined if os.path.isabs(joined) else os.path.relpath(joined)
