"""A folder of label files, at any depth."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, islice

import numpy as np

from ...core import codes
from ...core.errors import LabelError, MissingDataError
from ...core.problems import Problem
from ...core.wording import counted, option
from ..formats import FORMATS, LABEL_SUFFIXES, detect_format, format_named, formats_for, read_start
from ..formats.txt_kinds import is_companion
from ..model import SPLITS, TRAIN, Count, Dataset, ImageTable
from ..paths import (
    IMAGE_FOLDERS,
    IMAGE_SUFFIXES,
    label_places,
    labels_twin,
    names_labels,
    names_masks,
    one_of_each_kind,
    parts_of,
    split_named,
    subject_of_file,
    suffix_of,
)
from ..reading import Reading

_SAMPLE = 5  # files of a folder that decide its format, so that one broken file does not
_BACKGROUNDS = r"(?i)backgrounds?|negatives?|neg|bg|empty"


def read_folder(folder: str, reading: Reading, has_splits: bool) -> Dataset:
    """Read the labels below a folder, in one format. With `has_splits`, the names of subfolders give the splits."""
    root = labels_twin(folder) or folder
    groups, images, problems = _list_files(list(dict.fromkeys((folder, root))), reading)
    reading.other_files.clear()
    name, files = _choose_format(folder, groups, bool(images), reading)
    label_format = format_named(name)
    if name == "yolo":
        files = _without_shadowed(files)
        for _, same_folder in groupby(images, os.path.dirname):
            picked = one_of_each_kind(list(same_folder))
            reading.places += label_places((os.path.abspath(image), image) for image in picked)

    if label_format.PER_IMAGE:
        parts = list(label_format.read(files, reading, True))
    else:
        parts = [
            part for file in files for part in _read_or_report(name, file, len(files) > 1 and name != "unread", reading)
        ]
    dataset = Dataset.concatenate(parts).refusing([], problems)
    if others := [path for path in reading.other_files if not is_companion(path)]:
        what = f"Skipped {counted(len(others), 'file')} without {label_format.TITLE} labels (first: {others[0]})."
        reading.warn(codes.NOT_LABELS.notice(what, "If one is a label, write it like the others."))
    if images:
        dataset = _with_unlabelled(reading.resolver.resolve(dataset), images, name, reading)
    return _in_splits(dataset, folder, root) if has_splits else dataset


def _list_files(roots: Sequence[str], reading: Reading) -> tuple[list[list[str]], list[str], list[Problem]]:
    """Return the possible label files, grouped by folder and suffix; the images; and what cannot be listed."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    images, problems = [], []
    for folder, listing in (entry for root in roots for entry in reading.folders.walk(root)):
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


def _choose_format(folder: str, groups: list[list[str]], has_images: bool, reading: Reading) -> tuple[str, list[str]]:
    """Return the format to read, and its files."""
    group_formats = [_format_of_group(files) for files in groups]
    present = [name for name in FORMATS if name in group_formats]
    if not present:
        # The labels may all be empty, or all malformed. Reading them as the usual format says which.
        suffixes = {suffix_of(path) for files in groups for path in files if not is_companion(path)}
        present = [name for name in FORMATS if any(formats_for(suffix)[0] == name for suffix in suffixes)][:1]
    if not present:
        if has_images or groups:
            raise LabelError("This folder holds no label files. Give the folder with the labels.", folder)
        raise MissingDataError("This folder holds no labels and no images. Fetch the data or correct the path.", folder)
    name, title = present[0], format_named(present[0]).TITLE
    for other in [other for other in present[1:] if other != "unread"][:1]:
        what = f"{folder} holds {title} and {format_named(other).TITLE} files, and only the {title} files are read."
        reading.warn(
            codes.TWO_FORMATS.notice(what, f"To choose, give {option('labels')} a folder or file of one kind.")
        )

    files = []
    for group, group_format in zip(groups, group_formats, strict=True):
        candidates = formats_for(suffix_of(group[0]))
        # Where no file shows its format, they may be broken labels of the usual format, or the empty labels of any.
        if group_format == name or (
            group_format is None and name in candidates and (name == candidates[0] or _are_empty(group))
        ):
            files += group
    if format_named(name).PER_IMAGE:
        return name, files
    detected = [path for path in files if _format_of(path) == name] or files[:1]
    reading.other_files += [path for path in files if path not in detected]
    return name, _without_other_tasks(detected)


