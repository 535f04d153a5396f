"""Optional dependencies."""

from __future__ import annotations

import importlib

from .errors import OptionError

_PACKAGES = {"plot": ("matplotlib", "matplotlib"), "sklearn": ("sklearn", "scikit-learn")}


def require_extra(extra: str, needed_for: str) -> None:
    module, package = _PACKAGES[extra]
    try:
        importlib.import_module(module)
    except ImportError:
        remedy = f'run `pip install {package}`, or `pip install ".[{extra}]"` in a checkout of yolo-cfgtool'
        raise OptionError(f"{needed_for} needs {package}; {remedy}") from None
