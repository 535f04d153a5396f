"""Imports that wait until they are needed, because a hook pays for every one."""

import importlib
from collections.abc import Callable
from typing import Any

from .errors import OptionError

_PACKAGES = {"onnx": ("onnx", "onnx"), "plot": ("matplotlib", "matplotlib"), "sklearn": ("sklearn", "scikit-learn")}


def lazy(package: str, target: str) -> Callable[..., Any]:
    """The function `module:name` of a package, imported when it is first called."""
    module, name = target.split(":")
    return lambda *args: getattr(importlib.import_module(f"{package}.{module}"), name)(*args)


def require_extra(extra: str, needed_for: str) -> None:
    module, package = _PACKAGES[extra]
    try:
        importlib.import_module(module)
    except ImportError:
        remedy = f'run `pip install {package}`, or `pip install ".[{extra}]"` in a checkout of yolo-cfgtool'
        raise OptionError(f"{needed_for} needs {package}; {remedy}") from None
