"""Builds a whole data set: reads every split of each source, finds the images, and joins the sources."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import codes, limits
from ..core.errors import LabelError, MissingDataError
from ..core.options import LabelOptions, path_of
from ..core.problems import Problem
from ..core.progress import track
from ..core.types import PathArgument
from ..core.wording import counted, format_size, place
from .copies import merge_copies
from .headers import inspect_images, shown_sizes
from .labels import Labels, source_paths
from .model import SPLITS, TRAIN, VAL, Dataset, clipped_sizes
from .names import NamesFinder, with_id_names
from .reading import Reading, background_warning, bad_labels_error, size_warnings
from .sources import Source
from .sources.descriptions import ClassNames

_CHUNK = 1000  # images between two steps of the progress bar
_SHAPE_TOLERANCE = 0.02


def load_dataset(
    sources: PathArgument | Iterable[PathArgument],
    *,
    images: PathArgument | None = None,
    skip_bad: bool = False,
    skip_difficult: bool = False,
) -> Dataset:
    """Read every split of some labels, with their images, as `prepare` does.

    Each image is there once and in one split. Images of a source without splits are all in "train".

    Args:
        sources: One label source or several. Their classes are joined by name.
        images: The folder that holds the images, if they are not near the labels.
        skip_bad: Leave out each image that has a bad label or cannot be read, instead of raising an error.
        skip_difficult: Leave out Pascal VOC's difficult objects.

    Returns:
        The images and their boxes, with an account of what was left out.

    Raises:
        MissingDataError: The labels, or most of their images, are not on this machine.
        LabelError: Labels or images are bad, or the sources cannot be joined. Its `others` list every further one.
    """
    options = LabelOptions(skip_difficult, skip_bad, images=None if images is None else path_of("images", images))
    return without_bad_images(read_dataset(source_paths(sources), [], options), options)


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
    reading = Reading(options)
    parts = [_read_source(source, SPLITS, None, reading) for source in sources]
    _require_joinable(parts)
    if val:
        names = tuple(dict.fromkeys(name for part in parts for name in part.names or ()))
        known = ClassNames(names, "the training set") if names else None
        parts = [_without_own_val(part) for part in parts]
        parts += [_read_source(source, SPLITS[:1], known, reading).in_splits(VAL) for source in val]
        _require_joinable(parts)

    source_of_image = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    dataset = Dataset.concatenate(parts)
    if dataset.class_count > limits.CLASSES:
        raise LabelError(f"A class id is over the limit of {limits.CLASSES:,}. Correct it.", dataset.sources[0])
    ids = {name: index for index, name in enumerate(dataset.names or ())}
    declared = [
        {ids[name] for name in part.names} if part.names else set(part.boxes.class_id.tolist()) for part in parts
    ]
    del parts
    dataset = merge_copies(dataset, source_of_image, declared)

    reading.warn(*size_warnings(dataset, clipped_sizes(dataset.boxes.xywh)))
    table = dataset.images
    if unlabelled := [path for path, label in zip(table.paths, table.label_paths, strict=True) if not label]:
        reading.warn(background_warning(unlabelled))
    return replace(dataset, warnings=tuple(dict.fromkeys([*reading.warnings, *dataset.warnings])))


def without_bad_images(dataset: Dataset, options: LabelOptions) -> Dataset:
    """Raise an error that lists every bad row and file, or with `skip_bad` leave out their images.

    A whole image goes, because an object whose box is missing would be trained as background.
    """
    problems = sorted(set(dataset.diagnostics), key=lambda problem: (problem.path, problem.line or 0, problem.what))
    if not problems:
        return dataset
    if not options.skip_bad:
        raise bad_labels_error(problems, "leave out every image that has such a problem")
    first, is_bad = problems[0], dataset.images.is_bad
    what = f"Left out {counted(int(is_bad.sum()), 'image')} because of {counted(len(problems), 'problem')}."
    warning = codes.BAD_LABELS.notice(what, f"The first is {place(first.path, first.line)}: {first.message}")
    return replace(dataset.without_images(is_bad, "bad-label"), diagnostics=()).warning(warning)


def _read_source(source: str | Dataset, splits: Sequence[str], known: ClassNames | None, reading: Reading) -> Dataset:
    """Read some splits of a source, with their images. Ids without names of their own take the `known` ones."""
    if isinstance(source, Dataset):
        return with_id_names(source, known) if known and source.names is None else source
    opened = Source(source, reading)
    finder = NamesFinder(source, opened.names, reading)
    parts = []
    for split in splits:
        try:
            whole = reading.resolver.resolve(Dataset.concatenate(list(opened.read(split))))
        except MissingDataError as error:
            if split == "train":
                raise
            reading.warn(codes.VAL_SPLIT.notice(f"The source's own {split} split is not used. {error}"))
            continue
        # Labels that are all of one held-out split are what the user wants to train on.
        if opened.description or TRAIN not in whole.images.splits:
            whole = whole.in_splits(SPLITS.index(split))
        parts += finder.named(whole)

    # A split without a names file of its own is numbered like the rest of its source.
    name_lists = {part.names for part in parts if part.names}
    if len(name_lists) == 1 and len(finder.files) == 1:
        known = ClassNames(name_lists.pop(), next(iter(finder.files)))
    for index, part in enumerate(parts):
        if known and part.names is None and (not finder.files or (part.images.splits > 0).all()):
            parts[index] = with_id_names(part, known)
    _require_joinable(parts)
    dataset = Dataset.concatenate(parts)
    errors = tuple(problem for problem in dataset.diagnostics if problem.is_of(codes.BAD_ROW, codes.AMBIGUOUS_IMAGE))
    dataset = replace(dataset, diagnostics=errors, sources=(source,), names_files=tuple(finder.files))
    return _with_headers(_without_missing_images(dataset, reading))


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


def _without_missing_images(dataset: Dataset, reading: Reading) -> Dataset:
    images = dataset.images
    is_missing = np.array([not path for path in images.paths], bool)
    # A label that cannot be read may be all that names its image. It is reported, and is not a sign of missing data.
    rows = np.flatnonzero(is_missing & ~images.is_bad)
    if len(rows):
        first = int(rows[0])
        label = images.label_paths[first]
        name = label if images.has_own_label[first] else images.stated_paths[first]
        what = f"No image was found for {len(rows):,} of {counted(len(dataset), 'label')}"
        what += f" (first: {name})." if name else "."
        hint = reading.resolver.advice(images, first)
        if 2 * len(rows) > len(dataset):
            raise MissingDataError(f"{what} {hint}", dataset.sources[0])
        dataset = dataset.warning(codes.MISSING_IMAGES.notice(f"{what} They are left out.", hint))
    return dataset.without_images(is_missing, "no-image")


def _with_headers(dataset: Dataset) -> Dataset:
    """Read each image's header, refuse what is not an image, and warn of images with another shape than is stated."""
    paths, stated = dataset.images.paths, dataset.images.sizes
    starts = range(0, max(len(paths), 1), _CHUNK)
    headers = np.concatenate(
        [inspect_images(paths[start : start + _CHUNK]) for start in track(starts, "Reading images")]
    )
    sizes = shown_sizes(headers)
    dataset = replace(dataset, images=dataset.images._replace(sizes=sizes, headers=headers))

    aspect_change = np.log(stated[:, 0] / stated[:, 1] * sizes[:, 1] / sizes[:, 0])
    if len(mismatched := np.flatnonzero(np.abs(aspect_change) > _SHAPE_TOLERANCE)):
        row = mismatched[0]
        actual, claimed = (format_size((int(table[row, 0]), int(table[row, 1]))) for table in (sizes, stated))
        what = f"The labels of {counted(len(mismatched), 'image')} state another shape than the image has"
        what += f" (first: {paths[row]} is {actual}, not {claimed})."
        dataset = dataset.warning(codes.IMAGE_SIZE.notice(what, "Check their boxes and their EXIF rotation."))
    broken = np.flatnonzero(headers["format"] == b"").tolist()
    return dataset.refusing(broken, [unreadable_image(paths[row], int(headers["errno"][row])) for row in broken])


def unreadable_image(path: str, error_number: int) -> Problem:
    """Describe a file that cannot be opened, or that is not an image."""
    if error_number:
        what = f"The image cannot be opened ({os.strerror(error_number)})."
        return codes.BAD_IMAGE.at(path, None, what, "Correct its path or its permissions.")
    return codes.BAD_IMAGE.at(
        path, None, "The file is empty, or is not an image.", "Replace it, or remove it from the set."
    )
