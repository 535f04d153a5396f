"""Builds a whole data set: reads every split of each source, finds the images, and joins the sources."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ..core import codes, limits
from ..core.boxes import clipped_sizes
from ..core.errors import LabelError, MissingDataError
from ..core.options import LabelOptions, ProblemOptions
from ..core.text import first_bad_byte
from ..core.types import Bools, Ints, PathArgument
from ..core.values import path_of, refused
from ..core.wording import counted, option, place
from .class_names import ClassNames
from .context import ReadContext, background_warning, label_error, size_warnings, with_way_on
from .copies import merge_copies
from .findings import box_layout, unlabelled, unused_labels
from .folders import is_prepared_unturned
from .headers import read_headers, sizes_in
from .labels import Labels, source_paths
from .measuring import measured, with_sizes
from .model import SPLITS, TRAIN, VAL, Dataset, ImageTable, are_mostly_gone
from .names import NamesFinder, with_id_names, with_sound_classes
from .paths import SPLIT_WORDS
from .sources import LabelSource
from .sources.descriptions import usable_descriptions
from .sources.folder import NoLabelsError, read_folder
from .splits import in_listed_splits, split_of_path, without_unlisted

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
    options = LabelOptions(**locals())
    return made_certain(read_dataset(source_paths(sources), [], options), options, ProblemOptions(ignore=ignore).ignore)


def dataset_sources(value: Any, name: str) -> list[str | Dataset]:
    """Take one source or several, each a path or a loaded data set."""
    if isinstance(value, Dataset):
        return [value]
    if isinstance(value, Labels):
        return list(value.sources)
    items = value if isinstance(value, list | tuple) else None
    if items and any(isinstance(item, Dataset) for item in items):
        return [item if isinstance(item, Dataset) else path_of(name, item) for item in items]
    return list(source_paths(value, name))


def read_dataset(sources: Sequence[str | Dataset], val: Sequence[str | Dataset], options: LabelOptions) -> Dataset:
    """Read and join sources. Bad images are only marked, so that a caller can add more and report all at once.

    If there are `val` sources, they take the place of the other sources' own validation splits.
    """
    context = ReadContext(options)
    dataset = merge_copies(*_joined(_read_parts(sources, val, context)))
    if any(isinstance(source, str) for source in sources):
        dataset = dataset.doubting(*unlabelled(dataset))

    context.warn(*size_warnings(dataset, clipped_sizes(dataset.boxes.xywh)))
    table = dataset.images
    if backgrounds := [path for path, label in zip(table.paths, table.label_paths, strict=True) if not label]:
        context.warn(background_warning(backgrounds))
    return replace(dataset, warnings=tuple(dict.fromkeys([*context.warnings, *dataset.warnings])))


def read_split(
    sources: Sequence[str | Dataset], asked: str | None, options: LabelOptions, ignored: Collection[str]
) -> tuple[str, Dataset]:
    """Read one split to score a model on, and return its name too. Copies stay, and images need not be here."""
    if asked not in (None, "all", *SPLIT_WORDS):
        raise refused("split", asked, "train, val, test or all")
    split = SPLIT_WORDS.get(asked or "val", "all")
    context = ReadContext(options.but(for_scoring=True))
    parts = [_read_source(source, None, context, None if split == "all" else split) for source in sources]
    _require_joinable(parts)
    dataset, _, _ = _joined(_in_splits_of_sources(parts, sources, context))
    if split != "all":
        split = _present_split(dataset, split, is_asked=asked is not None)
    if split != "all":
        dataset = _with_own_problems(dataset, dataset.images.splits == SPLITS.index(split))
    dataset = made_certain(dataset, options, ignored)
    if not dataset.boxes.is_object.any():
        raise LabelError("There are no boxes to score against. Check the labels.", dataset.sources[0])
    if backgrounds := [dataset.name_of(row) for row, label in enumerate(dataset.images.label_paths) if not label]:
        context.warn(background_warning(backgrounds))
    return split, replace(dataset, warnings=tuple(dict.fromkeys([*context.warnings, *dataset.warnings])))


def _present_split(dataset: Dataset, split: str, is_asked: bool) -> str:
    """Return the split to score. If none was asked for, a source's only split will do."""
    present = [SPLITS[index] for index in np.unique(dataset.images.splits)]
    if split in present:
        return split
    if not is_asked and len(present) == 1:
        return "all" if present == ["train"] else present[0]
    what = f"These labels have no {split} split. Pass {option('split')} with one of: {', '.join(present)}, all."
    raise LabelError(what, dataset.sources[0])


