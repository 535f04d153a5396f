"""A list of images, such as darknet's train.txt."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.errors import MissingDataError
from ...core.progress import track
from ...core.text import split_lines
from ...core.wording import excerpt
from ..context import NoLabelsError, ReadContext
from ..formats import FormatSettings
from ..formats.yolo import BATCH_FILES, parse_files, read_files, read_label
from ..model import Dataset, ImageTable, are_mostly_gone
from ..paths import label_places, labels_twin, one_of_each_kind, stem_of
from .locate import Locator


class _Batch(NamedTuple):
    folder: str  # of the images, with its last separator
    twin: str | None  # the matching `labels` folder, if that exists
    names: list[str]
    repeats: list[int]


def read_list(text: str, path: str, context: ReadContext) -> Iterator[Dataset]:
    """Read the YOLO label of each listed image. A repeated line is read once, and counted."""
    locator = Locator(path, context.warn)
    batches = list(_batches_in(text, locator, context))
    if not batches:
        raise NoLabelsError("The list is empty. List one image per line.", path)
    return _read_batches(batches, locator, context.settings)


def _batches_in(text: str, locator: Locator, context: ReadContext) -> Iterator[_Batch]:
    for written, (names, repeats) in _names_by_folder(text).items():
        found = locator.find(written, partial(_holds_any, names), by_content=True)
        folder = os.path.join(written if found is None else found, "")
        as_written = written.replace("/", os.sep)
        context.places += label_places((as_written + name, folder + name) for name in one_of_each_kind(names))
        twin = labels_twin(folder)
        for start in range(0, len(names), BATCH_FILES):
            rows = slice(start, start + BATCH_FILES)
            yield _Batch(folder, twin and os.path.join(twin, ""), names[rows], repeats[rows])


def _read_batches(batches: list[_Batch], locator: Locator, settings: FormatSettings) -> Iterator[Dataset]:
    total = 0
    lost = Counter[str]()
    for part in (part for batch in track(batches, "Reading labels") for part in _read_batch(batch, settings)):
        images = part.images
        total += int(images.repeats.sum())
        if not all(images.label_paths):
            for image, label, count in zip(images.paths, images.label_paths, images.repeats.tolist(), strict=True):
                if not label and not os.path.exists(image):
                    lost[image] += count
        yield part
    if are_mostly_gone(lost.total(), total):
        first = next(iter(lost))
        what = f"{lost.total():,} of {total:,} entries have neither label nor image, such as {excerpt(first)}."
        raise MissingDataError(f"{what} {locator.where_looked(stem_of(first) + '.txt')}", locator.naming_file)


def _names_by_folder(text: str) -> dict[str, tuple[list[str], list[int]]]:
    """Group the names by folder, which keeps its last slash. Each comes with the number of lines that give it."""
    lines = map(str.strip, split_lines(text.replace("\\", "/")))
    # Explorer's "Copy as path" and spreadsheets put quotes around a path.
    counts = Counter([line.strip('"') for line in lines] if '"' in text else lines)
    counts.pop("", None)
    folders: dict[str, tuple[list[str], list[int]]] = defaultdict(lambda: ([], []))
    for line, count in counts.items():
        folder, slash, name = line.rpartition("/")
        names, repeats = folders[folder + slash]
        names.append(name)
        repeats.append(count)
    return folders


def _read_batch(batch: _Batch, settings: FormatSettings) -> Iterator[Dataset]:
    """Read each label from the matching `labels` folder if it is there, else from beside its image."""
    label_folder = batch.twin or batch.folder
    start = 0
    wanted = [f"{label_folder}{name.rpartition('.')[0] or name}.txt" for name in batch.names]
    for labels, contents, problems in read_files(wanted):
        rows = slice(start, start + len(labels))
        names = batch.names[rows]
        start = rows.stop
        for row in [row for row, data in enumerate(contents) if data is None]:
            labels[row] = batch.folder + stem_of(names[row]) + ".txt"
            if batch.twin:
                contents[row] = read_label(labels[row], problems)
            if contents[row] is None:
                labels[row] = ""
        # A line may name the label itself. Its image is then still to be found.
        paths = [
            "" if name[-4:] == ".txt" and label else batch.folder + name
            for name, label in zip(names, labels, strict=True)
        ]
        images = ImageTable.of(paths, labels)._replace(repeats=np.array(batch.repeats[rows], np.int32))
        yield parse_files(images, [data or b"" for data in contents], problems, settings)
    batch.names.clear()  # a million names would stay in memory to the end


def _holds_any(names: list[str], folder: str) -> bool:
    """Tell whether a folder has any of the listed images, or any of their labels."""
    twin = labels_twin(folder)
    if twin and any(os.path.isfile(os.path.join(twin, stem_of(name) + ".txt")) for name in names):
        return True
    paths = (os.path.join(folder, file) for name in names for file in (stem_of(name) + ".txt", name))
    return os.path.isdir(folder or os.curdir) and any(map(os.path.isfile, paths))
