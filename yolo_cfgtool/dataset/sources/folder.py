"""A folder of label files, at any depth."""

import os
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, islice

import numpy as np

from ...core import codes
from ...core.errors import LabelError, MissingDataError
from ...core.problems import Problem
from ...core.types import Ints
from ...core.wording import counted, option
from ..context import NoLabelsError, ReadContext
from ..formats import FORMATS, LABEL_SUFFIXES, detect_format, format_named, formats_for, read_first_text
from ..formats.txt_kinds import is_companion
from ..model import TRAIN, Count, Dataset, ImageTable
from ..paths import (
    CLASSIFICATION,
    IMAGE_FOLDERS,
    IMAGE_SUFFIXES,
    LabelPlace,
    has_class_folders,
    label_places,
    labels_twin,
    names_backgrounds,
    names_labels,
    names_masks,
    one_of_each_kind,
    parts_of,
    split_mentioned,
    suffix_of,
    words_of,
)
from ..splits import assign_named_splits
from .parsing import parse

_SAMPLE = 5  # files of a folder that decide its format, so that one broken file does not


def read_folder(folder: str, context: ReadContext, has_splits: bool, known: Container[str] = ()) -> list[Dataset]:
    """Read the labels below a folder, with one part for each format.

    Args:
        folder: It may be a folder of images that has its labels beside it.
        context: The state of this run.
        has_splits: The names of folders and files give the splits.
        known: The absolute paths of label files to pass over.
    """
    roots = list(dict.fromkeys((folder, labels_twin(folder) or folder)))
    groups, images, problems = _list_files(roots, context)
    if known:
        groups = [[path for path in files if os.path.abspath(path) not in known] for files in groups]
        groups = [files for files in groups if files]
    (name, files), *other_formats = _files_by_format(folder, groups, images).items()
    if name == "yolo":
        files = _without_shadowed(files)
        context.places += _label_places_of(images)

    def read_part(format_name: str, paths: list[str]) -> Dataset:
        part = _parse(format_name, paths, context)
        if images or other_formats:
            part = context.resolver.resolve(part)
        if has_splits:
            part = assign_named_splits(part, roots, context)
        return part

    parts = [read_part(name, files).mark_bad([], problems)]
    unread = []
    for other, other_files in other_formats:
        try:
            parts = _joined(parts, name, read_part(other, other_files), other, context)
        except LabelError:
            unread += [path for path in other_files if suffix_of(path) in (".txt", ".json", ".csv", ".xml")]
    backgrounds = _unclaimed(parts, images, name, context)
    if unread and backgrounds.images.is_unlabelled.any():
        what = f"This cannot be read, and may hold the labels of {backgrounds.images.paths[0]} and other images."
        backgrounds = backgrounds.with_doubts(codes.TWO_FORMATS.at(unread[0], None, what, "Convert or remove it."))
    if has_splits:
        backgrounds = assign_named_splits(backgrounds, roots, context)
    return [Dataset.concatenate([parts[0], backgrounds]), *parts[1:]]


def _label_places_of(images: Sequence[str]) -> list[LabelPlace]:
    picked = (image for _, alike in groupby(images, os.path.dirname) for image in one_of_each_kind(list(alike)))
    return label_places((os.path.abspath(image), image) for image in picked)


def _parse(name: str, files: list[str], context: ReadContext) -> Dataset:
    """Read a folder's files of one format. Some may be no labels at all."""
    label_format = format_named(name)
    others = []
    if label_format.PER_IMAGE:
        dataset = Dataset.concatenate(list(label_format.read(files, context.settings)))
    else:
        exports = _exports_among(files, name)
        others = [path for path in files if path not in exports]
        wanted = _without_other_tasks(exports)
        has_others = len(wanted) > 1 and name != "unread"
        dataset = Dataset.concatenate([_read_or_report(name, path, has_others, context) for path in wanted])
    others += [warning.path for warning in dataset.warnings if warning.is_of(codes.NOT_LABELS)]
    if others := [path for path in others if not is_companion(path)]:
        what = f"Skipped {counted(len(others), 'file')} without {label_format.TITLE} labels (first: {others[0]})."
        context.warn(codes.NOT_LABELS.notice(what, "If one is a label, write it like the others."))
    context.label_files += filter(None, dataset.images.label_paths)
    return replace(dataset, warnings=())


def _exports_among(files: list[str], format_name: str) -> list[str]:
    """Return the files of a format, and those that are named like them, which may be broken ones."""
    kinds = {_kind_of_name(path) for path in files if _format_of(path) == format_name}
    return [path for path in files if _kind_of_name(path) in kinds] or files[:1]


