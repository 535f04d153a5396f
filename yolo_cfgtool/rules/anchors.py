"""Whether the anchors, masks and classes of a config's heads fit together."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..core import codes
from ..core.head_order import misordered, name_of, scales_of
from ..core.model import Head
from ..core.problems import Problem
from ..core.wording import counted, format_size, sentence
from ..models.model import Config

_MOST_STRIDES = 7.5  # no stock config has a head whose anchors all exceed this
_REFIT = "`yolo-cfgtool update --force` fixes that. The model must then be trained again."


def check(config: Config) -> Iterator[Problem]:
    """Run all checks of this module."""
    yield from _head_order(config.heads)
    yield from mismatches(config.heads)
    yield from _classes(config.heads)
    yield from _masks([head for head in config.heads if not head.in_cells])
    yield from _units(config)


def _head_order(heads: Sequence[Head]) -> Iterator[Problem]:
    if pair := misordered(heads, [None if head.fault else head.anchors for head in heads]):
        fine, coarse = pair
        what = sentence(f"{name_of(fine)} has larger anchors than {name_of(coarse)}")
        yield codes.HEAD_ORDER.on_line(fine.line_of("mask"), what, "`yolo-cfgtool update` puts them in order.")


def mismatches(heads: Sequence[Head]) -> Iterator[Problem]:
    """Find heads whose anchors would all suit another head better."""
    scales = scales_of(heads) or []
    for head, scale in zip(heads, scales, strict=False):
        if head.anchors is None or head.fault:
            continue
        sides = np.sqrt(np.prod(head.anchors, axis=1))
        too_small = sides.max() < scale and scale > min(scales)
        too_large = sides.min() > _MOST_STRIDES * scale and scale < max(scales)
        if too_small or too_large:
            how = "is smaller than one" if too_small else f"spans over {_MOST_STRIDES}"
            hint = "`yolo-cfgtool update --force --assign stride` fits each head to its own sizes."
            yield codes.HEAD_MISMATCH.on_line(
                head.line_of("mask"), f"Every anchor of {name_of(head)} {how} of its cells.", hint
            )


def _classes(heads: Sequence[Head]) -> Iterator[Problem]:
    for head in heads:
        if head.class_count != heads[0].class_count:
            what = f"This head has {counted(head.class_count, 'class')}, but the first has {heads[0].class_count}."
            hint = "Give all heads the same number, as `yolo-cfgtool update --classes N` does."
            yield codes.CLASSES_DIFFER.on_line(head.line_of("classes"), what, hint)


def _masks(heads: Sequence[Head]) -> Iterator[Problem]:
    if not heads or any(head.fault for head in heads):
        return
    uses: Counter[int] = Counter()
    for head in heads:
        uses.update(head.mask)
        if shared := sorted({index for index in head.mask if uses[index] > 1}):
            what = f"{_anchors_are(shared)} masked more than once, so the same boxes are trained twice."
            yield codes.SHARED_ANCHOR.on_line(head.line_of("mask"), what, _REFIT)
        if head.listed != heads[0].listed:
            what = f"This list differs from the one at line {heads[0].line_of('anchors')},"
            what += " so the heads disagree on a box's best anchor."
            yield codes.LISTS_DIFFER.on_line(head.line_of("anchors"), what, "Give all heads the same list.")
    if unused := [index for index in range(len(heads[0].listed)) if index not in uses]:
        nearest = min(heads, key=lambda head: min(abs(index - unused[0]) for index in head.mask))
        what = f"{_anchors_are(unused)} in no mask, so boxes that match best there train nothing."
        yield codes.UNUSED_ANCHOR.on_line(nearest.line_of("mask"), what, _REFIT)


def _anchors_are(indices: list[int]) -> str:
    return f"Anchor {indices[0]} is" if len(indices) == 1 else f"Anchors {', '.join(map(str, indices))} are"


def _units(config: Config) -> Iterator[Problem]:
    for head in config.heads:
        values = np.array(head.listed).reshape(-1, 2)
        line = head.line_of("anchors")
        if head.in_cells:
            if head.grid and head.stride and (values > 2 * np.array(head.grid)).any():
                what = (
                    "These anchors look like pixels, "
                    f"but [{head.kind}] counts in cells of its {format_size(head.grid)} grid."
                )
                yield codes.UNITS.on_line(line, what, f"Divide them by the stride, {head.stride[0]:g}.")
        elif (values < np.array(config.size) / 32).all() and (values % 1).any():
            unit, factor = ("normalised sizes", "input size") if values.max() <= 1 else ("grid cells", "stride")
            what = f"These anchors look like {unit}, but this head counts in input pixels."
            yield codes.UNITS.on_line(line, what, f"Multiply them by the {factor}.")
