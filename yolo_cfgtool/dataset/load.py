"""Builds a whole data set: reads every split of each source, finds the images, and joins the sources."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import codes
from ..core.boxes import clipped_sizes
from ..core.errors import LabelError, MissingDataError
from ..core.options import LabelOptions, ProblemOptions
from ..core.text import first_bad_byte
from ..core.types import PathArgument
from ..core.wording import counted
from . import stages
from .class_names import ClassNames
from .context import ReadContext, background_warning, size_warnings
from .copies import merge_copies
from .findings import find_unlabelled_splits
from .joining import assign_splits_by_source, join_sources, require_joinable
from .labels import Labels, source_paths
from .model import SPLITS, VAL, Dataset, are_mostly_gone
from .names import name_class_ids
from .settling import settle_problems
from .sources import LabelSource
from .sources.descriptions import description_in
from .sources.folder import read_folder
from .splits import find_unknown_splits, without_unlisted

Sources = PathArgument | Dataset | Labels | Iterable[PathArgument | Dataset]


def load_dataset(
    sources: PathArgument | Iterable[PathArgument],
    *,
    images: PathArgument | None = None,
    skip_bad: bool = False,
    skip_difficult: bool = False,
    ignore: Iterable[str] = (),
) -> Dataset:
    """Read every split of some labels, with their images, as `prepare` does.

    Each image is there once and in one split. Images of a source without splits are all in "train".

    Args:
        sources: One label source or several. Their classes are joined by name.
        images: The folder that holds the images, if they are not near the labels.
        skip_bad: Leave out each image that has a bad label or cannot be read, instead of raising an error.
        skip_difficult: Leave out Pascal VOC's difficult objects.
        ignore: The codes of findings about the whole set to accept, such as "unlabelled".

    Returns:
        The images and their boxes, with an account of what was left out.

    Raises:
        MissingDataError: The labels, or most of their images, are not on this machine.
        LabelError: Labels or images are bad, or the sources cannot be joined. Its `others` list every further one.
    """
    options = LabelOptions(images=images, skip_bad=skip_bad, skip_difficult=skip_difficult)
    dataset = read_dataset(source_paths(sources), [], options)
    return settle_problems(dataset, skip_bad=options.skip_bad, ignored=ProblemOptions(ignore=ignore).ignore)


def dataset_sources(value: Any, name: str) -> list[str | Dataset]:
    """Take one source or several, each a path or a loaded data set."""
    if isinstance(value, Dataset):
        return [value]
    if isinstance(value, Labels):
        return list(value.sources)
    if isinstance(value, list | tuple) and value:
        return [source for item in value for source in dataset_sources(item, name)]
    return list(source_paths(value, name))


def read_dataset(sources: Sequence[str | Dataset], val: Sequence[str | Dataset], options: LabelOptions) -> Dataset:
    """Read and join sources. Bad images are only marked, so that a caller can add more and report all at once.

    If there are `val` sources, they take the place of the other sources' own validation splits.
    """
    context = ReadContext(options)
    parts = [_read_source(source, context) for source in sources]
    parts = assign_splits_by_source(parts, sources, context)
    if val:
        parts = _replace_val_split(parts, val, context)
    dataset = merge_copies(join_sources(parts), parts)
    if any(isinstance(source, str) for source in sources):
        dataset = dataset.with_doubts(*find_unlabelled_splits(dataset))
    for source in sources:
        if isinstance(source, str) and os.path.isdir(source) and not description_in(source, context.folders):
            dataset = dataset.with_doubts(*find_unknown_splits(dataset, source, context))

    context.warn(*size_warnings(dataset, clipped_sizes(dataset.boxes.xywh)))
    images = dataset.images
    backgrounds = [path for path, label in zip(images.paths, images.label_paths, strict=True) if not label]
    if backgrounds:
        context.warn(background_warning(backgrounds))
    warnings = dict.fromkeys([*context.warnings, *dataset.warnings])
    return replace(dataset, warnings=tuple(warnings))


def _read_source(path: str | Dataset, context: ReadContext) -> Dataset:
    if isinstance(path, Dataset):
        return path
    source = stages.find_source(path, context)
    parts = stages.parse_splits(source, SPLITS, ["train"], context)
    return _complete_for_training(parts, source, None, context)


def _read_val_source(path: str | Dataset, known: ClassNames | None, context: ReadContext) -> Dataset:
    """Read a source's own validation split, or all of it if it has none. Bare ids take the `known` names."""
    if isinstance(path, str):
        source = stages.find_source(path, context)
        splits = ["val"] if source.describes("val") else list(SPLITS)
        parts = stages.parse_splits(source, splits, splits, context)
        dataset = _complete_for_training(parts, source, known, context)
    elif known and path.names is None:
        dataset = name_class_ids(path, known)
    else:
        dataset = path
    is_val = dataset.images.splits == VAL
    if is_val.any():
        return dataset.without_images(~is_val, "ignored")
    return dataset.in_splits(VAL)


