"""From what the user names to the label files that it stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import cast

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.extras import lazy
from ...core.files import read_bytes
from ...core.options import LabelOptions
from ...core.rules import Warn
from ..batch import Batch, LabelFiles
from ..formats import FORMATS, YOLO_TXT
from ..formats.txt_kinds import holds_rows, lists_files
from ..layout import labels_twin, suffix_of
from ..text import BOMS, decode_text, list_bom
from .data_files import Description, read_data_file, read_data_yaml
from .image_list import read_list
from .locate import Locator, near_miss
from .voc_ids import annotations_of, read_id_list

# Files that only name the splits.
_DESCRIPTIONS = {".data": read_data_file, ".yaml": read_data_yaml, ".yml": read_data_yaml}
_read_folder = lazy(__package__, "folder:read_folder")


def read_source(path: str, options: LabelOptions, split: str = "train") -> Iterator[Batch]:
    """A source that does not say which of its labels make a split is all train."""
    if not os.path.exists(path) and not labels_twin(path):
        raise MissingDataError(
            f"does not exist (looked for {os.path.abspath(path)}); {near_miss(path) or 'check the path'}", path
        )
    if os.path.isdir(path) and (described := description_in(path)):
        yield Batch(
            warnings=[Warn.FOLDER_SOURCE.notice(f"{path} holds {os.path.relpath(described, path)}, so that is read")]
        )
        path = described
    description, locator = Description([path] * (split == "train"), None), Locator(path)
    if os.path.isfile(path) and suffix_of(path) in _DESCRIPTIONS:
        description = _DESCRIPTIONS[suffix_of(path)](path, split, locator)
    elif split != "train" and annotations_of(path) and path.endswith("train.txt"):
        description = Description(list(filter(os.path.isfile, [path.removesuffix("train.txt") + f"{split}.txt"])), None)
    yield Batch(warnings=locator.warnings, declared_names=description.names)
    for part in description.paths:
        yield from read_split(part, options)


def description_in(folder: str) -> str | None:
    """The file that says which of a folder's labels are for training."""
    _, _, names = next(os.walk(folder), ("", [], []))
    data_files = [name for name in names if suffix_of(name) == ".data" and not name.startswith(".")]
    candidates = ["data.yaml", *data_files * (len(data_files) == 1), os.path.join("ImageSets", "Main", "train.txt")]
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in candidates)), None)


def read_split(path: str, options: LabelOptions) -> Iterable[Batch]:
    if os.path.isdir(path) or not os.path.exists(path):
        return cast("Iterable[Batch]", _read_folder(path, options))
    label_format = next((each for each in FORMATS if each.suffix == suffix_of(path)), YOLO_TXT)
    if label_format is YOLO_TXT:  # or a list, which has the same suffix
        data = read_bytes(path, limits.LIST_BYTES, LabelError)
        text = decode_text(data, path)
        if "\0" in text:
            raise LabelError("is not text; give a list of images, a .data or data yaml file, or a folder", path)
        lists_paths = lists_files(text) and re.search(r"[/\\]", text[:4096])
        if not lists_paths and (annotations := annotations_of(path)):
            return read_id_list(text, path, annotations, options)
        if not holds_rows(text):
            return chain([Batch(quirks=[list_bom(path)] * data.startswith(BOMS))], read_list(text, path, options))
    return label_format.read(LabelFiles.of([path]), options)
