"""A list of images, such as darknet's train.txt."""

from __future__ import annotations

import os
from collections import Counter
from functools import partial

from .. import limits
from ..errors import LabelError, MissingDataError, excerpt
from ..files import read_bytes
from .dataset import Collector, Misread
from .layout import labels_twin, stem_of
from .locate import Locator
from .text import BOMS, decode, split_lines
from .yolo_files import Entries, read_label_files
from .yolo_rows import looks_like_rows

_BOM = Misread(("cfg",), "list", "with a byte order mark: darknet cannot open its first image; save as plain UTF-8")


def read_list(path: str, collector: Collector) -> None:
    """A txt file that holds label rows instead is read as one image's label."""
    data = read_bytes(path, limits.LIST_BYTES, LabelError)
    text = decode(data, path)
    if looks_like_rows(text) and "/" not in text[:4096]:
        read_label_files(Entries([path], [1], [path], {}), collector)
        return
    if "\0" in text:
        raise LabelError("is not text; give a list of images, a .data or data yaml file, or a folder", path)
    if data.startswith(BOMS):
        collector.misread(_BOM, path)

    locator = Locator(path, collector)
    entries = _locate(_names_by_folder(text), locator)
    unlabelled = read_label_files(entries, collector)
    lost = [index for index in unlabelled if not os.path.exists(entries.images[index])]
    absent, total = sum(entries.repeats[index] for index in lost), sum(entries.repeats)
    if 2 * absent > total:
        first = entries.images[lost[0]]
        what = f"{absent:,} of {total:,} entries have neither label nor image, such as {excerpt(first)}"
        raise MissingDataError(f"{what}; {locator.where_looked(stem_of(first) + '.txt')}", path)
    collector.unlabelled([entries.images[index] for index in unlabelled])


def _names_by_folder(text: str) -> dict[str, dict[str, int]]:
    """Folders keep their last slash. Each name comes with the number of lines that give it."""
    folders: dict[str, dict[str, int]] = {}
    # Explorer's "Copy as path" and spreadsheets put quotes around a path.
    lines = Counter(line.strip().strip('"') for line in split_lines(text.replace("\\", "/")))
    lines.pop("", None)
    for line, repeats in lines.items():
        cut = line.rfind("/") + 1
        folders.setdefault(line[:cut], {})[line[cut:]] = repeats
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
