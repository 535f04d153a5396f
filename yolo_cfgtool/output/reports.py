"""What `show` and `update` print, as lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..head_rules import finest_first, misordered, name_of
from ..model import Config, format_size
from ..workflow.staleness import ENOUGH_RECALL, Verdict
from .phrases import METRIC_NAMES, anchors_of, assumptions, boxes_used, scores, stride_of, table

if TYPE_CHECKING:
    from ..workflow.updating import Change


def show_report(config: Config) -> list[str]:
    rows = [["layer", "kind", "grid", "stride", "classes", "mask", "anchors in pixels"]]
    for head in config.heads:
        grid, mask = format_size(head.grid) if head.grid else "unknown", ",".join(map(str, head.mask))
        rows.append([str(head.layer), head.kind, grid, stride_of(head), str(head.classes), mask, anchors_of(head)])
    return [f"{config.path}: input {format_size(config.size)}", *table(rows)]


def update_report(change: Change, written_to: str | None) -> list[str]:
    score_rows = [["", "IoU", "fitness", "recall"]]
    if change.current:
        score_rows.append(["now" if change.action == "kept" else "before", *scores(change.current)])
    if change.action != "kept":
        score_rows.append(["after", *scores(change.result)])
    head_rows = [["stride", "boxes", "anchors in pixels"]]
    for index in finest_first(change.heads):
        head = change.heads[index]
        head_rows.append([stride_of(head), f"{change.shares[index]:.0%}", anchors_of(head)])
    return [
        f"{change.config.path}: {assumptions(change.config, change.resize)}",
        boxes_used(change.boxes),
        "",
        *table(score_rows),
        "",
        *table(head_rows),
        "",
        *(f"Stale: {reason}." for reason in why_stale(change)),
        *_decision(change),
        *_aftermath(change, written_to),
    ]


def why_stale(verdict: Verdict) -> list[str]:
    current, fitted, heads = verdict.current, verdict.rival, verdict.config.heads
    if current is None:
        return [next(f"line {head.line}: {head.fault}" for head in heads if head.fault)]
    metric, found = verdict.metric, []
    if "fit" in verdict.reasons:
        what = (
            f"{METRIC_NAMES[metric]} is {current.score(metric):.4f}, and the search reaches {fitted.score(metric):.4f}"
        )
        found.append(f"{what}, which is more than {verdict.tolerance:g} better")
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
            for index in change.plan.idle
        ]
    if change.by_stride:
        lines.append("`--assign area`, the way of other tools, scores higher on paper but trained worse in trials.")
    return lines


def _idle_anchors(change: Change, index: int) -> str:
    kept = sorted(change.config.heads[index].anchors or ()) == sorted(change.heads[index].anchors or ())
    return "it keeps its anchors" if kept else "it gets squares spread over its sizes"


def _aftermath(change: Change, written_to: str | None) -> list[str]:
    if written_to is None:
        return ["Nothing to write."]
    lines = [f"Wrote {written_to}."]
    if any(old.anchors != new.anchors for old, new in zip(change.config.heads, change.heads, strict=True)):
        lines[0] += " Weights trained with the old anchors need retraining; backbone weights are fine to start from."
    if change.config.format == "yaml" and change.changed:
        lines.append("YOLOv5 uses this file only with --cfg, and an `anchors:` line in a hyp file overrides it.")
    return lines
