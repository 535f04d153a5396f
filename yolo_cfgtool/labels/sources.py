"""Picks the reader for a label source. Readers are imported when needed, as a hook pays for every import."""

from __future__ import annotations

import os

from .. import limits
from ..errors import LabelError, MissingDataError
from ..files import read_bytes
from .dataset import Collector, Misread
from .image_list import read_list
from .layout import labels_twin, parts_of, suffix_of
from .text import BOMS, decode
from .txt_kinds import holds_rows, lists_files
from .yolo_files import Entries, read_label_files

_LIST_BOM = Misread(("cfg",), "list", "with a byte order mark: darknet cannot open its first image; save without one")


def read_source(path: str, collector: Collector) -> None:
    if not os.path.exists(path) and not labels_twin(path):
        raise MissingDataError(f"does not exist (looked for {os.path.abspath(path)}); check the path", path)
    if os.path.isdir(path) and (described := _description_in(path)):
        collector.warn_once("folder-source", f"{path} holds {os.path.relpath(described, path)}, so that is read")
        path = described
    splits = [path]
    if os.path.isfile(path) and suffix_of(path) in (".data", ".yaml", ".yml"):
        from .data_files import train_of_data_file, train_of_data_yaml

        is_yaml = suffix_of(path) != ".data"
        splits = train_of_data_yaml(path, collector) if is_yaml else [train_of_data_file(path, collector)]
    for split in splits:
        _read_split(split, collector)


def _description_in(folder: str) -> str | None:
    """The file that says which of a folder's labels are for training."""
    _, _, names = next(os.walk(folder), ("", [], []))
    data_files = [name for name in names if suffix_of(name) == ".data" and not name.startswith(".")]
    candidates = [
        "data.yaml",
        *(data_files if len(data_files) == 1 else []),
        os.path.join("ImageSets", "Main", "train.txt"),
    ]
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in candidates)), None)


def _read_split(path: str, collector: Collector) -> None:
    if os.path.isdir(path) or not os.path.exists(path):
        from .folder import read_folder

        read_folder(path, collector)
    elif suffix_of(path) == ".json":
        from .coco import read_coco

        read_coco(path, collector)
    elif suffix_of(path) == ".xml":
        from .voc import read_files

        read_files({path: 1}, collector)
    else:
        _read_text_file(path, collector)


def _read_text_file(path: str, collector: Collector) -> None:
    data = read_bytes(path, limits.LIST_BYTES, LabelError)
    text = decode(data, path)
    if "\0" in text:
        raise LabelError("is not text; give a list of images, a .data or data yaml file, or a folder", path)
    if not lists_files(text) and (annotations := _annotations_of(path)):
        from .voc import read_id_list

        read_id_list(text, path, annotations, collector)
    elif holds_rows(text):
        read_label_files(Entries([path], [1], [path], {}), collector)
    else:
        if data.startswith(BOMS):
            collector.misread(_LIST_BOM, path)
        read_list(text, path, collector)


def _annotations_of(path: str) -> str | None:
    """Where the XML files are, if this list lies in Pascal VOC's ImageSets or one folder below."""
    folders = parts_of(os.path.abspath(path))[::-1][1:3]
    if "ImageSets" not in folders:
        return None
    root = os.path.normpath(os.path.join(path, *[".."] * (folders.index("ImageSets") + 2)))
    spellings = [os.path.join(root, name) for name in ("Annotations", "annotations")]
    return next(filter(os.path.isdir, spellings), spellings[0])
