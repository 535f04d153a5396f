"""The warnings of `update`, `check` and `anchors`, each with its remedy."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..core.head_order import mismatches, scales_of
from ..core.options import Assign
from ..core.rules import Lint, Notice, Warn
from ..core.wording import counted, option, place
from ..dataset.labels import Labels
from ..models.model import Config, TrainableConfig
from ..trainers.trainer import Trainer
from .fitting import Fitter
from .scaling import ROUNDING, Boxes

_TINY_SIDE = 3
_BOXES_PER_ANCHOR = 30
# These spoil training, whatever the anchors. Faults in those are reasons to be stale instead.
_SPOILS_TRAINING = (Lint.FILTERS, Lint.BOM, Lint.HEADER_COMMENT, Lint.SYNTAX, Lint.SHAPE, Lint.DUPLICATE_KEY)


def fit_warnings(fitter: Fitter, after: Config, untrained: int) -> Iterator[Notice]:
    """`after` is the config as it will be."""
    yield from label_warnings(fitter.labels, fitter.boxes, sum(len(head.mask) for head in after.heads))
    yield from misread_warnings(fitter.labels, after.program) if isinstance(after, TrainableConfig) else ()
    yield from _config_warnings(after, fitter.labels, fitter.options.assign)
    if untrained:
        same = [(head.mask, head.listed) for head in after.heads] == [(h.mask, h.listed) for h in fitter.config.heads]
        what = f"darknet trains on none of the {counted(untrained, 'box')} whose best anchor is in no mask"
        fix = "`yolo-cfgtool update --force` puts every anchor in one" if same else "the new masks mend that"
        yield Warn.UNTRAINED_BOXES.notice(what, fix)


def label_warnings(labels: Labels, boxes: Boxes, anchors: int) -> Iterator[Notice]:
    yield from (*labels.warnings, *boxes.warnings)
    sizes = boxes.sizes
    if tiny := int(np.count_nonzero(np.minimum(sizes[:, 0], sizes[:, 1]) < _TINY_SIDE - ROUNDING)):
        what = f"{counted(tiny, 'box')} of {len(sizes):,} with a side under {_TINY_SIDE} pixels at the input"
        yield Warn.TINY_BOXES.notice(what, "if they matter, train at a larger size or on tiles")
    if len(sizes) < _BOXES_PER_ANCHOR * anchors:
        what = f"only {counted(len(sizes), 'box')} for {counted(anchors, 'anchor')}, so the fit may be noise"
        yield Warn.FEW_BOXES.notice(what, f"aim for {_BOXES_PER_ANCHOR} per anchor, or use fewer with {option('num')}")


def misread_warnings(labels: Labels, trainer: Trainer) -> Iterator[Notice]:
    everything = "`yolo-cfgtool audit` lists all such problems."
    for image, found in labels.places:
        if (wanted := trainer.label_path(image)) not in found:
            what = f"{trainer.title} will not find {found[0]} and its like, as it looks at {wanted}"
            yield Warn.TRAINER_MISREADS.notice(what, f"move the labels or pass {option('trainer')}. {everything}")
            break
    for count, quirk in labels.quirks.values():
        for first in (each for each in trainer.judge([quirk]) if each.severity == "error"):
            what = f"{place(first.path, first.line)}: {first.what}" + f" ({count - 1:,} more like it)" * (count > 1)
            yield Warn.TRAINER_MISREADS.notice(what, f"{first.fix} {everything}")


def _config_warnings(config: Config, labels: Labels, assign: Assign) -> Iterator[Notice]:
    yield from config.warnings
    for finding in config.program.judge(config.findings):
        if finding.rule in _SPOILS_TRAINING:
            yield finding.rule.notice(f"{place(config.path, finding.line)}: {finding.what}", finding.fix)
    if assign == "stride" and scales_of(config.heads) is None:
        what = "the strides cannot be traced, so anchors are dealt out by area, in the heads' present order of size"
        yield Warn.UNTRACED_STRIDES.notice(
            what, f"pass {option('strides')}, or small anchors may land on a coarse head"
        )
    for finding in mismatches(config.heads):
        yield finding.rule.notice(finding.what, finding.fix)
    yield from _class_warnings(config, labels)


def _class_warnings(config: Config, labels: Labels) -> Iterator[Notice]:
    """An id past the source's own names, or after ids that nothing has, is more likely a slip than a new class."""
    classes, declared, ids = min(head.class_count for head in config.heads), labels.declared_classes, labels.class_files
    known = declared or next(count for count in itertools.count(classes) if count not in ids)
    if strays := sorted(class_id for class_id in ids if class_id >= known):
        what = f"{ids[strays[0]]} has class {strays[0]}, but " + (
            f"the data names {counted(known, 'class')}" if declared else f"no label has class {known}"
        )
        yield Warn.CLASSES.notice(what, "correct the id, or the names if it is meant")
    needed = known if strays else labels.classes
    if needed > classes and isinstance(config, TrainableConfig) and not config.provisional:
        what = f"the labels have {counted(needed, 'class')}, but the config has {classes}"
        yield Warn.CLASSES.notice(what, f"`update --classes {declared or needed}` sets that")
