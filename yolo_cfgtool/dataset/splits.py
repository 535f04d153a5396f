"""The splits that a folder states: by the names of its folders and files, by lists, and by data files inside it."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core import codes, limits
from ..core.errors import LabelError
from ..core.problems import Problem
from ..core.text import split_lines
from ..core.types import Bools, Ints
from ..core.wording import counted, option
from .context import ReadContext
from .formats import detect_format, read_first_text
from .model import SPLITS, TRAIN, Dataset, ImageTable, split_of_copies
from .paths import (
    ALL_IMAGE_SUFFIXES,
    SPLIT_WORDS,
    file_key,
    folder_and_name,
    names_backgrounds,
    parts_of,
    split_mentioned,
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


Ending = tuple[str, ...]  # a file's stem, and then the subjects of the folders above it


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
    names = parts_of(os.path.relpath(path or os.curdir, root or os.curdir))
    for level, name in enumerate(names, 1):
        if name in (os.curdir, os.pardir):
            parent = os.path.join(parent, name)
            continue
        if level < len(names) or os.path.isdir(os.path.join(parent, name)):
            splits = context.folders.splits_in(parent, None)
        else:
            splits = context.folders.splits_in(parent, suffix_of(name))
            named = split_named(subject_of_file(name))
            if named:
                splits = splits | {name: named}
        # The outermost counts, since a class may be called `train`. But a folder may hold several splits.
        if name in splits and (found is None or len(set(splits.values())) > 1):
            found = splits[name]
        parent = os.path.join(parent, name)
    return found


def assign_named_splits(dataset: Dataset, roots: Sequence[str], context: ReadContext) -> Dataset:
    """Give each image the split that the path of its label names, or else its own path."""

    @cache
    def split_at(path: str) -> str | None:
        root = roots[0]
        if len(roots) > 1:
            root = min(roots, key=lambda top: len(parts_of(os.path.relpath(path or os.curdir, top))))
        return split_of_path(path, root, context)

    images = dataset.images
    splits = []
    for path, label, has_own_label in zip(images.paths, images.label_paths, images.has_own_label.tolist(), strict=True):
        name = None
        if label and has_own_label:
            name = split_at(folder_and_name(label)[0])
        elif label:
            name = split_at(label)
        if path and not name:
            name = split_at(folder_and_name(path)[0])
        splits.append(SPLITS.index(name or "train"))
    return dataset.in_splits(np.where(np.array(splits) == TRAIN, images.splits, splits))


def assign_listed_splits(dataset: Dataset, folder: str, context: ReadContext) -> Dataset:
    """Follow the lists and data files in a folder. An image that a list for training passes over is left out."""
    statements = list(_statements(folder, context))
    if not statements:
        return dataset
    images = dataset.images
    index = _ImageIndex(images)
    stated: Ints = np.where(images.splits == TRAIN, 0, 1 << images.splits)  # a bit for each split
    is_listed = np.zeros(len(dataset), bool)
    is_covered = np.zeros(len(dataset), bool)
    for statement in statements:
        rows = index.rows_in(statement)
        is_listed[rows] = True
        if not statement.has_others:
            stated[rows] |= 1 << statement.split
        if statement.split == TRAIN and statement.is_inside and len(rows):
            is_covered |= index.is_below(os.path.commonpath([statement.home, *index.folders_of(rows)]))
    context.listed_images.update(images.paths[row] for row in np.flatnonzero(is_listed).tolist())

    in_train = stated & (1 << TRAIN) > 0
    in_another_split = stated > (1 << TRAIN)
    several = np.flatnonzero(in_train & in_another_split)
    if len(several):
        what = f"The lists put {counted(len(several), 'image')} into several splits"
        what += f" (first: {images.paths[several[0]]})."
        context.warn(codes.SPLIT_OVERLAP.notice(what, "Each is kept in one only."))
    is_unstated = stated == 0
    stated[is_listed & is_unstated] = 1 << TRAIN
    dataset = dataset.in_splits(split_of_copies(stated))
    return without_unlisted(dataset, is_covered & ~is_listed & is_unstated, context)


def find_unknown_splits(dataset: Dataset, root: str, context: ReadContext) -> Iterator[Problem]:
    """Find the labelled folders beside a train split that would be trained on, though nothing says what they are."""
    images = dataset.images
    folders = set()
    for row in np.flatnonzero((images.splits == TRAIN) & ~images.is_unlabelled).tolist():
        if images.paths[row] not in context.listed_images:
            folders.add(folder_and_name(images.paths[row])[0])
    inside = os.path.join(os.path.abspath(root), "")
    absolute = [os.path.join(os.path.abspath(folder), "") for folder in folders]
    below = {tuple(parts_of(folder[len(inside) :])[:-1]) for folder in absolute if folder.startswith(inside)}
    # The folders that hold a train split, by their parts below the root.
    parents = {parts[:at] for parts in below for at, name in enumerate(parts) if split_mentioned(name) == "train"}
    unknown = set()
    for parts in below:
        depths = [at for at in range(len(parts)) if parts[:at] in parents]
        if depths and not any(map(split_mentioned, parts)):
            unknown.add(parts[: depths[0] + 1])
    for parts in sorted(unknown):
        if subject_of(parts[-1]) and not names_backgrounds(parts[-1]):
            path = os.path.join(root, *parts)
            what = "This labelled folder lies beside the train split, but its name is that of no known split."
            hint = f"To hold it out, rename it to val or test, or pass {option('val', path)}."
            yield codes.UNKNOWN_SPLIT.at(path, None, what, hint)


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
    if parts[-1] == "imagesets":
        home = os.path.dirname(home)
    elif parts[-2] == "imagesets":
        home = os.path.dirname(os.path.dirname(home))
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
        self._subjects: Callable[[str], Ending] = cache(_list_subjects)
        self._folders: list[str] = []
        self._by_ending: dict[Ending, list[int]] = defaultdict(list)
        for row, (path, label) in enumerate(zip(images.paths, images.label_paths, strict=True)):
            folder, name = folder_and_name(path or label)
            self._folders.append(absolute(folder))
            names = [name]
            if images.has_own_label[row]:
                names.append(folder_and_name(label)[1])
            for stem in {file_key(stem_of(name)) for name in names if name}:
                self._by_ending[(stem,)].append(row)
        self._add_folders_to_shared_names()

    def _add_folders_to_shared_names(self) -> None:
        waiting = [ending for ending, rows in self._by_ending.items() if len(rows) > 1]
        while waiting:
            ending = waiting.pop()
            longer = defaultdict(list)
            for row in self._by_ending[ending]:
                subjects = self._subjects(self._folders[row])
                if len(subjects) >= len(ending):
                    longer[(*ending, subjects[len(ending) - 1])].append(row)
            self._by_ending.update(longer)
            waiting += [ending for ending, rows in longer.items() if len(rows) > 1]

    def folders_of(self, rows: Ints) -> set[str]:
        return {self._folders[row] for row in rows.tolist()}

    def is_below(self, folder: str) -> Bools:
        prefix = os.path.join(folder, "")
        return np.array([own.startswith(prefix) for own in self._folders], bool)

    def rows_in(self, statement: _Statement) -> Ints:
        if not os.path.isfile(statement.path):
            return np.flatnonzero(self.is_below(statement.path))
        lines = split_lines(read_text(statement.path, limits.LIST_BYTES).replace("\\", "/"))
        endings = set()
        for line in filter(None, map(str.strip, lines)):
            # A line may go on, as with a flag in Pascal VOC's lists for one class.
            entries = line, line.rsplit(None, 1)[0], re.split(r"[\s,;]", line)[0]
            endings.add(next(filter(None, map(self._find_ending, entries)), ()))
        rows = []
        home = statement.home + os.sep
        for ending in filter(None, endings):
            named = self._by_ending[ending]
            rows += [row for row in named if self._folders[row].startswith(home)] or named
        return np.array(rows, int)

    def _find_ending(self, entry: str) -> Ending:
        """Return the longest ending of a listed path that any image has."""
        folder, _, name = entry.strip('"').rpartition("/")
        if suffix_of(name) in _LISTED_SUFFIXES:
            name = stem_of(name)
        ending: Ending = ()
        for part in (file_key(name), *self._subjects(folder)):
            if (*ending, part) not in self._by_ending:
                break
            ending = (*ending, part)
        return ending


def _list_subjects(folder: str) -> Ending:
    """Return the subjects of a path's folders, innermost first. `images` and `labels` stand for each other."""
    return tuple(filter(None, map(subject_of, reversed(parts_of(folder)))))