def _with_own_problems(dataset: Dataset, kept: Bools) -> Dataset:
    """Select some images, and drop the problems that are only about the others."""

    def files_of(images: ImageTable) -> set[str]:
        return {*images.paths, *images.label_paths}

    selected = dataset.select(kept)
    others = files_of(dataset.images) - files_of(selected.images)
    return replace(selected, diagnostics=tuple(each for each in dataset.diagnostics if each.path not in others))


def _read_parts(sources: Sequence[str | Dataset], val: Sequence[str | Dataset], context: ReadContext) -> list[Dataset]:
    parts = _in_splits_of_sources([_read_source(source, None, context) for source in sources], sources, context)
    _require_joinable(parts)
    if val:
        names = tuple(dict.fromkeys(name for part in parts for name in part.names or ()))
        known = ClassNames(names, "the training set") if names else None
        parts = [_without_own_val(part) for part in parts]
        parts += [_as_val(_read_source(source, known, context, "val")) for source in val]
        _require_joinable(parts)
    return parts


def _joined(parts: Sequence[Dataset]) -> tuple[Dataset, Ints, list[set[int]]]:
    """Return one data set, the part that each image comes from, and the classes that each part knows."""
    source_of_image = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    dataset = Dataset.concatenate(parts)
    if dataset.class_count > limits.CLASSES:
        raise LabelError(f"A class id is over the limit of {limits.CLASSES:,}. Correct it.", dataset.sources[0])
    ids = {name: index for index, name in enumerate(dataset.names or ())}
    declared = [
        {ids[name] for name in part.names} if part.names else set(part.boxes.class_id.tolist()) for part in parts
    ]
    return dataset, source_of_image, declared


def made_certain(dataset: Dataset, options: LabelOptions, ignored: Collection[str]) -> Dataset:
    """Raise an error that lists every bad label and every doubt, unless the caller has settled them.

    With `skip_bad` a whole image goes, because an object whose box is missing would be trained as background.
    """
    bad = sorted(set(dataset.diagnostics), key=lambda problem: (problem.path, problem.line or 0, problem.what))
    stops = [] if options.skip_bad else bad.copy()
    if stops:
        stops[-1] = with_way_on(stops[-1], option("skip_bad", True), "leave out every image that has such a problem")
    doubts = [doubt for doubt in dict.fromkeys(dataset.doubts) if doubt.code not in ignored]
    stops += [with_way_on(doubt, option("ignore", [doubt.code]), "go on as it is") for doubt in doubts]
    if stops:
        raise label_error(stops)
    if bad:
        is_bad = dataset.images.is_bad
        what = f"Left out {counted(int(is_bad.sum()), 'image')} because of {counted(len(bad), 'problem')}."
        hint = f"The first is {place(bad[0].path, bad[0].line)}: {bad[0].message}"
        dataset = dataset.without_images(is_bad, "bad-label").warning(codes.BAD_LABELS.notice(what, hint))
    return replace(dataset, diagnostics=(), doubts=())


def _read_source(
    source: str | Dataset, known: ClassNames | None, context: ReadContext, wanted: str | None = None
) -> Dataset:
    """Take a source through the pipeline: find, parse, pair, name and measure.

    Bare ids take the `known` names. If the source's data file names the `wanted` split, only that is read.
    """
    if isinstance(source, Dataset):
        return with_id_names(source, known) if known and source.names is None else source
    opened = LabelSource(source, context)
    finder = NamesFinder(source, opened.names, context)
    parts = [named for part in _paired_parts(opened, context, wanted) for named in finder.named(part)]
    dataset = _joined_by_name(parts, finder, known)
    errors = tuple(problem for problem in dataset.diagnostics if problem.is_of(codes.BAD_ROW, codes.AMBIGUOUS_IMAGE))
    dataset = replace(dataset, diagnostics=errors, sources=(source,), names_files=tuple(finder.files))
    dataset = with_sound_classes(dataset)
    dataset = (
        _with_absent_images(dataset, context)
        if context.options.for_scoring
        else _without_missing_images(dataset, context)
    )
    if not os.path.isfile(source) and not opened.description:
        dataset = in_listed_splits(dataset, source, context)
    elif not os.path.isfile(source) and not context.options.for_scoring:
        dataset = _counting_unlisted(dataset, source, context)
    elif not opened.description and TRAIN not in dataset.images.splits:
        dataset = dataset.in_splits(TRAIN)  # the user gave this very file
    unused = unused_labels(dataset, context.folders, [*context.label_files, *dataset.images.label_paths])
    dataset = measured(dataset.refusing(list(unused), unused.values()), is_stored=is_prepared_unturned(source))
    dataset = _without_reversed(dataset)
    return dataset.doubting(*box_layout(dataset.select(~dataset.images.is_bad)))


