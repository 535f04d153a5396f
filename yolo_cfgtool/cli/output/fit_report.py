"""What `update` and `check` print, as lines: what was found, what was done, and what to do next."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...anchors.metrics import Metric
from ...anchors.scoring import shares
from ...commands.autoanchor import autoanchor_of
from ...commands.check import Verdict
from ...commands.staleness import ENOUGH_RECALL
from ...core.head_order import finest_first, misordered, name_of
from ...core.model import Fit
from ...core.shell import command_line
from ...core.wording import counted, place, uses_project_file
from ...models.model import Config, TrainableConfig
from .phrases import (
    METRIC_NAMES,
    anchors_of,
    as_operand,
    assumptions,
    boxes_used,
    changed_parts,
    flag_words,
    has_other_heads,
    size_of,
    stride_of,
    table,
)

if TYPE_CHECKING:
    from ...commands.update import Change


def update_report(change: Change, written_to: str | None, unevolved: Fit | None) -> list[str]:
    """Say what `update` found, what it did, and what to do next."""
    from .head_phrases import head_lines

    return [
        f"{change.config.path}: {boxes_used(change.boxes)}",
        assumptions(change.config, change.resize),
        "",
        *_score_table(change, unevolved),
        "",
        *_head_table(change),
        "",
        *_why_stale(change),
        *head_lines(change),
        *_what_was_done(change, written_to),
    ]


def check_report(verdict: Verdict, flags: Mapping[str, object]) -> list[str]:
    """Say what `check` found. `flags` are those that it was given, for the commands that the report suggests."""
    config, current, metric = verdict.config, verdict.current, verdict.metric
    if current and not verdict.stale:
        found = f"{METRIC_NAMES[metric]} {current.score(metric):.4f}, search {verdict.fitted.score(metric):.4f}"
        basis = f"{counted(len(verdict.boxes.sizes), 'box')} at {size_of(config)}"
        basis += f", {verdict.resize}, for {config.trainer}"
        return [" ".join([f"{config.path}: the anchors fit ({found}; {basis}).", *autoanchor_lines(verdict)])]
    lines = [f"{config.path}: {boxes_used(verdict.boxes)}", assumptions(config, verdict.resize), *_why_stale(verdict)]
    lines += autoanchor_lines(verdict)
    if _optional(verdict):
        lines.append("So a refit is optional: in trials it did not raise mAP on average.")
    if isinstance(config, TrainableConfig):
        lines += ["To refit them, which needs retraining:", _command("update", config, flags)]
    else:
        lines.append("To refit them, update the config that this was trained from, and retrain.")
    if verdict.gaps is None or "head-order" in verdict.reasons:
        return [*lines, "No --tolerance accepts this config, because more than the fit is wrong."]
    others = {name: value for name, value in flags.items() if name != "tolerance"}
    enough = f"{math.ceil(max(verdict.gaps.values()) * 1000) / 1000:g}"
    if uses_project_file():
        return [*lines, f"To keep them, accept today's fit with `tolerance = {enough}` in yolo-cfgtool.toml."]
    return [*lines, "To keep them, accept today's fit:", _command("check", config, others | {"tolerance": enough})]


def autoanchor_lines(verdict: Verdict) -> list[str]:
    if (found := verdict.autoanchor) is None:
        return []
    recall = "" if found.recall is None else f" (recall {found.recall:.4f} over all boxes)"
    return [f"AutoAnchor will {'keep' if found.keeps else 'try to replace'} these anchors{recall}."]


def _optional(verdict: Verdict) -> bool:
    before = autoanchor_of(verdict.config, verdict.current, verdict.boxes, verdict.options.anchor_t)
    return bool(before and before.keeps) and "head-order" not in verdict.reasons


def _command(name: str, config: Config, flags: Mapping[str, object]) -> str:
    return "    " + command_line(["yolo-cfgtool", name, as_operand(config.path), *flag_words(flags)])


def _score_table(change: Change, unevolved: Fit | None) -> list[str]:
    """Lay out the scores. Recall is left out where the trainer keeps every box."""
    kept, columns = change.action == "kept", 2 + (change.config.program.drops_unmatched or "recall" in change.reasons)
    fits = {
        "now" if kept else "before": change.current,
        "before evolution": unevolved,
        "after": not kept and change.result,
    }
    rows = [[name, f"{fit.score(change.metric):.4f}", f"{fit.recall:.4f}"] for name, fit in fits.items() if fit]
    return table([row[:columns] for row in (["", METRIC_NAMES[change.metric], "recall"], *rows)])


def _head_table(change: Change) -> list[str]:
    heads = change.heads
    won = shares(
        [np.array(head.anchors) for head in heads], change.boxes.sizes, Metric(change.metric, change.options.anchor_t)
    )
    rows = [[stride_of(heads[index]), f"{won[index]:.1%}", anchors_of(heads[index])] for index in finest_first(heads)]
    return table([["stride", "boxes", "anchors in pixels"], *rows])


def _why_stale(verdict: Verdict) -> list[str]:
    current, best, heads = verdict.current, verdict.best.fit, verdict.config.heads
    if current is None:
        return [next(f"Stale: {place(verdict.config.path, head.line)}: {head.fault}" for head in heads if head.fault)]
    metric, found = verdict.metric, []
    if "fit" in verdict.reasons:
        what = f"{METRIC_NAMES[metric]} is {current.score(metric):.4f}, and the search reaches {best.score(metric):.4f}"
        found.append(f"{what}, which is more than {verdict.options.tolerance:g} better")
    if "recall" in verdict.reasons:
        found.append(f"recall is {current.recall:.4f}, under {ENOUGH_RECALL}, and the search reaches {best.recall:.4f}")
    if pair := misordered(heads, [head.anchors for head in heads]):
        found.append(f"{name_of(pair[0])} has larger anchors than {name_of(pair[1])}")
    return [f"Stale: {reason}." for reason in found]


def _what_was_done(change: Change, written_to: str | None) -> list[str]:
    parts = changed_parts(
        change,
        "the same anchors in the right masks and order" if change.action not in ("kept", "fitted") else "new anchors",
    )
    lines = autoanchor_lines(change)
    if change.action == "kept":
        forced = f"{METRIC_NAMES[change.metric]} {change.fitted.score(change.metric):.4f}"
        lines.insert(0, f"The anchors already fit and stay as they are; --force would give {forced}.")
    elif change.changed and _optional(change) and not has_other_heads(change):
        lines.append("It would have kept the old ones too, so this refit is optional.")
    if written_to is None or not parts:
        return [*lines, f"Wrote {written_to}." if written_to else "Nothing to write."]
    flag = change.config.program.config_flag
    how = f" with `{command_line([flag, as_operand(written_to)])}`" if flag else ""
    lines.append(f"Wrote {parts} to {written_to}. Next, retrain{how}: old weights no longer suit it.")
    if advice := change.config.program.weights_advice:
        lines.append(advice)
    return lines
