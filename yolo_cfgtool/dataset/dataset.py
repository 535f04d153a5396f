"""Batches of any format, joined into one set of boxes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from ..core import limits
from ..core.errors import LabelError
from ..core.options import LabelOptions
from ..core.rules import Finding, Notice, Rule, Warn
from ..core.types import Floats, Ints, Size
from ..core.wording import counted, option
from .batch import Batch, negative_size
from .layout import LabelPlace


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """Every box's size as a share of its image, clipped to it. No box is empty."""

    sources: tuple[str, ...]
    sizes: Floats  # (boxes, 2)
    image_of_box: Ints
    image_paths: Sequence[str]
    image_sizes: Floats  # (images, 2), NaN where the labels do not say
    default_image_size: Size | None
    images: int
    classes: int
    skipped: dict[str, int]
    warnings: tuple[Notice, ...]
    quirks: Mapping[Rule, tuple[int, Finding]] = field(default_factory=dict)  # how often, and the first
    places: Sequence[LabelPlace] = ()
    class_files: Mapping[int, str] = field(default_factory=dict)  # the first label with each class id
    declared_classes: int | None = None  # how many names the source gives

    def __repr__(self) -> str:
        return f"<Labels: {counted(len(self.sizes), 'box')} in {counted(self.images, 'image')}>"


def join_batches(sources: Sequence[str], batches: Iterable[Batch], options: LabelOptions) -> Labels:
    parts: list[Batch] = []  # as read, but for their rows
    quirks: dict[Rule, tuple[int, Finding]] = {}
    class_files: dict[int, str] = {}
    sizes, images, boxes = [], 0, 0
    for batch in batches:
        refuse_errors(batch, options)
        boxes += int(np.array(batch.repeats, int)[batch.owners].sum())
        if boxes > limits.BOXES:
            raise LabelError(f"the labels hold over {limits.BOXES:,} boxes, the limit; give a sample of the images")
        if batch.class_names is None and not class_files.keys() >= set(batch.rows[:, 0].tolist()):
            for class_id, row in zip(*np.unique(batch.rows[:, 0], return_index=True), strict=True):
                class_files.setdefault(int(class_id), batch.file_of(row))
        for quirk in batch.quirks:
            count, first = quirks.get(quirk.rule, (0, quirk))
            quirks[quirk.rule] = count + 1, first
        clipped = clipped_sizes(batch.rows)
        filled = (clipped[:, 0] > 1e-9) & (clipped[:, 1] > 1e-9)
        batch.warnings += size_warnings(batch, clipped)
        sizes.append(clipped.compress(filled, axis=0))
        parts.append(
            replace(
                batch,
                rows=np.empty((0, 5)),
                files=(),
                quirks=[],
                owners=(batch.owners[filled] + images).astype(np.int32),
            )
        )
        images += len(batch.images)

    repeats = np.fromiter(chain.from_iterable(part.repeats for part in parts), np.int32)
    joined, owners = np.concatenate(sizes), np.concatenate([part.owners for part in parts])
    if repeats.max(initial=0) > 1:
        joined, owners = joined.repeat(repeats[owners], axis=0), owners.repeat(repeats[owners])
    skipped = {
        "empty": boxes - len(joined),
        "difficult": sum(part.difficult for part in parts),
        "bad": sum(len(part.errors) for part in parts),
    }
    if not len(joined):
        raise LabelError(_why_no_boxes(parts, skipped), sources[0])
    return Labels(
        sources=tuple(sources),
        sizes=joined,
        image_of_box=owners,
        image_paths=[image for part in parts for image in part.images],
        image_sizes=np.concatenate(list(map(stated_sizes, parts))),
        default_image_size=options.image_size,
        images=int(repeats.sum()),
        classes=max(max(class_files, default=-1) + 1, len({name for part in parts for name in part.class_names or ()})),
        skipped=skipped,
        warnings=tuple(batch_warnings(parts)),
        quirks=quirks,
        places=[place for part in parts for place in part.places],
        class_files=class_files,
        declared_classes=max((len(part.declared_names) for part in parts if part.declared_names), default=None),
    )


def refuse_errors(batch: Batch, options: LabelOptions) -> None:
    for error in batch.errors if not options.skip_bad else ():
        raise LabelError(f"{error.message}, or pass {option('skip_bad', True)}", error.path, error.line)


def clipped_sizes(rows: Floats) -> Floats:
    """Subtracting only the overhang keeps equal sizes exactly equal."""
    centres, sizes = rows[:, 1:3], rows[:, 3:]
    clipped: Floats = sizes - np.maximum(sizes / 2 - centres, 0) - np.maximum(centres + sizes / 2 - 1, 0)
    return clipped


def stated_sizes(batch: Batch) -> Floats:
    return np.full((len(batch.images), 2), np.nan) if batch.image_sizes is None else batch.image_sizes


def size_warnings(batch: Batch, clipped: Floats) -> Iterator[Notice]:
    w, h = batch.rows[:, 3], batch.rows[:, 4]
    for row in np.flatnonzero(np.minimum(w, h) < 0)[:1]:
        yield negative_size(batch.file_of(row))
    for row in np.flatnonzero((2 * clipped[:, 0].clip(0) * clipped[:, 1].clip(0) < w * h - 1e-9) & (w > 0))[:1]:
        what = f"{batch.file_of(row)}: over half of a box lies outside the image, and all such are clipped"
        yield Warn.CLIPPED_BOXES.notice(
            what, "check the image's stated size, and that x and y are in the format's order"
        )


def batch_warnings(parts: Sequence[Batch]) -> Iterator[Notice]:
    first_of_code: dict[str, Notice] = {}
    for part in parts:
        for warning in part.warnings:
            first_of_code.setdefault(warning.code, warning)
    yield from first_of_code.values()
    if unlabelled := [part.images[index] for part in parts for index in part.unlabelled]:
        what = f"no label file for {counted(len(unlabelled), 'image')} (first: {unlabelled[0]}), taken as background"
        fix = "an empty label file confirms that"
        if lost := [part.images[index] for part in parts for index in part.lost]:
            fix = f"no image either for {len(lost):,} (first: {lost[0]}), so check the list"
        yield Warn.MISSING_LABELS.notice(what, fix)
    if errors := [error for part in parts for error in part.errors]:
        yield Warn.BAD_LABELS.notice(f"skipped {counted(len(errors), 'malformed label')}", f"the first is {errors[0]}")


def _why_no_boxes(parts: Sequence[Batch], skipped: dict[str, int]) -> str:
    what = f"no boxes in {counted(sum(sum(part.repeats) for part in parts), 'image')}"
    if left_out := ", ".join(f"{count:,} {reason}" for reason, count in skipped.items() if count):
        return f"{what} (left out: {left_out}); check the labels"
    if first := next((part.images[index] for part in parts for index in part.unlabelled), None):
        return f"{what}, and no label file for {first}; put labels beside the images or in `labels`"
    return f"{what}; give the labels of the training set"
