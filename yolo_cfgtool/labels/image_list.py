"""A list of images, such as darknet's train.txt."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from functools import partial

from ..errors import LabelError, MissingDataError, excerpt
from .dataset import Collector
from .layout import labels_twin, stem_of
from .locate import Locator
from .text import split_lines
from .yolo_files import Entries, read_label_files


def read_list(text: str, path: str, collector: Collector) -> None:
    locator = Locator(path, collector)
    entries = _locate(_names_by_folder(text), locator)
    if not entries.images:
        raise LabelError("is empty; list one image per line", path)
    unlabelled = read_label_files(entries, collector)
    lost = [index for index in unlabelled if not os.path.exists(entries.images[index])]
    absent, total = sum(entries.repeats[index] for index in lost), sum(entries.repeats)
    if 2 * absent > total:
        first = entries.images[lost[0]]
        what = f"{absent:,} of {total:,} entries have neither label nor image, such as {excerpt(first)}"
        raise MissingDataError(f"{what}; {locator.where_looked(stem_of(first) + '.txt')}", path)
    collector.unlabelled([entries.images[index] for index in unlabelled], [entries.images[index] for index in lost])


def _names_by_folder(text: str) -> dict[str, dict[str, int]]:
    """Folders keep their last slash. Each name comes with the number of lines that give it."""
    folders: dict[str, dict[str, int]] = defaultdict(dict)
    # Explorer's "Copy as path" and spreadsheets put quotes around a path.
    lines = Counter([line.strip().strip('"') for line in split_lines(text.replace("\\", "/"))])
    lines.pop("", None)
    for line, repeats in lines.items():
        cut = line.rfind("/") + 1
        folders[line[:cut]][line[cut:]] = repeats
    return folders


def _locate(folders: dict[str, dict[str, int]], locator: Locator) -> Entries:
    entries = Entries([], [], [], {})
    for written, names in folders.items():
        labels = [stem_of(name) + ".txt" for name in names]
        found = locator.find(written, partial(_holds_any, names, labels), by_content=True)
        indices = range(len(entries.images), len(entries.images) + len(names))
        folder = os.path.join(written if found is None else found, "")
        entries.images.extend([folder + name for name in names])
        entries.repeats.extend(names.values())
        if twin := labels_twin(folder):
            twin = os.path.join(twin, "")
            entries.labels.extend([twin + label for label in labels])
            entries.fallbacks.update(zip(indices, [folder + label for label in labels], strict=True))
        else:
            entries.labels.extend([folder + label for label in labels])
    return entries


def _holds_any(names: dict[str, int], labels: list[str], folder: str) -> bool:
    places = [(twin, labels)] if (twin := labels_twin(folder)) else []
    if os.path.isdir(folder or "."):
        places += [(folder, labels), (folder, list(names))]
    return any(os.path.isfile(os.path.join(place, name)) for place, wanted in places for name in wanted)
