"""A folder of YOLO txt or Pascal VOC files, at any depth."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from .. import limits
from ..errors import LabelError, MissingDataError, counted
from ..files import unreadable
from .dataset import Collector
from .layout import IMAGE_SUFFIXES, labels_twin, parts_of, split_of, stem_of, suffix_of
from .text import read_text
from .txt_kinds import holds_rows, is_companion
from .yolo_files import Entries, read_label_files


def read_folder(folder: str, collector: Collector) -> None:
    root = labels_twin(folder) or folder
    files = [
        path for top in dict.fromkeys((folder, root)) if os.path.isdir(top) for path in _files_under(top, collector)
    ]
    texts, xmls, images = (_of_kind(files, suffixes) for suffixes in ({".txt"}, {".xml"}, IMAGE_SUFFIXES))
    if xmls and not any(holds_rows(read_text(path, limits.LABEL_BYTES)) for path in texts):
        texts = []

    others: list[str] = []
    twins = _without_shadowed(texts)
    labels = _read_texts(list(twins), collector, others)
    if labels and xmls:
        what = f"{folder} holds YOLO txt and XML files, and only the txt files are read"
        collector.warn_once("two-formats", f"{what}; give --labels a folder with just one kind to choose")
    elif xmls:
        from .voc import read_files

        read_files(dict.fromkeys(xmls, 1), collector, others=others)
        labels = _except(xmls, others)
    if not labels:
        raise _nothing_found(folder, files, bool(images or others))
    if others := [path for path in others if not is_companion(path)]:
        what = f"passed over {counted(len(others), 'file')} without labels (first: {others[0]})"
        collector.warn_once("not-labels", f"{what}; if one is a label, write its rows as `class cx cy w h`")
    _add_backgrounds(images, labels, twins, collector)
    _warn_of_splits(folder, (os.path.relpath(place, root) for place in set(map(os.path.dirname, labels))), collector)


def _files_under(root: str, collector: Collector) -> list[str]:
    """Follows linked folders, each once. Hidden files are what editors and macOS leave behind."""
    files, seen = [], set()
    for folder, children, names in os.walk(
        root, onerror=lambda error: collector.bad(unreadable(error.filename, error, LabelError)), followlinks=True
    ):
        if (real := os.path.realpath(folder)) in seen:
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(name for name in children if not name.startswith((".", "__MACOSX")))
        prefix = os.path.join(folder, "")
        files += [prefix + name for name in sorted(names) if not name.startswith(".")]
    return files


def _of_kind(files: Sequence[str], suffixes: set[str]) -> list[str]:
    return [path for path in files if path[path.rfind(".") :].lower() in suffixes]


def _except(paths: Sequence[str], unwanted: Iterable[str]) -> list[str]:
    left_out = set(unwanted)
    return [path for path in paths if path not in left_out]


def _in_labels_twin(paths: Sequence[str]) -> list[str]:
    """Each path as it would be in the `labels` folder that belongs to its own, and absolute, for comparing."""
    pairs = [os.path.split(path) for path in paths]
    twins = {folder: os.path.abspath(labels_twin(folder) or folder) for folder in {pair[0] for pair in pairs}}
    return [twins[folder] + os.sep + name for folder, name in pairs]


def _without_shadowed(texts: Sequence[str]) -> dict[str, str]:
    """Each path with its `_in_labels_twin`. An image with a label in `labels` and another beside it counts once."""
    chosen: dict[str, str] = {}
    for key, path in zip(_in_labels_twin(texts), texts, strict=True):
        if key not in chosen or os.path.abspath(path) == key:
            chosen[key] = path
    return {path: key for key, path in chosen.items()}


def _read_texts(texts: list[str], collector: Collector, others: list[str]) -> list[str]:
    read_label_files(Entries(texts, [1] * len(texts), texts, {}), collector, others=others)
    return _except(texts, others)


def _add_backgrounds(images: Sequence[str], labels: Sequence[str], twins: dict[str, str], collector: Collector) -> None:
    if not images:
        return
    if suffix_of(labels[0]) == ".xml":  # no rule says where their images lie, so only names can tell
        known, keys = ([os.path.basename(path) for path in paths] for paths in (labels, images))
    else:
        known, keys = [twins[path] for path in labels], _in_labels_twin(images)
    labelled = set(map(stem_of, known))
    collector.add_unlabelled([image for image, key in zip(images, keys, strict=True) if stem_of(key) not in labelled])


def _warn_of_splits(folder: str, places: Iterable[str], collector: Collector) -> None:
    splits = {split_of(part) for place in places for part in parts_of(place)}
    if "train" in splits and (held_out := sorted(filter(None, splits - {"train"}))):
        what = f"{folder} spans train and {' and '.join(held_out)}, and all of it is read"
        collector.warn_once("mixed-splits", f"{what}; give --labels the train folder alone")


def _nothing_found(folder: str, files: Sequence[str], has_data: bool) -> LabelError:
    if json_files := _of_kind(files, {".json"}):
        return LabelError(f"holds no YOLO txt or Pascal VOC files; for COCO, give a file like {json_files[0]}", folder)
    if has_data:
        return LabelError("holds no YOLO txt or Pascal VOC files; give the folder with the labels", folder)
    return MissingDataError("holds no labels and no images; fetch the data or correct the path", folder)
