"""Results as the objects that --json prints."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ...core.errors import CfgToolError
from ...core.model import Fit, Head
from ...core.problems import Problem
from ...core.types import Anchors
from ...models.cost import cost_of
from ...models.model import Config

if TYPE_CHECKING:
    from ...commands.anchors import Survey, Trial
    from ...commands.check import Verdict
    from ...commands.compare import Comparison
    from ...commands.scaling import Boxes


Record = dict[str, Any]


def show_record(config: Config) -> Record:
    return {
        "size": config.stated_size,
        "size_assumed": config.is_size_assumed,
        "places": config.places(),
        "trainer": config.stated_trainer,
        "heads": [_head(head) for head in config.heads],
        **cost_record(config),
    }


def cost_record(config: Config) -> Record:
    return {"cost": cost_of(config)._asdict()}


def comparison_record(comparison: Comparison) -> Record:
    return {
        "reference": comparison.reference,
        "config": comparison.path,
        "agrees": comparison.agrees,
        "checked": comparison.checked,
        "unchecked": comparison.unchecked,
        "places": comparison.places,
        "problems": [problem.to_dict() for problem in comparison.problems],
        "warnings": _warnings(comparison.warnings),
    }


def copy_record(reference: str, after: Config, written: bool, warnings: Iterable[Problem]) -> Record:
    heads = [_head(head) for head in after.heads]
    return {
        "reference": reference,
        "config": after.path,
        "written": written,
        "heads": heads,
        "places": after.places(),
        "warnings": _warnings(warnings),
    }


def verdict_record(verdict: Verdict) -> Record:
    return {
        "config": verdict.config.path,
        "trainer": verdict.config.trainer,
        "size": verdict.config.size,
        "resize": verdict.resize,
        "metric": verdict.metric,
        "labels": _labels(verdict.boxes),
        "current": _fit(verdict.current) if verdict.current else None,
        "fitted": _fit(verdict.fitted),
        "stale": verdict.stale,
        "reasons": verdict.reasons,
        "written": False,
        "heads": [_head(head) for head in verdict.heads],
        "warnings": _warnings(verdict.warnings),
        "size_assumed": verdict.config.is_size_assumed,
        **(
            {"autoanchor": {"recall": found.recall and round(found.recall, 6), "keeps": found.keeps}}
            if (found := verdict.autoanchor)
            else {}
        ),
    }


def change_record(change: Verdict, written: bool, unevolved: Fit | None) -> Record:
    return verdict_record(change) | {"written": written} | _unevolved(unevolved)


def trial_record(survey: Survey, trial: Trial) -> Record:
    return {
        "size": survey.size,
        "resize": survey.resize,
        "metric": survey.metric,
        "labels": _labels(survey.boxes),
        "fitted": _fit(trial.fit),
        "warnings": _warnings(trial.warnings),
        **_unevolved(trial.unevolved),
    }


def unchecked_record(config: Config, resize: str | None, metric: str | None, notice: Problem) -> Record:
    """A verdict's keys, for missing data that was allowed."""
    return {
        "config": config.path,
        "trainer": config.trainer,
        "size": config.size,
        "resize": resize or config.resize,
        "metric": metric or config.program.metric,
        **dict.fromkeys(("labels", "current", "fitted", "stale")),
        "reasons": [],
        "written": False,
        "heads": [_head(head) for head in config.heads],
        "warnings": _warnings([notice]),
        "size_assumed": config.is_size_assumed,
        **({"autoanchor": None} if config.program.autoanchor else {}),
    }


def error_record(config: str | None, error: CfgToolError) -> Record:
    first, *others = (
        {"path": each.path, "line": each.line, "message": each.message} for each in (error, *error.others)
    )
    return {"config": config, "error": first | ({"others": others} if others else {})}


def _number(value: float) -> float:
    rounded = round(float(value), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _pairs(anchors: Anchors) -> list[list[float]]:
    return [[_number(w), _number(h)] for w, h in anchors]


def _fit(fit: Fit) -> Record:
    scores = {"iou": fit.iou, "fitness": fit.fitness, "recall": fit.recall}
    return {"anchors": _pairs(fit.anchors), **{name: round(value, 6) for name, value in scores.items()}}


def _unevolved(fit: Fit | None) -> Record:
    return {"before_evolution": _fit(fit)} if fit else {}


def _labels(boxes: Boxes) -> Record:
    return {"images": boxes.images, "boxes": len(boxes.sizes), "skipped": boxes.skipped}


def _head(head: Head) -> Record:
    return {
        "layer": head.layer,
        "kind": head.kind,
        "grid": head.grid,
        "stride": _pairs([head.stride])[0] if head.stride else None,
        "classes": head.classes,
        "mask": head.mask,
        "anchors": _pairs(head.anchors) if head.anchors else None,
    }


def _warnings(notices: Iterable[Problem]) -> list[Record]:
    return [notice.to_dict() for notice in notices]
