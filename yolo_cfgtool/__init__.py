"""Keep an anchor-based YOLO right, from its labels to its deployment.

The names in `__all__` are the public interface; the modules behind them are not.
"""

import importlib
from typing import TYPE_CHECKING

from .core.errors import CfgToolError, ConfigError, LabelError, MissingDataError, OptionError, TensorError, WriteError

if TYPE_CHECKING:
    from .anchors.search import fit_anchors
    from .anchors.visibility import Visibility
    from .commands.audit import Audit, SplitSummary, audit
    from .commands.autoanchor import AutoAnchor
    from .commands.check import Verdict, check
    from .commands.compare import Comparison, compare, update_from
    from .commands.lint import lint
    from .commands.prepare import Prepared, prepare
    from .commands.rewrite import Rewrite
    from .commands.small_objects import Alternative
    from .commands.update import Change, update
    from .core.model import Fit, Head
    from .core.problems import Problem
    from .dataset.labels import Labels, load_labels
    from .dataset.load import load_dataset
    from .dataset.model import Count, Dataset, LabelledImage
    from .decoding.decoding import decode
    from .decoding.detections import Detections
    from .decoding.encoding import encode
    from .decoding.explain import explain
    from .decoding.probing import probe
    from .models import load_config
    from .models.cost import Cost
    from .models.model import Config

__version__ = "0.4.0"

__all__ = [
    "Alternative",
    "Audit",
    "AutoAnchor",
    "CfgToolError",
    "Change",
    "Comparison",
    "Config",
    "ConfigError",
    "Cost",
    "Count",
    "Dataset",
    "Detections",
    "Fit",
    "Head",
    "LabelError",
    "LabelledImage",
    "Labels",
    "MissingDataError",
    "OptionError",
    "Prepared",
    "Problem",
    "Rewrite",
    "SplitSummary",
    "TensorError",
    "Verdict",
    "Visibility",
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
    "load_dataset",
    "load_labels",
    "prepare",
    "probe",
    "update",
    "update_from",
]

# Imported on first use, so that a command loads only the parts that it runs.
_HOMES = {
    ".anchors.search": ("fit_anchors",),
    ".models": ("load_config",),
    ".models.model": ("Config",),
    ".core.model": ("Fit", "Head"),
    ".core.problems": ("Problem",),
    ".dataset.labels": ("Labels", "load_labels"),
    ".dataset.load": ("load_dataset",),
    ".dataset.model": ("Count", "Dataset", "LabelledImage"),
    ".anchors.visibility": ("Visibility",),
    ".models.cost": ("Cost",),
    ".commands.autoanchor": ("AutoAnchor",),
    ".commands.small_objects": ("Alternative",),
    ".decoding.decoding": ("decode",),
    ".decoding.detections": ("Detections",),
    ".decoding.encoding": ("encode",),
    ".decoding.explain": ("explain",),
    ".decoding.probing": ("probe",),
    ".commands.audit": ("Audit", "SplitSummary", "audit"),
    ".commands.check": ("Verdict", "check"),
    ".commands.compare": ("Comparison", "compare", "update_from"),
    ".commands.prepare": ("Prepared", "prepare"),
    ".commands.rewrite": ("Rewrite",),
    ".commands.lint": ("lint",),
    ".commands.update": ("Change", "update"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