def _without_reversed(dataset: Dataset) -> Dataset:
    is_reversed = np.minimum(dataset.boxes.xywh[:, 2], dataset.boxes.xywh[:, 3]) < 0
    what = "A box has a negative width or height."
    return dataset.refusing_boxes(is_reversed, lambda row: what, "Check the order of its coordinates.")


def _paired_parts(source: LabelSource, context: ReadContext, wanted: str | None) -> Iterator[Dataset]:
    """Yield the labels of each split with their images, with one part for each kind of class."""
    description = source.description
    if not description and len(several := usable_descriptions(source.path, context.folders)) > 1:
        what = f"This folder holds {' and '.join(several)}, which may split the images differently."
        raise LabelError(f"{what} Give {option('labels')} the one that you mean.", source.path)
    for split in _splits_to_read(source, wanted, context.options):
        try:
            parts = list(source.read(split))
        except (MissingDataError, NoLabelsError) as error:
            if not description or split == (wanted or "train") or (wanted and not context.options.for_scoring):
                raise
            context.warn(codes.VAL_SPLIT.notice(f"The source's own {split} split is not used. {error}"))
            continue
        for _, alike in groupby(parts, lambda part: part.names is None):
            whole = _paired(Dataset.concatenate(list(alike)), split, context)
            yield whole.in_splits(SPLITS.index(split)) if description else whole


def _splits_to_read(source: LabelSource, wanted: str | None, options: LabelOptions) -> Sequence[str]:
    if options.for_scoring and not source.names:
        return SPLITS  # classes that no list names are numbered by all splits together
    return [wanted] if wanted and source.description and source.description.locate(wanted) else SPLITS


def _paired(part: Dataset, split: str, context: ReadContext) -> Dataset:
    is_complete = part.images.ids is not None and not np.isnan(part.images.sizes).any()
    if not (context.options.trusts_coco and is_complete):
        part = context.resolver.resolve(part)
    if split == "test" and part.images.is_unlabelled.all():  # as a competition's is
        return part.without_images(part.images.is_unlabelled, "ignored")
    return part


def _joined_by_name(parts: list[Dataset], finder: NamesFinder, known: ClassNames | None) -> Dataset:
    # A split without a names file of its own is numbered like the rest of its source.
    name_lists = {part.names for part in parts if part.names}
    if len(name_lists) == 1 and len(finder.files) == 1:
        known = ClassNames(name_lists.pop(), next(iter(finder.files)))
    for index, part in enumerate(parts):
        if known and part.names is None and (not finder.files or (part.images.splits > 0).all()):
            parts[index] = with_id_names(part, known)
    _require_joinable(parts)
    return Dataset.concatenate(parts)


def _counting_unlisted(dataset: Dataset, folder: str, context: ReadContext) -> Dataset:
    """Count the labelled images of a folder that its data file passes over."""
    known = set(map(os.path.abspath, [*dataset.images.label_paths, *dataset.images.paths]))
    quiet = ReadContext(context.options)
    try:
        rest = quiet.resolver.resolve(read_folder(folder, quiet, has_splits=False, known=known)[0])
    except LabelError:
        return dataset
    is_new = np.array([bool(path) and os.path.abspath(path) not in known for path in rest.images.paths], bool)
    rest = Dataset(rest.images, rest.boxes).select(is_new & ~rest.images.is_unlabelled)
    rest = replace(rest, found=rest.accounted_for)
    return Dataset.concatenate([dataset, without_unlisted(rest, np.ones(len(rest), bool), context)])


