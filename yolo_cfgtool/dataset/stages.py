"""The stages that take one source of labels to a data set: parse, pair, name, split and measure.

`load` calls them for training, and `held_out` for scoring.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..core import codes
from ..core.errors import LabelError, MissingDataError
from ..core.wording import option
from .class_names import ClassNames
from .context import NoLabelsError, ReadContext
from .findings import find_box_layout, find_unused_labels
from .folders import is_prepared_unturned
from .joining import require_joinable
from .measuring import measure_images
from .model import SPLITS, TEST, TRAIN, Dataset
from .names import NamesFinder, name_class_ids, refuse_unusable_classes
from .sources import LabelSource
from .sources.descriptions import usable_descriptions
from .splits import assign_listed_splits


def find_source(path: str, context: ReadContext) -> LabelSource:
    """Open a source, unless it is a folder whose data files could each be meant."""
    source = LabelSource(path, context)
    if source.description:
        return source
    descriptions = usable_descriptions(path, context.folders)
    if len(descriptions) > 1:
        what = f"This folder holds {' and '.join(descriptions)}, which may split the images differently."
        raise LabelError(f"{what} Give {option('labels')} the one that you mean.", path)
    return source


def parse_splits(
    source: LabelSource, splits: Sequence[str], required: Collection[str], context: ReadContext
) -> list[Dataset]:
    """Parse some splits, with one part for each split and kind of class. One that is not `required` may be gone."""
    parsed = []
    for split in splits:
        try:
            parts = list(source.read(split))
        except (MissingDataError, NoLabelsError) as error:
            if split in required or not source.description:
                raise
            context.warn(codes.VAL_SPLIT.notice(f"The source's own {split} split is not used. {error}"))
            continue
        for _, alike in groupby(parts, lambda part: part.names is None):
            whole = Dataset.concatenate(list(alike))
            if source.description:
                whole = whole.in_splits(SPLITS.index(split))
            parsed.append(whole)
    return parsed


def pair_with_images(part: Dataset, source: LabelSource, context: ReadContext) -> Dataset:
    """Find the image of each label. A test split without any label, such as a competition's, is left out."""
    part = context.resolver.resolve(part)
    is_test_split = source.description and (part.images.splits == TEST).all()
    if is_test_split and part.images.is_unlabelled.all():
        return part.without_images(part.images.is_unlabelled, "ignored")
    return part


def name_classes(
    parts: Sequence[Dataset], source: LabelSource, known: ClassNames | None, context: ReadContext
) -> Dataset:
    """Find the class names of a source's parts, and join the parts by them. Bare ids take the `known` names."""
    finder = NamesFinder(source.given_path, source.names, context)
    named = [each for part in parts for each in finder.name_classes(part)]
    # A split without a names file of its own is numbered like the rest of its source.
    name_lists = {part.names for part in named if part.names}
    if len(name_lists) == 1 and len(finder.files) == 1:
        known = ClassNames(name_lists.pop(), next(iter(finder.files)))
    for index, part in enumerate(named):
        is_held_out = TRAIN not in part.images.splits
        if known and part.names is None and (is_held_out or not finder.files):
            named[index] = name_class_ids(part, known)
    require_joinable(named)

    dataset = Dataset.concatenate(named)
    errors = [problem for problem in dataset.diagnostics if problem.is_of(codes.BAD_ROW, codes.AMBIGUOUS_IMAGE)]
    dataset = replace(dataset, diagnostics=tuple(errors), sources=(source.given_path,), names_files=tuple(finder.files))
    return refuse_unusable_classes(dataset)


def assign_stated_splits(dataset: Dataset, source: LabelSource, context: ReadContext) -> Dataset:
    """Follow the lists in a folder that has no data file of its own."""
    if source.description:
        return dataset
    if source.is_folder:
        return assign_listed_splits(dataset, source.given_path, context)
    if TRAIN not in dataset.images.splits:
        return dataset.in_splits(TRAIN)  # the user gave this very file
    return dataset


def measure_and_check(dataset: Dataset, source: LabelSource, context: ReadContext) -> Dataset:
    """Measure every image that is on disk, and mark the labels that cannot be right for their images."""
    read = [*context.label_files, *dataset.images.label_paths]
    unused = find_unused_labels(dataset, context.folders, read)
    dataset = dataset.mark_bad(list(unused), unused.values())
    dataset = measure_images(dataset, is_stored=is_prepared_unturned(source.given_path))

    is_reversed = np.minimum(dataset.boxes.xywh[:, 2], dataset.boxes.xywh[:, 3]) < 0
    what = "A box has a negative width or height."
    dataset = dataset.refuse_boxes(is_reversed, lambda row: what, "Check the order of its coordinates.")
    sound = dataset.select(~dataset.images.is_bad)
    return dataset.with_doubts(*find_box_layout(sound))
