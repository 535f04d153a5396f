"""The splits that a folder states: by the names of its folders and files, by lists, and by data files inside it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..core import codes, limits
from ..core.errors import LabelError
from ..core.text import split_lines
from ..core.types import Bools, Ints
from ..core.wording import counted
from .context import ReadContext
from .formats import detect_format, read_first_text
from .model import SPLITS, TRAIN, Dataset, ImageTable, split_of_copies
from .paths import (
    ALL_IMAGE_SUFFIXES,
    SPLIT_WORDS,
    file_key,
    folder_and_name,
    parts_of,
    split_named,
    split_words_in,
    splits_among,
    stem_of,
    subject_of,
    subject_of_file,
    suffix_of,
)
from .sources.descriptions import descriptions_in, read_description
from .text import read_text

_LIST_SUFFIXES = (".txt", ".lst", ".list", ".csv")
_SPLIT_LETTERS = re.compile(r"(?i)train|val|dev|test|hold|held")  # which spares most names a closer look
_LISTED_SUFFIXES = {*ALL_IMAGE_SUFFIXES, ".txt", ".xml", ".json"}


class _Statement(NamedTuple):
    """A list or a folder that is said to hold a split."""

    path: str
    split: int
    home: str  # the folder that it speaks for
    has_others: bool = False  # it has another split's images too, as trainval.txt has
    is_inside: bool = True  # the folder that the user gave. If not, it leaves nothing out


def split_of_path(path: str, root: str, context: ReadContext) -> str | None:
    """Return the split that the folders from `root` down to `path` name. The name of a file there may do so too."""
    found = None
    parent = root
    for name in parts_of(os.path.relpath(path or os.curdir, root or os.curdir)):
        if name in (os.curdir, os.pardir):
            parent = os.path.join(parent, name)
            continue
        listing = context.folders.listing(parent)
        if name in listing.folders:
            splits = splits_among(listing.folders)
        else:
            splits = splits_among(file for file in listing.files if suffix_of(file) == suffix_of(name))
            if named := split_named(subject_of_file(name)):
                splits[name] = named
        # The outermost counts, since a class may be called `train`. But a folder may hold several splits.
        if name in splits and (found is None or len(set(splits.values())) > 1):
            found = splits[name]
        parent = os.path.join(parent, name)
    return found


def assign_named_splits(dataset: Dataset, roots: Sequence[str], context: ReadContext) -> Dataset:
    """Give each image the split that the path of its label names, or else its own path."""

    @cache
    def split_at(path: str) -> str | None:
        root = min(roots, key=lambda top: len(parts_of(os.path.relpath(path or os.curdir, top))))
        return split_of_path(path, root, context)

    images = dataset.images
    splits = []
    for path, label, has_own_label in zip(images.paths, images.label_paths, images.has_own_label.tolist(), strict=True):
        of_label = label and split_at(folder_and_name(label)[0] if has_own_label else label)
        name = of_label or (path and split_at(folder_and_name(path)[0]))
        splits.append(SPLITS.index(name) if name else TRAIN)
    return dataset.in_splits(np.where(np.array(splits) == TRAIN, images.splits, splits))


def assign_listed_splits(dataset: Dataset, folder: str, context: ReadContext) -> Dataset:
    """Follow the lists and data files in a folder. An image that a list for training passes over is left out."""
    statements = list(_statements(folder, context))
    if not statements:
        return dataset
    images = dataset.images
    index = _ImageIndex(images)
    stated: Ints = np.where(images.splits == TRAIN, 0, 1 << images.splits)
    is_listed = np.zeros(len(dataset), bool)
    is_covered = np.zeros(len(dataset), bool)
    for statement in statements:
        rows = index.rows_in(statement)
        is_listed[rows] = True
        if not statement.has_others:
            stated[rows] |= 1 << statement.split
        if statement.split == TRAIN and statement.is_inside and len(rows):
            is_covered |= index.is_below(os.path.commonpath([statement.home, *index.folders_of(rows)]))
    splits = split_of_copies(stated | np.where(is_listed & (stated == 0), 1 << TRAIN, 0))
    if len(several := np.flatnonzero((stated & 1 << TRAIN > 0) & (stated > 1))):
        what = (
            f"The lists put {counted(len(several), 'image')} into several splits (first: {images.paths[several[0]]})."
        )
        context.warn(codes.SPLIT_OVERLAP.notice(what, "Each is kept in one only."))
    return without_unlisted(dataset.in_splits(splits), is_covered & ~is_listed & (stated == 0), context)


def without_unlisted(dataset: Dataset, is_unlisted: Bools, context: ReadContext) -> Dataset:
    """Leave out the images that are in none of the source's splits. They may be held out in a list that is gone."""
    if is_unlisted.any():
        first = dataset.images.paths[int(is_unlisted.argmax())]
        what = (
            f"Left out {counted(int(is_unlisted.sum()), 'image')} that no split of the source names (first: {first})."
        )
        context.warn(codes.UNLISTED_IMAGES.notice(what, "To train on one, add it to the train split."))
    return dataset.without_images(is_unlisted, "ignored")