def _joined(parts: list[Dataset], name: str, other: Dataset, other_name: str, context: ReadContext) -> list[Dataset]:
    """Add the labels of another format. Where it only repeats the first, as after a conversion, there is no doubt."""
    title = format_named(name).TITLE
    other_title = format_named(other_name).TITLE
    first = parts[0]
    if not any(first.images.paths):  # without the images, there is no telling which labels are the same
        what = f"There are {title} and {other_title} files, and only the {title} files are read."
        context.warn(
            codes.TWO_FORMATS.notice(what, f"To choose, give {option('labels')} a folder or file of one kind.")
        )
        return parts
    row_in_first = _rows_in([first], other)
    is_new = (_rows_in(parts, other) < 0) & np.array(list(map(bool, other.images.paths)), bool)
    is_new &= ~other.images.is_unlabelled
    first_counts = first.with_objects_only().box_counts[row_in_first]
    is_fuller = (row_in_first >= 0) & (other.with_objects_only().box_counts > first_counts)
    if TRAIN in other.images.splits:
        splits = first.images.splits.copy()
        is_shared = row_in_first >= 0
        np.maximum.at(splits, row_in_first[is_shared], other.images.splits[is_shared])
        first = first.in_splits(splits)
    if len(doubted := np.flatnonzero(is_new | is_fuller)):
        what = (
            f"{other_title} files like this have boxes on {counted(len(doubted), 'image')} "
            f"that the {title} files lack. Reading both would give each image its {title} label, or else the other."
        )
        hint = f"Give {option('labels')} a folder or file of one kind."
        first = first.with_doubts(codes.TWO_FORMATS.at(other.images.label_paths[doubted[0]], None, what, hint))
    if not is_new.any():
        return [first, *parts[1:]]
    added = other.select(is_new)
    labels = set(added.images.label_paths)
    return [
        first,
        *parts[1:],
        replace(added, diagnostics=tuple(each for each in added.diagnostics if each.path in labels)),
    ]


def _rows_in(parts: Sequence[Dataset], other: Dataset) -> Ints:
    """Return the row that each image of `other` has in one of some parts, or -1."""
    rows = {os.path.abspath(path): row for part in parts for row, path in enumerate(part.images.paths) if path}
    return np.array([rows.get(path and os.path.abspath(path), -1) for path in other.images.paths], int)


def _list_files(roots: Sequence[str], context: ReadContext) -> tuple[list[list[str]], list[str], list[Problem]]:
    """Return the possible label files, grouped by folder and suffix; the images; and what cannot be listed."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    images = []
    problems = []
    for folder, listing in (entry for root in roots for entry in context.folders.walk(root)):
        prefix = os.path.join(folder, "")
        for name in listing.files:
            suffix = name[name.rfind(".") :].lower()
            if suffix in IMAGE_SUFFIXES:
                images.append(prefix + name)
            elif suffix in LABEL_SUFFIXES:
                groups[folder, suffix].append(prefix + name)
        if listing.error:
            what = f"The folder cannot be read ({listing.error.strerror})."
            problems.append(codes.BAD_ROW.at(folder, None, what, "Check its permissions."))
    return list(groups.values()), images, problems


def _files_by_format(folder: str, groups: list[list[str]], images: Sequence[str]) -> dict[str, list[str]]:
    """Return the files of each format, the most usual first."""
    group_formats = [_formats_of_group(files) for files in groups]
    present = [name for name in FORMATS if any(name in names for names in group_formats)]
    present = present or [_usual_format(folder, groups, images)]
    files: dict[str, list[str]] = {name: [] for name in present}
    for group, names in zip(groups, group_formats, strict=True):
        for name in names:
            files[name] += group
        if not names and _may_be_of_format(group, present[0]):
            files[present[0]] += group
    return files


def _may_be_of_format(files: list[str], usual: str) -> bool:
    """Files that show no format may be broken labels of the usual format, or the empty labels of any."""
    candidates = formats_for(suffix_of(files[0]))
    if usual not in candidates:
        return False
    if usual == candidates[0] or not format_named(usual).PER_IMAGE:
        return True
    return _are_empty(files)


def _usual_format(folder: str, groups: list[list[str]], images: Sequence[str]) -> str:
    """Choose a format for labels that are all empty, or all malformed. Reading them as the usual one says which."""
    suffixes = {suffix_of(path) for files in groups for path in files if not is_companion(path)}
    for name in FORMATS:
        if any(formats_for(suffix)[0] == name for suffix in suffixes):
            return name
    if images or groups:
        hint = CLASSIFICATION if has_class_folders(images) else "Give the folder with the labels."
        raise NoLabelsError(f"This folder holds no label files. {hint}", folder)
    raise MissingDataError("This folder holds no labels and no images. Fetch the data or correct the path.", folder)


def _kind_of_name(path: str) -> str:
    """Return what the exports of all splits have in common, as instances_train.json and instances_val.json do."""
    words = words_of(os.path.basename(path))
    return " ".join(word for word in words if not (split_mentioned(word) or word.isdecimal()))


def _are_empty(files: list[str]) -> bool:
    return all(os.path.isfile(path) and not os.path.getsize(path) for path in files)


def _format_of(path: str) -> str | None:
    try:
        return detect_format(path, read_first_text(path))
    except LabelError as error:
        if isinstance(error, MissingDataError):
            raise
        return None  # its reader reports that


def _formats_of_group(files: list[str]) -> list[str]:
    """Return the format of most of some files. Of a few files, each may be an export in a format of its own."""
    votes = Counter(islice(filter(None, map(_format_of, files)), _SAMPLE))
    most = max((name for name in FORMATS if name in votes), key=votes.__getitem__, default=None)
    if most is None:
        return []
    return [most] if format_named(most).PER_IMAGE else [name for name in votes if not format_named(name).PER_IMAGE]


def _without_other_tasks(files: list[str]) -> list[str]:
    """COCO's own folder has captions and keypoints of the same images beside the boxes."""
    instances = [path for path in files if os.path.basename(path).startswith("instances_")]
    tasks = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
    return [path for path in files if not (instances and os.path.basename(path).startswith(tasks))]


