"""Keep an anchor-based YOLO right, from its labels to its deployment.

The names in `__all__` are the public interface; the modules behind them are not.
"""

import importlib
from typing import TYPE_CHECKING

from .core.errors import CfgToolError, ConfigError, LabelError, MissingDataError, OptionError, TensorError, WriteError

if TYPE_CHECKING:
    from .anchors.search import fit_anchors
    from .config import load_config
    from .core.model import Config, Fit, Head
    from .core.rules import Problem
    from .labels import load_labels
    from .labels.dataset import Labels
    from .tensors.decoding import decode
    from .tensors.detections import Detections
    from .tensors.encoding import encode
    from .tensors.explain import explain
    from .tensors.probing import probe
    from .workflow.audit import Audit, audit
    from .workflow.check import Verdict, check
    from .workflow.compare import Comparison, compare, update_from
    from .workflow.lint import lint
    from .workflow.prepare import Prepared, prepare
    from .workflow.rewrite import Rewrite
    from .workflow.update import Change, update

__version__ = "0.2.0"

__all__ = [
    "Audit",
    "CfgToolError",
    "Change",
    "Comparison",
    "Config",
    "ConfigError",
    "Detections",
    "Fit",
    "Head",
    "LabelError",
    "Labels",
    "MissingDataError",
    "OptionError",
    "Prepared",
    "Problem",
    "Rewrite",
    "TensorError",
    "Verdict",
    "WriteError",
    "audit",
    "check",
    "compare",
    "decode",
    "encode",
    "explain",
    "fit_anchors",
    "lint",
    "load_config",
    "load_labels",
    "prepare",
    "probe",
    "update",
    "update_from",
]

# Imported on first use, so that a command loads only the parts that it runs.
_HOMES = {
    ".anchors.search": ("fit_anchors",),
    ".config": ("load_config",),
    ".core.model": ("Config", "Fit", "Head"),
    ".core.rules": ("Problem",),
    ".labels": ("load_labels",),
    ".labels.dataset": ("Labels",),
    ".tensors.decoding": ("decode",),
    ".tensors.detections": ("Detections",),
    ".tensors.encoding": ("encode",),
    ".tensors.explain": ("explain",),
    ".tensors.probing": ("probe",),
    ".workflow.audit": ("Audit", "audit"),
    ".workflow.check": ("Verdict", "check"),
    ".workflow.compare": ("Comparison", "compare", "update_from"),
    ".workflow.prepare": ("Prepared", "prepare"),
    ".workflow.rewrite": ("Rewrite",),
    ".workflow.lint": ("lint",),
    ".workflow.update": ("Change", "update"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
