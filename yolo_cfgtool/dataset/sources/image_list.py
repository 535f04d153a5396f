"""A list of images, such as darknet's train.txt."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import LabelError, MissingDataError
from ...core.progress import track
from ...core.wording import excerpt
from ..formats.yolo import BATCH_FILES, Batch, read_label
from ..model import Dataset
from ..paths import label_places, labels_twin, one_of_each_kind, stem_of
from ..reading import Reading
from ..text import split_lines
from .locate import Locator


def read_list(text: str, path: str, reading: Reading) -> Iterator[Dataset]:
    """Read the YOLO label of each listed image. A repeated line is read once, and counted."""
    locator = Locator(path, reading.warn)
    batches: list[tuple[str, str | None, list[str], list[int]]] = []
    for written, lines in _names_by_folder(text).items():
        names, repeats = list(lines), list(lines.values())
        found = locator.find(written, partial(_holds_any, names), by_content=True)
        folder = os.path.join(written if found is None else found, "")
        as_written = written.replace("/", os.sep)
        reading.places += label_places((as_written + name, folder + name) for name in one_of_each_kind(names))
        twin = labels_twin(folder)
        for start in range(0, len(names), BATCH_FILES):
            end = start + BATCH_FILES
            batches.append((folder, twin and os.path.join(twin, ""), names[start:end], repeats[start:end]))
    if not batches:
        raise LabelError("The list is empty. List one image per line.", path)
    del text, lines

    total, lost = 0, Counter[str]()
    for part in _read_batches(batches):
        images = part.images
        total += int(images.repeats.sum())
        if not all(images.label_paths):
            for image, label, count in zip(images.paths, images.label_paths, images.repeats.tolist(), strict=True):
                if not label and not os.path.exists(image):
                    lost[image] += count
        yield part
    if 2 * lost.total() > total:
        first = next(iter(lost))
        what = f"{lost.total():,} of {total:,} entries have neither label nor image, such as {excerpt(first)}."
        raise MissingDataError(f"{what} {locator.where_looked(stem_of(first) + '.txt')}", path)


def _names_by_folder(text: str) -> dict[str, dict[str, int]]:
    """Group the lines by folder, which keeps its last slash. Each name comes with the number of lines that give it."""
    folders: dict[str, dict[str, int]] = defaultdict(dict)
    # Explorer's "Copy as path" and spreadsheets put quotes around a path.
    lines = Counter([line.strip().strip('"') for line in split_lines(text.replace("\\", "/"))])
    lines.pop("", None)
    for line, repeats in lines.items():
        cut = line.rfind("/") + 1
        folders[line[:cut]][line[cut:]] = repeats
    return folders


def _read_batches(batches: list[tuple[str, str | None, list[str], list[int]]]) -> Iterator[Dataset]:
    """Read each label from the matching `labels` folder if it is there, else from beside its image."""
    batch = Batch()
    images: list[str] = []
    counts: list[int] = []
    for folder, twin, names, repeats in track(batches, "Reading labels"):
        for name, count in zip(names, repeats, strict=True):
            label_name = stem_of(name) + ".txt"
            label = (twin or folder) + label_name
            data = read_label(label, batch.problems)
            if data is None and twin:
                label = folder + label_name
                data = read_label(label, batch.problems)
            images.append("" if name == label_name and data is not None else folder + name)  # it may list the label
            counts.append(count)
            is_full = batch.add("" if data is None else label, data or b"")
            if is_full or len(images) == BATCH_FILES:
                yield _with_repeats(batch.parse(images), counts)
                batch, images, counts = Batch(), [], []
        names.clear()  # a million names would stay in memory to the end
    yield _with_repeats(batch.parse(images), counts)


def _with_repeats(part: Dataset, repeats: list[int]) -> Dataset:
    return replace(part, images=part.images._replace(repeats=np.array(repeats, np.int32)))


def _holds_any(names: list[str], folder: str) -> bool:
    """Tell whether a folder has any of the listed images, or any of their labels."""
    twin = labels_twin(folder)
    if twin and any(os.path.isfile(os.path.join(twin, stem_of(name) + ".txt")) for name in names):
        return True
    paths = (os.path.join(folder, file) for name in names for file in (stem_of(name) + ".txt", name))
    return os.path.isdir(folder or os.curdir) and any(map(os.path.isfile, paths))
