"""The packages that only some commands need."""

import importlib
import os
from types import ModuleType

from .errors import OptionError

_EXTRAS = {"matplotlib": "plot", "onnx": "onnx", "onnxruntime": "onnx", "sklearn": "sklearn"}


def required(module: str, needed_for: str) -> ModuleType:
    """Import a module, or raise OptionError with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.replace("sklearn", "scikit-learn")
        hint = f"Run `pip install {package}`"
        if module in _EXTRAS:
            hint += f', or `pip install ".[{_EXTRAS[module]}]"` in a checkout of yolo-cfgtool'
        if os.environ.get("PRE_COMMIT"):  # a hook has an environment of its own
            hint = f"Add `additional_dependencies: [{package}]` to the hook in .pre-commit-config.yaml"
        cause = "" if isinstance(error, ModuleNotFoundError) else f", and cannot be loaded ({error})"
        raise OptionError(f"The package {package} is needed for {needed_for}{cause}. {hint}.") from None
