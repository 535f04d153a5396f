"""Joins the data sets of several sources. Their classes are joined by name."""

import os
from collections.abc import Sequence

from ..core import limits
from ..core.errors import LabelError
from .context import ReadContext
from .model import SPLITS, Dataset
from .splits import split_of_path


def join_sources(parts: Sequence[Dataset]) -> Dataset:
    """Put the data sets of some sources below each other."""
    require_joinable(parts)
    dataset = Dataset.concatenate(parts)
    if dataset.class_count > limits.CLASSES:
        raise LabelError(f"A class id is over the limit of {limits.CLASSES:,}. Correct it.", dataset.sources[0])
    return dataset


def require_joinable(parts: Sequence[Dataset]) -> None:
    """Raise LabelError if some parts have class names, and others have only ids."""
    named = [part for part in parts if part.names]
    unnamed = [part for part in parts if not part.names and len(part.boxes.class_id)]
    if not named or not unnamed:
        return
    label = unnamed[0].images.label_paths[unnamed[0].boxes.image_index[0]]
    example = next(filter(None, [*named[0].images.label_paths, *named[0].sources]), "")
    what = f"This label has only class ids, but {example} has class names, so the two cannot be joined."
    raise LabelError(f"{what} Put a classes.txt beside this label, with one name per line.", label)


def assign_splits_by_source(
    parts: Sequence[Dataset], sources: Sequence[str | Dataset], context: ReadContext
) -> list[Dataset]:
    """Let the names of several sources give their splits, as they would if the folder around them were given."""
    paths = {os.path.abspath(source) for source in sources if isinstance(source, str)}
    drives = {os.path.splitdrive(path)[0] for path in paths}
    if len(paths) < 2 or len(drives) > 1:
        return list(parts)
    common = os.path.commonpath(list(paths))
    assigned = []
    for part, source in zip(parts, sources, strict=True):
        has_own_splits = part.images.splits.any()
        if isinstance(source, str) and not has_own_splits:
            split = _split_of_source(os.path.abspath(source), common, context)
            part = part.in_splits(SPLITS.index(split or "train"))
        assigned.append(part)
    return assigned


def _split_of_source(path: str, common: str, context: ReadContext) -> str | None:
    """Look at the last two folders of a source's path, but at none that all sources share."""
    folder = os.path.dirname(path) if os.path.isfile(path) else path
    near = os.path.dirname(os.path.dirname(folder))
    return split_of_path(path, max(common, near, key=len), context)
