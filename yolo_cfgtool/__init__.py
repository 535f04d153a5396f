"""Fit YOLO anchors to labels, and write them into a darknet cfg or YOLOv5 yaml.

The names in `__all__` are the public interface; the modules behind them are not.
"""

import importlib
from typing import TYPE_CHECKING

from .errors import CfgToolError, ConfigError, LabelError, MissingDataError, OptionError, TensorError, WriteError

if TYPE_CHECKING:
    from .anchors.search import fit_anchors
    from .config import load_config
    from .config.linting import lint
    from .labels import Labels, load_labels
    from .model import Config, Fit, Head, Problem
    from .tensors.decoding import decode
    from .tensors.detections import Detections
    from .tensors.encoding import encode
    from .workflow.checking import check
    from .workflow.staleness import Verdict
    from .workflow.updating import Change, update

__version__ = "0.1.0"

__all__ = [
    "CfgToolError",
    "Change",
    "Config",
    "ConfigError",
    "Detections",
    "Fit",
    "Head",
    "LabelError",
    "Labels",
    "MissingDataError",
    "OptionError",
    "Problem",
    "TensorError",
    "Verdict",
    "WriteError",
    "check",
    "decode",
    "encode",
    "fit_anchors",
    "lint",
    "load_config",
    "load_labels",
    "update",
]

# Imported on first use, so that a command loads only the parts that it runs.
_HOMES = {
    ".anchors.search": ("fit_anchors",),
    ".config": ("load_config",),
    ".config.linting": ("lint",),
    ".labels": ("Labels", "load_labels"),
    ".model": ("Config", "Fit", "Head", "Problem"),
    ".tensors.decoding": ("decode",),
    ".tensors.detections": ("Detections",),
    ".tensors.encoding": ("encode",),
    ".workflow.checking": ("check",),
    ".workflow.staleness": ("Verdict",),
    ".workflow.updating": ("Change", "update"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
