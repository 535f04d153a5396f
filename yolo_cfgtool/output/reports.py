"""What `show`, `update` and `check` print, as lines."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..anchors.metrics import Metric
from ..anchors.scoring import shares
from ..core.head_order import finest_first, misordered, name_of
from ..core.model import Config, Fit
from ..core.wording import counted, format_size
from ..workflow.check import Verdict
from ..workflow.staleness import ENOUGH_RECALL
from .phrases import METRIC_NAMES, anchors_of, assumptions, boxes_used, scores, stride_of, table
from .shell import as_operand, command_line, flag_words

if TYPE_CHECKING:
    from ..workflow.update import Change


def show_report(config: Config) -> list[str]:
    rows = [["layer", "kind", "grid", "stride", "classes", "mask", "anchors in pixels"]]
    for head in config.heads:
        grid, mask = format_size(head.grid) if head.grid else "unknown", ",".join(map(str, head.mask))
        rows.append([str(head.layer), head.kind, grid, stride_of(head), str(head.classes), mask, anchors_of(head)])
    return [f"{config.path}: input {format_size(config.size)}", *table(rows)]


def update_report(change: Change, written_to: str | None, unevolved: Fit | None) -> list[str]:
    score_rows = [["", "IoU", "fitness", "recall"]]
    if change.current:
        score_rows.append(["now" if change.action == "kept" else "before", *scores(change.current)])
    if unevolved:
        score_rows.append(["before evolution", *scores(unevolved)])
    if change.action != "kept":
        score_rows.append(["after", *scores(change.result)])
    own = [np.array(head.anchors) for head in change.heads]
    won = shares(own, change.boxes.sizes, Metric(change.metric, change.options.anchor_t))
    head_rows = [["stride", "boxes", "anchors in pixels"]]
    for index in finest_first(change.heads):
        head = change.heads[index]
        head_rows.append([stride_of(head), f"{won[index]:.1%}", anchors_of(head)])
    return [
        f"{change.config.path}: {assumptions(change.config, change.resize)}",
        boxes_used(change.boxes),
        "",
        *table(score_rows),
        "",
        *table(head_rows),
        "",
        *(f"Stale: {reason}." for reason in _why_stale(change)),
        *_decision(change),
        *_next_steps(change, written_to),
    ]


def check_report(verdict: Verdict, flags: Mapping[str, object]) -> list[str]:
    """`flags` are the ones that `check` was given, by name."""
    config, current, metric = verdict.config, verdict.current, verdict.metric
    if current and not verdict.stale:
        found = f"{METRIC_NAMES[metric]} {current.score(metric):.4f}, search {verdict.fitted.score(metric):.4f}"
        basis = f"{counted(len(verdict.boxes.sizes), 'box')} at {format_size(config.size)}, {verdict.resize}"
        return [f"{config.path}: the anchors fit ({found}; {basis})"]
    lines = [
        f"{config.path}: {assumptions(config, verdict.resize)}",
        boxes_used(verdict.boxes),
        *(f"Stale: {reason}." for reason in _why_stale(verdict)),
    ]
    if config.program.autoanchor and current and current.recall > ENOUGH_RECALL:
        lines.append(f"Recall is above {ENOUGH_RECALL}, so YOLOv5's AutoAnchor would keep these anchors.")
    lines += ["To refit them, which needs retraining:", _command("update", config, flags)]
    if verdict.gaps is None or "head-order" in verdict.reasons:
        return [*lines, "No --tolerance accepts this config, because more than the fit is wrong."]
    others = {name: value for name, value in flags.items() if name != "tolerance"}
    enough = f"{math.ceil(max(verdict.gaps.values()) * 1000) / 1000:g}"
    return [*lines, "To keep them, accept today's fit:", _command("check", config, others | {"tolerance": enough})]


def _command(name: str, config: Config, flags: Mapping[str, object]) -> str:
    return "    " + command_line(["yolo-cfgtool", name, as_operand(config.path), *flag_words(flags)])


def _why_stale(verdict: Verdict) -> list[str]:
    current, fitted, heads = verdict.current, verdict.best.fit, verdict.config.heads
    if current is None:
        return [next(f"line {head.line}: {head.fault}" for head in heads if head.fault)]
    metric, found = verdict.metric, []
    if "fit" in verdict.reasons:
        what = (
            f"{METRIC_NAMES[metric]} is {current.score(metric):.4f}, and the search reaches {fitted.score(metric):.4f}"
        )
        found.append(f"{what}, which is more than {verdict.options.tolerance:g} better")
    if "recall" in verdict.reasons:
        found.append(
            f"recall is {current.recall:.4f}, under {ENOUGH_RECALL}, and the search reaches {fitted.recall:.4f}"
        )
    if pair := misordered(heads, [head.anchors for head in heads]):
        found.append(f"{name_of(pair[0])} has larger anchors than {name_of(pair[1])}")
    return found


def _decision(change: Change) -> list[str]:
    if change.action == "kept":
        forced = f"{METRIC_NAMES[change.metric]} {change.fitted.score(change.metric):.4f}"
        lines = [f"The anchors already fit and stay as they are; --force would give {forced}."]
    elif change.action == "mended":
        return ["The anchor values fit, so only their order and masks are mended."]
    else:
        lines = [
            f"Idle: too few boxes or sizes suit {name_of(change.heads[index])}, so {_idle_anchors(change, index)}."
            for index in change.asked.plan.idle
        ]
    if change.asked.plan.edges:
        lines.append("`--assign area`, the way of other tools, scores higher on paper but trained worse in trials.")
    return lines


def _idle_anchors(change: Change, index: int) -> str:
    kept = sorted(change.config.heads[index].anchors or ()) == sorted(change.heads[index].anchors or ())
    return "it keeps its anchors" if kept else "it gets squares spread over its sizes"


def _next_steps(change: Change, written_to: str | None) -> list[str]:
    if written_to is None:
        return ["Nothing to write."]
    lines = [f"Wrote {written_to}."]
    if [head.classes for head in change.config.heads] != [head.classes for head in change.heads]:
        lines[0] = f"Wrote {written_to}, for {counted(change.heads[0].classes, 'class')}."
    if any(old.anchors != new.anchors for old, new in zip(change.config.heads, change.heads, strict=True)):
        lines[0] += " Weights trained with the old anchors need retraining; backbone weights are fine to start from."
    if change.changed and change.config.program.advice:
        lines.append(change.config.program.advice)
    return lines
