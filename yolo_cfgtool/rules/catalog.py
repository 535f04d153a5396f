"""Every rule, for `--ignore` and for the manual's page of codes."""

import importlib

from ..core.problems import Rule, Section

# Importing these declares every rule of `lint` and `audit`. A test holds the lists to the source.
_IGNORABLE = ("commands.audit", "models.yolov5.config", "trainers.darknet.load", "trainers.yolov5.load")
_OTHERS = (
    "commands.compare",
    "commands.decode",
    "commands.prepare",
    "dataset.sources.folder",
    "models.darknet.weights",
    "models.text.config",
    "models.deployment.ncnn",
    "models.trained.checkpoint",
)


def rules_of(*sections: Section) -> list[Rule]:
    """Return the rules of some sections, sorted by code."""
    for module in _IGNORABLE if set(sections) <= {"lint", "audit"} else _IGNORABLE + _OTHERS:
        importlib.import_module(f"..{module}", __package__)
    return sorted((rule for rule in Rule.declared if rule.section in sections), key=lambda rule: rule.code)