def _in_splits_of_sources(
    parts: list[Dataset], sources: Sequence[str | Dataset], context: ReadContext
) -> list[Dataset]:
    """Let the names of several sources give their splits, as they would if the folder around them were given."""
    paths = [os.path.abspath(source) for source in sources if isinstance(source, str)]
    if len(set(paths)) < 2 or len({os.path.splitdrive(path)[0] for path in paths}) > 1:
        return parts
    common = os.path.commonpath(paths)
    named = []
    for part, source in zip(parts, sources, strict=True):
        split = None
        if isinstance(source, str) and not part.images.splits.any():
            path = os.path.abspath(source)
            near = os.path.normpath(os.path.join(path, *[os.pardir] * (2 + os.path.isfile(path))))
            split = split_of_path(path, max(common, near, key=len), context)
        named.append(part.in_splits(SPLITS.index(split)) if split else part)
    return named


def _as_val(dataset: Dataset) -> Dataset:
    """Return a source's own validation split, or all of it if it has none."""
    is_val = dataset.images.splits == VAL
    return dataset.without_images(~is_val, "ignored") if is_val.any() else dataset.in_splits(VAL)


def _require_joinable(parts: Sequence[Dataset]) -> None:
    named = next((part for part in parts if part.names), None)
    unnamed = next((part for part in parts if not part.names and len(part.boxes.class_id)), None)
    if named and unnamed:
        label = unnamed.images.label_paths[unnamed.boxes.image_index[0]]
        example = next(filter(None, named.images.label_paths), named.sources[0] if named.sources else "")
        what = f"This label has only class ids, but {example} has class names, so the two cannot be joined."
        raise LabelError(f"{what} Put a classes.txt beside this label, with one name per line.", label)


def _without_own_val(dataset: Dataset) -> Dataset:
    is_val = dataset.images.splits == VAL
    if not is_val.any():
        return dataset
    what = f"The validation split of {dataset.sources[0]} ({counted(int(is_val.sum()), 'image')}) is not used."
    warning = codes.VAL_SPLIT.notice(what, "The one that you gave takes its place.")
    return dataset.without_images(is_val, "ignored").warning(warning)


def _without_missing_images(dataset: Dataset, context: ReadContext) -> Dataset:
    images = dataset.images
    is_missing = np.array([not path for path in images.paths], bool)
    # A label that cannot be read may be all that names its image. It is reported, and is not a sign of missing data.
    is_only_listed = images.is_unlabelled & ~images.has_own_label  # such as a frame of a video that was not exported
    rows = np.flatnonzero(is_missing & ~images.is_bad & ~is_only_listed)
    if len(rows):
        first = int(rows[0])
        label = images.label_paths[first]
        name = label if images.has_own_label[first] else images.stated_paths[first]
        what = f"No image was found for {len(rows):,} of {counted(len(dataset), 'label')}"
        what += f" (first: {name})." if name else "."
        hint = context.resolver.advice(images, first)
        if first_bad_byte(images.stated_paths[first]):
            raise LabelError("A file name is not valid text in this file's encoding. Save the file as UTF-8.", label)
        if are_mostly_gone(len(rows), len(dataset) - (is_missing & is_only_listed).sum()):
            raise MissingDataError(f"{what} {hint}", dataset.sources[0])
        dataset = dataset.warning(codes.MISSING_IMAGES.notice(f"{what} They are left out.", hint))
    return dataset.without_images(is_missing, "no-image")


def _with_absent_images(dataset: Dataset, context: ReadContext) -> Dataset:
    """Keep the labels whose images are not here. Those in pixels need a size, and the others may be given one."""
    images = dataset.images
    size = context.options.image_size
    is_unsized = np.array([not path for path in images.paths], bool) & np.isnan(images.sizes[:, 0])
    if size:
        return with_sizes(dataset, np.where(is_unsized[:, None], np.array(size, np.float32), images.sizes))
    for row in np.flatnonzero(is_unsized & images.in_pixels & (dataset.box_counts > 0))[:1]:
        what = "This label is in pixels, but states no size, and its image is not here."
        raise MissingDataError(
            f"{what} Pass {option('images')} or {option('image_size', 'WxH')}.", dataset.name_of(row)
        )
    return dataset


def with_found_images(dataset: Dataset, options: LabelOptions) -> Dataset:
    """Look for the images of labels that were taken as they state themselves, and leave the boxes as they are."""
    if dataset.images.is_resolved.all():
        return dataset
    dataset = ReadContext(options).resolver.resolve(dataset)
    headers = read_headers(dataset.images.paths)
    headers["orientation"][(sizes_in(headers) != dataset.images.sizes).any(axis=1)] = 1  # labelled as it is stored
    return dataset.with_images(headers=headers)