def _are_empty(files: list[str]) -> bool:
    return all(os.path.isfile(path) and not os.path.getsize(path) for path in files)


def _format_of(path: str) -> str | None:
    try:
        return detect_format(path, read_start(path))
    except MissingDataError:
        raise
    except LabelError:  # its reader reports that
        return None


def _format_of_group(files: list[str]) -> str | None:
    votes = Counter(islice(filter(None, map(_format_of, files)), _SAMPLE))
    return max((name for name in FORMATS if name in votes), key=votes.__getitem__, default=None)


def _without_other_tasks(files: list[str]) -> list[str]:
    """COCO's own folder has captions and keypoints of the same images beside the boxes."""
    instances = [path for path in files if os.path.basename(path).startswith("instances_")]
    tasks = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
    return [path for path in files if not (instances and os.path.basename(path).startswith(tasks))]


def _read_or_report(name: str, path: str, has_others: bool, reading: Reading) -> Iterator[Dataset]:
    """Read a file of many images. One that is malformed must not hide the problems of the others."""
    try:
        yield from format_named(name).read([path], reading, True)
    except LabelError as error:
        if not has_others or isinstance(error, MissingDataError):
            raise
        yield Dataset(ImageTable.of([], []), diagnostics=(codes.BAD_ROW.at(path, error.line, error.message),))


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


def _with_unlabelled(dataset: Dataset, images: Sequence[str], name: str, reading: Reading) -> Dataset:
    """Add the images that no label claims as backgrounds, or count them as ignored if they may just be unlabelled."""
    absolute = cache(os.path.abspath)
    claimed = {(absolute(folder), file) for folder, file in map(os.path.split, filter(None, dataset.images.paths))}
    labelled_folders = {folder for folder, _ in claimed}
    by_folder = defaultdict(list)
    for image in images:
        folder, file = os.path.split(image)
        if (absolute(folder), file) not in claimed:
            by_folder[absolute(folder)].append(image)
    backgrounds, ignored = [], []
    for folder, unclaimed in by_folder.items():
        parts = parts_of(folder)
        if folder not in labelled_folders and any(names_masks(part) or names_labels(part) for part in parts[-2:]):
            continue
        # YOLOv5 takes all that is below a split's folder. But a whole split without labels is not background.
        is_loaded = name == "yolo" and not split_named(parts[-1]) and any(part in IMAGE_FOLDERS for part in parts[:-1])
        is_background = folder in labelled_folders or is_loaded or re.fullmatch(_BACKGROUNDS, parts[-1])
        if is_background and format_named(name).PER_IMAGE:
            backgrounds += unclaimed
        else:
            ignored += unclaimed
    if ignored:
        what = f"Left out {counted(len(ignored), 'image')} that no label mentions (first: {ignored[0]})."
        reading.warn(
            codes.UNLABELLED_IMAGES.notice(what, "To train on one as background, give it a label without boxes.")
        )
    table = ImageTable.of(backgrounds, [""] * len(backgrounds))._replace(is_resolved=np.ones(len(backgrounds), bool))
    dataset = replace(dataset, images=ImageTable.concatenate([dataset.images, table]))
    return dataset.counting("ignored", Count(len(ignored)))


def _in_splits(dataset: Dataset, folder: str, root: str) -> Dataset:
    """Give each image the split that the path of its label names, or else its own path."""

    @cache
    def split_of_folder(path: str) -> str | None:
        below = min((parts_of(os.path.relpath(path or os.curdir, top)) for top in (folder, root)), key=len)
        return next(filter(None, map(split_named, below)), None)

    split_of_file = cache(lambda path: split_named(subject_of_file(path)))
    images, names = dataset.images, []
    for path, label, has_own_label in zip(images.paths, images.label_paths, images.has_own_label.tolist(), strict=True):
        name = split_of_folder(os.path.dirname(label)) if label else None
        name = name or (None if has_own_label else split_of_file(label))
        names.append(name or (split_of_folder(os.path.dirname(path)) if path else None))
    splits = np.array([SPLITS.index(name) if name else TRAIN for name in names], int)
    return dataset.in_splits(np.where(splits == TRAIN, images.splits, splits))
