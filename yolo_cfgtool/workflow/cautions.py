"""The warnings of `update`, `check` and `anchors`, each with its remedy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import counted, place
from ..head_rules import mismatches, scales_of
from ..labels import Labels
from ..labels.scaling import ROUNDING, Boxes
from ..model import Config, Notice

_TINY_SIDE = 3
_BOXES_PER_ANCHOR = 30


def label_warnings(labels: Labels, boxes: Boxes, anchors: int) -> Iterator[Notice]:
    yield from labels.warnings
    sizes = boxes.sizes
    if tiny := int(np.count_nonzero(np.minimum(sizes[:, 0], sizes[:, 1]) < _TINY_SIDE - ROUNDING)):
        what = f"{counted(tiny, 'box')} of {len(sizes):,} with a side under {_TINY_SIDE} pixels at the input"
        yield Notice("tiny-boxes", f"{what}; if they matter, train at a larger size or on tiles")
    if len(sizes) < _BOXES_PER_ANCHOR * anchors:
        what = f"only {counted(len(sizes), 'box')} for {counted(anchors, 'anchor')}, so the fit may be noise"
        yield Notice("few-boxes", f"{what}; aim for {_BOXES_PER_ANCHOR} per anchor, or use fewer with --num")


def config_warnings(config: Config, labels: Labels, assign: str) -> Iterator[Notice]:
    yield from reading_warnings(config)
    if assign == "stride" and scales_of(config.heads) is None:
        what = "the strides cannot be traced, so anchors are dealt out by area, in the heads' present order of size"
        yield Notice("untraced-strides", f"{what}; `yolo-cfgtool lint` names the layer that stops the trace")
    for _, message in mismatches(config.heads):
        yield Notice("head-mismatch", message)
    if labels.classes > (classes := min(head.classes for head in config.heads)):
        what = f"the labels have {counted(labels.classes, 'class')}, but the config has {classes}"
        yield Notice("classes", f"{what}; `update --classes {labels.classes}` sets that")


def untrained_warning(boxes: int, mended: bool) -> Notice:
    what = f"darknet trains on none of the {counted(boxes, 'box')} whose best anchor is in no mask"
    remedy = "the new masks mend that" if mended else "`yolo-cfgtool update --force` puts every anchor in one"
    return Notice("untrained-boxes", f"{what}; {remedy}")


def reading_warnings(config: Config) -> Iterator[Notice]:
    """What will go wrong in training, whatever the anchors. Faults in those are reasons to be stale instead."""
    yield from config.warnings
    for problem in config.problems:
        if problem.code in ("filters", "bom", "header-comment", "syntax", "shape", "duplicate-key"):
            yield Notice(problem.code, f"{place(config.path, problem.line)}: {problem.message}")
