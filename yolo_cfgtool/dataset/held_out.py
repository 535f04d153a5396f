"""Reads the split that a model is scored on. Unlike in training, copies and crowds stay, and images may be absent."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..core.errors import LabelError, MissingDataError
from ..core.options import LabelOptions
from ..core.types import Bools, Size
from ..core.values import refused
from ..core.wording import option
from . import stages
from .context import ReadContext, background_warning
from .joining import assign_splits_by_source, join_sources
from .measuring import set_sizes
from .model import SPLITS, Dataset, ImageTable
from .paths import SPLIT_WORDS
from .settling import settle_problems


def read_split(
    sources: Sequence[str | Dataset], asked: str | None, options: LabelOptions, ignored: Collection[str]
) -> tuple[str, Dataset]:
    """Return the name of the split to score, which may be "all", and its images and boxes."""
    if asked not in (None, "all", *SPLIT_WORDS):
        raise refused("split", asked, "train, val, test or all")
    split = SPLIT_WORDS.get(asked or "val", "all")
    context = ReadContext(options)
    parts = [_read_source(source, split, context) for source in sources]
    dataset = join_sources(assign_splits_by_source(parts, sources, context))
    if split != "all":
        split = _choose_split(dataset, split, is_asked=asked is not None)
    if split != "all":
        dataset = _select_with_problems(dataset, dataset.images.splits == SPLITS.index(split))
    dataset = settle_problems(dataset, skip_bad=options.skip_bad, ignored=ignored)
    if not dataset.boxes.is_object.any():
        raise LabelError("There are no boxes to score against. Check the labels.", dataset.sources[0])

    backgrounds = [dataset.name_of(row) for row, label in enumerate(dataset.images.label_paths) if not label]
    if backgrounds:
        context.warn(background_warning(backgrounds))
    warnings = dict.fromkeys([*context.warnings, *dataset.warnings])
    return split, replace(dataset, warnings=tuple(warnings))


def _read_source(path: str | Dataset, split: str, context: ReadContext) -> Dataset:
    if isinstance(path, Dataset):
        return path
    source = stages.find_source(path, context)
    splits: Sequence[str] = SPLITS
    # Classes that no list names are numbered by all splits together, so then all are read.
    if source.names and split != "all" and source.describes(split):
        splits = [split]
    required = "train" if split == "all" else split

    parts = stages.parse_splits(source, splits, [required], context)
    parts = [stages.pair_with_images(part, source, context) for part in parts]
    dataset = stages.name_classes(parts, source, None, context)
    dataset = _size_absent_images(dataset, context.options.image_size)
    dataset = stages.assign_stated_splits(dataset, source, context)
    return stages.measure_and_check(dataset, source, context)


def _size_absent_images(dataset: Dataset, size: Size | None) -> Dataset:
    """Give a size to the images that are not here. Labels in pixels need one."""
    images = dataset.images
    is_unsized = ~images.is_on_disk & np.isnan(images.sizes[:, 0])
    if size:
        sizes = images.sizes.copy()
        sizes[is_unsized] = size
        return set_sizes(dataset, sizes)
    needs_size = is_unsized & images.in_pixels & (dataset.box_counts > 0)
    if needs_size.any():
        what = "This label is in pixels, but states no size, and its image is not here."
        hint = f"Pass {option('images')} or {option('image_size', 'WxH')}."
        raise MissingDataError(f"{what} {hint}", dataset.name_of(int(needs_size.argmax())))
    return dataset


def _choose_split(dataset: Dataset, split: str, is_asked: bool) -> str:
    """Return the split to score. If none was asked for, a source's only split will do."""
    present = [SPLITS[index] for index in np.unique(dataset.images.splits)]
    if split in present:
        return split
    if is_asked or len(present) != 1:
        what = f"These labels have no {split} split. Pass {option('split')} with one of: {', '.join(present)}, all."
        raise LabelError(what, dataset.sources[0])
    return "all" if present == ["train"] else present[0]


def _select_with_problems(dataset: Dataset, kept: Bools) -> Dataset:
    """Select some images, and drop the problems that are only about the others."""
    selected = dataset.select(kept)
    others = _files_of(dataset.images) - _files_of(selected.images)
    problems = [problem for problem in dataset.diagnostics if problem.path not in others]
    return replace(selected, diagnostics=tuple(problems))


def _files_of(images: ImageTable) -> set[str]:
    return {*images.paths, *images.label_paths}
