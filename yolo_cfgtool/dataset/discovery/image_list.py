"""A list of images, such as darknet's train.txt."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from ...core.errors import LabelError, MissingDataError
from ...core.options import LabelOptions
from ...core.wording import excerpt
from ..batch import Batch, LabelFiles
from ..formats import YOLO_TXT
from ..layout import LabelPlace, label_places, labels_twin, one_of_each_kind, stem_of
from ..text import split_lines
from .locate import Locator


def read_list(text: str, path: str, options: LabelOptions) -> Iterator[Batch]:
    locator = Locator(path)
    files, places = _locate(_names_by_folder(text), locator)
    if not files.images:
        raise LabelError("is empty; list one image per line", path)
    yield Batch(warnings=locator.warnings, places=places)
    lost: dict[str, int] = {}
    for batch in YOLO_TXT.read(files, options):
        batch.lost = [index for index in batch.unlabelled if not os.path.exists(batch.images[index])]
        lost |= {batch.images[index]: batch.repeats[index] for index in batch.lost}
        yield batch
    if 2 * (absent := sum(lost.values())) > (total := sum(files.repeats)):
        first = next(iter(lost))
        what = f"{absent:,} of {total:,} entries have neither label nor image, such as {excerpt(first)}"
        raise MissingDataError(f"{what}; {locator.where_looked(stem_of(first) + '.txt')}", path)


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


def _locate(folders: dict[str, dict[str, int]], locator: Locator) -> tuple[LabelFiles, list[LabelPlace]]:
    places = []
    fallbacks: dict[int, str] = {}
    entries = LabelFiles([], [], [], fallbacks)
    for written, names in folders.items():
        labels = [stem_of(name) + ".txt" for name in names]
        found = locator.find(written, partial(_holds_any, names, labels), by_content=True)
        indices = range(len(entries.images), len(entries.images) + len(names))
        folder = os.path.join(written if found is None else found, "")
        entries.images.extend([folder + name for name in names])
        places += label_places((written.replace("/", os.sep) + name, folder + name) for name in one_of_each_kind(names))
        entries.repeats.extend(names.values())
        if twin := labels_twin(folder):
            twin = os.path.join(twin, "")
            entries.paths.extend([twin + label for label in labels])
            fallbacks.update(zip(indices, [folder + label for label in labels], strict=True))
        else:
            entries.paths.extend([folder + label for label in labels])
    return entries, places


def _holds_any(names: dict[str, int], labels: list[str], folder: str) -> bool:
    places = [(twin, labels)] if (twin := labels_twin(folder)) else []
    if os.path.isdir(folder or "."):
        places += [(folder, labels), (folder, list(names))]
    return any(os.path.isfile(os.path.join(place, name)) for place, wanted in places for name in wanted)
