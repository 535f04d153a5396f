"""The optional packages."""

import importlib

from .errors import OptionError

_MODULES = {"onnx": "onnx", "plot": "matplotlib", "sklearn": "sklearn"}


def require_extra(extra: str, needed_for: str, module: str = "") -> None:
    """Raise OptionError, with the command that installs it, unless an extra or one module of it is installed."""
    module = module or _MODULES[extra]
    try:
        importlib.import_module(module)
    except ImportError:
        package = module.replace("sklearn", "scikit-learn")
        hint = f'Run `pip install {package}`, or `pip install ".[{extra}]"` in a checkout of yolo-cfgtool.'
        raise OptionError(f"The package {package} is needed for {needed_for}. {hint}") from None
