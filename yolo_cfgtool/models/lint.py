"""The lint rules that hold for any kind of file. The readers find the errors; these add what looks amiss."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..core.head_order import mismatches, misordered, name_of
from ..core.rules import Finding, Lint
from ..core.wording import counted, format_size
from ..trainers.yolov5 import YOLOV5
from .kinds import kind_by_name, kind_of
from .model import Config, TrainableConfig
from .source import Source, UnparsableError

_MEND = "`yolo-cfgtool update --force` mends that, and needs retraining"


def _head_order(config: Config) -> Iterator[Finding]:
    if pair := misordered(config.heads, [None if head.fault else head.anchors for head in config.heads]):
        what = f"{name_of(pair[0])} has larger anchors than {name_of(pair[1])}"
        yield Finding(Lint.HEAD_ORDER, what, "`yolo-cfgtool update` puts them in order", pair[0].line_of("mask"))


def _classes(config: Config) -> Iterator[Finding]:
    for head in config.heads:
        if head.class_count != config.heads[0].class_count:
            what = (
                f"this head has {counted(head.class_count, 'class')}, but the first has {config.heads[0].class_count}"
            )
            yield Finding(
                Lint.CLASSES_DIFFER,
                what,
                "`update --classes N` sets all",
                head.line_of("classes"),
                spoils_training=True,
            )


def _masks(config: Config) -> Iterator[Finding]:
    heads = [head for head in config.heads if not head.in_cells]
    if not heads or any(head.fault for head in heads):
        return
    uses: Counter[int] = Counter()
    for head in heads:
        uses.update(head.mask)
        if shared := sorted({index for index in head.mask if uses[index] > 1}):
            what = f"{_anchors(shared)} masked more than once, so the same boxes train twice"
            yield Finding(Lint.SHARED_ANCHOR, what, _MEND, head.line_of("mask"))
        if head.listed != heads[0].listed:
            what = f"this list differs from the one at line {heads[0].line_of('anchors')}"
            what += ", so heads disagree on a box's best anchor"
            yield Finding(Lint.LISTS_DIFFER, what, "give all the same list", head.line_of("anchors"))
    if unused := [index for index in range(len(heads[0].listed)) if index not in uses]:
        lowest = min(heads, key=lambda head: min(abs(index - unused[0]) for index in head.mask))
        what = f"{_anchors(unused)} in no mask, so boxes that match best there train nothing"
        yield Finding(Lint.UNUSED_ANCHOR, what, _MEND, lowest.line_of("mask"))


def _anchors(indices: list[int]) -> str:
    return f"anchor {indices[0]} is" if len(indices) == 1 else f"anchors {', '.join(map(str, indices))} are"


def _units(config: Config) -> Iterator[Finding]:
    for head in config.heads:
        values, line = np.array(head.listed).reshape(-1, 2), head.line_of("anchors")
        if head.in_cells:
            if head.grid and head.stride and (values > 2 * np.array(head.grid)).any():
                what = f"these anchors look like pixels, but [{head.kind}] counts in cells"
                fix = f"divide them by the stride, {head.stride[0]:g}"
                yield Finding(Lint.UNITS, f"{what} of its {format_size(head.grid)} grid", fix, line)
        elif (values < np.array(config.size) / 32).all() and (values % 1).any():
            unit, factor = ("shares of the image", "input size") if values.max() <= 1 else ("grid cells", "stride")
            what = f"these anchors look like {unit}, but this head counts in input pixels"
            yield Finding(Lint.UNITS, what, f"multiply them by the {factor}", line)


_CHECKS = (_head_order, lambda config: mismatches(config.heads), _classes, _masks, _units)


def is_detector(source: Source) -> bool:
    lines = re.sub("[\0\ufeff\udcfe\udcff]", "", source.text).replace("\r", "\n").split("\n")
    has_head = kind_of(source).has_head
    return has_head is not None and has_head(lines)


def is_config(source: Source) -> bool:
    return is_detector(source) or kind_by_name(source.path) is not None


def read_and_lint(source: Source) -> tuple[Config | None, list[Finding]]:
    """The config, if it can be read at all, and what its trainer makes of everything that is wrong with it."""
    kind = kind_of(source)
    try:
        config = kind.read(source)
    except UnparsableError as error:
        source.report(Lint.SYNTAX, error.line, error.message, "")
        return None, source.trainer(kind.trainer or YOLOV5).judge(source.findings)
    findings = [*source.findings, *(config.lint() if isinstance(config, TrainableConfig) else ())]
    for check in _CHECKS:
        findings += check(config)
    return config, config.program.judge(findings)