def _statements(folder: str, context: ReadContext) -> Iterator[_Statement]:
    labels = {
        os.path.abspath(label)
        for label in set(context.label_files)
        if _SPLIT_LETTERS.search(label, label.rfind(os.sep) + 1)
    }
    for path, _ in context.folders.walk(folder):
        yield from _statements_in(path, labels, context)
    if not subject_of(os.path.basename(os.path.abspath(folder))):  # such as Annotations, which has ImageSets beside it
        above = os.path.join(folder, os.pardir)
        nearby = [above, *(path for path, _ in context.folders.walk(os.path.join(above, "ImageSets")))]
        for path in nearby:
            yield from (found._replace(is_inside=False) for found in _statements_in(path, labels, context))


def _statements_in(folder: str, labels: set[str], context: ReadContext) -> Iterator[_Statement]:
    home = os.path.abspath(folder)
    parts = parts_of(home.lower())
    if parts[-2] == "imagesets" and parts[-1] != "main" and os.path.isdir(os.path.join(home, os.pardir, "Main")):
        return  # these split the images for other tasks
    if "imagesets" in parts[-2:]:
        home = os.path.dirname(home if parts[-1] == "imagesets" else os.path.dirname(home))
    yield from _stated_by_lists(folder, home, labels, context)
    for path in descriptions_in(folder, context.folders):
        for split in SPLITS:
            with suppress(LabelError):  # such as darknet's own coco.data, whose lists are not here
                description = read_description(path, ReadContext(context.options))
                places = description.locate(split) if description else []
                yield from (_Statement(os.path.abspath(place), SPLITS.index(split), home) for place in places)


def _stated_by_lists(folder: str, home: str, labels: set[str], context: ReadContext) -> Iterator[_Statement]:
    names = [name for name in context.folders.listing(folder).files if name.lower().endswith(_LIST_SUFFIXES)]
    lists = {name: os.path.abspath(os.path.join(folder, name)) for name in names if _SPLIT_LETTERS.search(name)}
    lists = {stem_of(name): path for name, path in lists.items() if path not in labels and not _holds_boxes(path)}
    for name, split in splits_among(lists).items():
        words = split_words_in(name)
        has_others = "trainval" in words or (split == "train" and len({SPLIT_WORDS[word] for word in words}) > 1)
        yield _Statement(lists[name], SPLITS.index(split), home, has_others)


def _holds_boxes(path: str) -> bool:
    return detect_format(path, read_first_text(path)) is not None


class _ImageIndex:
    """Finds the images that the lines of a list name, whether as paths of any machine or as ids."""

    def __init__(self, images: ImageTable) -> None:
        absolute = cache(lambda folder: os.path.join(os.path.abspath(folder), ""))
        self._folders: list[str] = []
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for row, (path, label) in enumerate(zip(images.paths, images.label_paths, strict=True)):
            folder, name = folder_and_name(path or label)
            self._folders.append(absolute(folder))
            names = {name, folder_and_name(label)[1]} if images.has_own_label[row] else {name}
            for key in {file_key(stem_of(name)) for name in names if name}:
                self._by_stem[key].append(row)

    def folders_of(self, rows: Ints) -> set[str]:
        return {self._folders[row] for row in rows.tolist()}

    def is_below(self, folder: str) -> Bools:
        prefix = os.path.join(folder, "")
        return np.array([own.startswith(prefix) for own in self._folders], bool)

    def rows_in(self, statement: _Statement) -> Ints:
        if not os.path.isfile(statement.path):
            return np.flatnonzero(self.is_below(statement.path))
        lines = split_lines(read_text(statement.path, limits.LIST_BYTES).replace("\\", "/"))
        rows = []
        for line in filter(None, map(str.strip, lines)):
            # A line may go on, as with a flag in Pascal VOC's lists for one class.
            entries = line, line.rsplit(None, 1)[0], re.split(r"[\s,;]", line)[0]
            rows += next(filter(None, (self._named(entry.strip('"'), statement.home) for entry in entries)), [])
        return np.array(rows, int)

    def _named(self, entry: str, home: str) -> list[int]:
        *folders, name = entry.split("/")
        rows = self._by_stem.get(file_key(stem_of(name) if suffix_of(name) in _LISTED_SUFFIXES else name), [])
        if len(rows) < 2:
            return rows
        ranks = [
            (_shared_tail(folders, self._folders[row]), self._folders[row].startswith(home + os.sep)) for row in rows
        ]
        best = max(ranks)
        return [row for row, rank in zip(rows, ranks, strict=True) if rank == best]


def _shared_tail(written: list[str], folder: str) -> int:
    """Count the last folders that two paths share. `images` and `labels` stand for each other."""
    ours, theirs = ([*filter(None, map(subject_of, names))][::-1] for names in (written, parts_of(folder)))
    return len(list(takewhile(bool, map(str.__eq__, ours, theirs))))