def _read_or_report(name: str, path: str, has_others: bool, context: ReadContext) -> Dataset:
    """Read a file of many images. One that is malformed must not hide the problems of the others."""
    try:
        return Dataset.concatenate(list(parse(name, [path], context)))
    except LabelError as error:
        if not has_others or isinstance(error, MissingDataError):
            raise
        return Dataset(ImageTable.of([], []), diagnostics=(codes.BAD_ROW.at(path, error.line, error.message),))


def _without_shadowed(files: Sequence[str]) -> list[str]:
    """An image with one label in `labels` and another beside it is read from `labels`."""
    twin_of = cache(lambda folder: os.path.abspath(labels_twin(folder) or folder))
    is_twin = cache(lambda folder: twin_of(folder) == os.path.abspath(folder))
    chosen: dict[tuple[str, str], str] = {}
    for path in files:
        folder, name = os.path.split(path)
        if (twin_of(folder), name) not in chosen or is_twin(folder):
            chosen[twin_of(folder), name] = path
    return list(chosen.values())


def _unclaimed(parts: Sequence[Dataset], images: Sequence[str], name: str, context: ReadContext) -> Dataset:
    """Return the images that no label claims as backgrounds. Those that may just be unlabelled are only counted."""
    by_folder, labelled_folders = _unclaimed_by_folder(parts, images)
    backgrounds = []
    ignored = []
    for folder, unclaimed in by_folder.items():
        names = parts_of(folder)
        if folder not in labelled_folders and any(names_masks(part) or names_labels(part) for part in names[-2:]):
            continue
        is_background = folder in labelled_folders or _holds_backgrounds(names, name)
        if is_background and format_named(name).PER_IMAGE:
            backgrounds += unclaimed
        else:
            ignored += unclaimed
    if ignored:
        what = f"Left out {counted(len(ignored), 'image')} that no label mentions (first: {ignored[0]})."
        context.warn(
            codes.UNLABELLED_IMAGES.notice(what, "To train on one as background, give it a label without boxes.")
        )
    table = ImageTable.of(backgrounds, [""] * len(backgrounds))._replace(is_resolved=np.ones(len(backgrounds), bool))
    return Dataset(table).with_left_out("ignored", Count(len(ignored)))


def _unclaimed_by_folder(parts: Sequence[Dataset], images: Sequence[str]) -> tuple[dict[str, list[str]], set[str]]:
    """Return the images that have no label, by their folder, and the folders in which some image has one."""
    absolute = cache(os.path.abspath)
    paths = (path for part in parts for path in part.images.paths if path)
    claimed = {(absolute(folder), file) for folder, file in map(os.path.split, paths)}
    labelled_folders = {folder for folder, _ in claimed}
    by_folder = defaultdict(list)
    for image in images:
        folder, file = os.path.split(image)
        if (absolute(folder), file) not in claimed:
            by_folder[absolute(folder)].append(image)
    return by_folder, labelled_folders


def _holds_backgrounds(folder: Sequence[str], format_name: str) -> bool:
    # YOLOv5 takes all that is below a split's folder. But a whole split without labels is not background.
    *parents, name = folder
    is_below_images = any(parent in IMAGE_FOLDERS for parent in parents)
    return names_backgrounds(name) or (format_name == "yolo" and is_below_images and not split_mentioned(name))
