"""The optional packages."""

import importlib

from .errors import OptionError

_PACKAGES = {"onnx": ("onnx", "onnx"), "plot": ("matplotlib", "matplotlib"), "sklearn": ("sklearn", "scikit-learn")}


def require_extra(extra: str, needed_for: str) -> None:
    """Raise OptionError, with the command that installs it, unless an extra is installed."""
    module, package = _PACKAGES[extra]
    try:
        importlib.import_module(module)
    except ImportError:
        hint = f'Run `pip install {package}`, or `pip install ".[{extra}]"` in a checkout of yolo-cfgtool.'
        raise OptionError(f"The package {package} is needed for {needed_for}. {hint}") from None