def _complete_for_training(
    parts: list[Dataset], source: LabelSource, known: ClassNames | None, context: ReadContext
) -> Dataset:
    parts = [part.with_objects_only() for part in parts]
    parts = [stages.pair_with_images(part, source, context) for part in parts]
    dataset = stages.name_classes(parts, source, known, context)
    dataset = _leave_out_missing_images(dataset, context)
    dataset = stages.assign_stated_splits(dataset, source, context)
    if source.is_folder and source.description:
        dataset = _count_unlisted(dataset, source.given_path, context)
    return stages.measure_and_check(dataset, source, context)


def _replace_val_split(parts: list[Dataset], val: Sequence[str | Dataset], context: ReadContext) -> list[Dataset]:
    require_joinable(parts)
    names = tuple(dict.fromkeys(name for part in parts for name in part.names or ()))
    known = ClassNames(names, "the training set") if names else None
    kept = [_leave_out_own_val(part) for part in parts]
    return kept + [_read_val_source(source, known, context) for source in val]


def _leave_out_own_val(dataset: Dataset) -> Dataset:
    is_val = dataset.images.splits == VAL
    if not is_val.any():
        return dataset
    what = f"The validation split of {dataset.sources[0]} ({counted(int(is_val.sum()), 'image')}) is not used."
    warning = codes.VAL_SPLIT.notice(what, "The one that you gave takes its place.")
    return dataset.without_images(is_val, "ignored").with_warnings(warning)


def _leave_out_missing_images(dataset: Dataset, context: ReadContext) -> Dataset:
    images = dataset.images
    is_missing = ~images.is_on_disk
    is_only_listed = is_missing & images.is_unlabelled & ~images.has_own_label  # as a frame that was not exported
    # A label that cannot be read may be all that names its image. It is reported, and is not a sign of missing data.
    rows = np.flatnonzero(is_missing & ~images.is_bad & ~is_only_listed)
    if not len(rows):
        return dataset.without_images(is_missing, "no-image")

    first = int(rows[0])
    if first_bad_byte(images.stated_paths[first]):
        what = "A file name is not valid text in this file's encoding. Save the file as UTF-8."
        raise LabelError(what, images.label_paths[first])
    what = f"No image was found for {len(rows):,} of {counted(len(dataset), 'label')}"
    name = dataset.name_of(first)
    what += f" (first: {name})." if name else "."
    hint = context.resolver.advice(images, first)
    if are_mostly_gone(len(rows), len(dataset) - is_only_listed.sum()):
        raise MissingDataError(f"{what} {hint}", dataset.sources[0])
    warning = codes.MISSING_IMAGES.notice(f"{what} They are left out.", hint)
    return dataset.with_warnings(warning).without_images(is_missing, "no-image")


def _count_unlisted(dataset: Dataset, folder: str, context: ReadContext) -> Dataset:
    """Count the labelled images of a folder that its data file passes over."""
    known = set(map(os.path.abspath, [*dataset.images.label_paths, *dataset.images.paths]))
    quiet = ReadContext(context.options)
    try:
        rest = quiet.resolver.resolve(read_folder(folder, quiet, has_splits=False, known=known)[0].with_objects_only())
    except LabelError:
        return dataset
    is_new = np.array([bool(path) and os.path.abspath(path) not in known for path in rest.images.paths], bool)
    rest = Dataset(rest.images, rest.boxes).select(is_new & ~rest.images.is_unlabelled)
    rest = replace(rest, found=rest.accounted_for)
    return Dataset.concatenate([dataset, without_unlisted(rest, np.ones(len(rest), bool), context)])
