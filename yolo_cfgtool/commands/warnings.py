"""The warnings of `update`, `check` and `anchors`, each with its remedy."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..core import codes
from ..core.head_order import scales_of
from ..core.options import Assign
from ..core.problems import Problem
from ..core.wording import counted, option, place
from ..dataset.labels import Labels
from ..models.model import Config
from ..rules.anchors import mismatches
from ..trainers.trainer import Trainer
from .fitting import Fitter
from .scaling import ROUNDING, Boxes

_TINY_SIDE = 3
_BOXES_PER_ANCHOR = 30
# These spoil training, whatever the anchors. Faults in those are reasons to be stale instead.
_SPOILS_TRAINING = ("filters", "bom", "header-comment", "syntax", "shape", "duplicate-key")


def fit_warnings(fitter: Fitter, after: Config, untrained: int) -> Iterator[Problem]:
    """Yield the warnings about a fit. `after` is the config as it will be."""
    yield from label_warnings(fitter.labels, fitter.boxes, sum(len(head.mask) for head in after.heads))
    if after.purpose == "config":
        yield from misread_warnings(fitter.labels, after.trainer_record)
    yield from _config_warnings(after, fitter.options.assign)
    yield from _class_warnings(after, fitter.labels)
    if untrained:
        old, new = ([(head.mask, head.listed) for head in config.heads] for config in (fitter.config, after))
        what = f"Darknet trains on none of the {counted(untrained, 'box')} whose best anchor is in no mask."
        hint = "`yolo-cfgtool update --force` puts every anchor in one." if old == new else "The new masks fix that."
        yield codes.UNTRAINED_BOXES.notice(what, hint)


def label_warnings(labels: Labels, boxes: Boxes, anchors: int) -> Iterator[Problem]:
    """Yield the warnings about the boxes that some number of anchors is fitted to."""
    yield from (*labels.warnings, *boxes.warnings)
    sizes = boxes.sizes
    if tiny := int(np.count_nonzero(np.minimum(sizes[:, 0], sizes[:, 1]) < _TINY_SIDE - ROUNDING)):
        what = f"At the input, a side is under {_TINY_SIDE} pixels in {counted(tiny, 'box')} of {len(sizes):,}."
        yield codes.TINY_BOXES.notice(what, "If they matter, train at a larger size or on tiles.")
    if len(sizes) < _BOXES_PER_ANCHOR * anchors:
        what = f"With only {counted(len(sizes), 'box')} for {counted(anchors, 'anchor')}, the fit may be noise."
        yield codes.FEW_BOXES.notice(what, f"Aim for {_BOXES_PER_ANCHOR} boxes per anchor.")


def misread_warnings(labels: Labels, trainer: Trainer) -> Iterator[Problem]:
    """Yield the first case of each way in which the trainer would misread the labels."""
    everything = "`yolo-cfgtool audit` lists all such problems."
    for image, found in labels.places:
        if (wanted := trainer.label_path(image)) not in found:
            what = f"{trainer.title} will not find {found[0]} and labels like it, because it looks at {wanted}."
            yield codes.TRAINER_MISREADS.notice(what, f"Move the labels, or pass {option('trainer')}. {everything}")
            break
    for count, incompatibility in labels.incompatibilities.values():
        for first in trainer.judge([incompatibility]):
            if first.severity == "error":
                others = f" It happens {count:,} times." if count > 1 else ""
                what = f"{place(first.path, first.line)}: {first.what}{others}"
                yield codes.TRAINER_MISREADS.notice(what, f"{first.hint} {everything}")


def _config_warnings(config: Config, assign: Assign) -> Iterator[Problem]:
    yield from config.warnings
    for problem in config.trainer_record.judge(config.problems):
        if problem.code in _SPOILS_TRAINING:
            yield problem.located(config.path).as_notice()
    if assign == "stride" and scales_of(config.heads) is None:
        what = "The strides cannot be traced, so anchors are assigned by area, in the heads' present order of size."
        yield codes.UNTRACED_STRIDES.notice(
            what, f"Pass {option('strides')}, or small anchors may land on a coarse head."
        )
    for problem in mismatches(config.heads):
        yield problem.as_notice()


def needed_classes(config: Config, labels: Labels) -> int:
    """Count the labels' classes. An id past the source's names, or after a gap, is taken for a mistake."""
    classes = min(head.class_count for head in config.heads)
    ids = labels.class_files
    known = len(labels.names) or next(count for count in itertools.count(classes) if count not in ids)
    return known if max(ids, default=0) >= known else labels.classes


def _class_warnings(config: Config, labels: Labels) -> Iterator[Problem]:
    needed = needed_classes(config, labels)
    declared = len(labels.names)
    ids = labels.class_files
    if strays := sorted(class_id for class_id in ids if class_id >= needed):
        but = f"the data names {counted(needed, 'class')}" if declared else f"no label has class {needed}"
        what = f"{ids[strays[0]]} has class {strays[0]}, but {but}."
        yield codes.CLASSES.notice(what, "Correct the id. If it is right, correct the names.")
    classes = min(head.class_count for head in config.heads)
    if needed > classes and config.purpose == "config" and not config.is_provisional:
        what = f"The labels have {counted(needed, 'class')}, but the config has {classes}."
        yield codes.CLASSES.notice(what, f"`yolo-cfgtool update --classes {declared or needed}` sets that.")
