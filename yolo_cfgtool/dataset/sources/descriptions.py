"""Files that only say where the splits of a data set are: darknet's .data, YOLOv5's data yaml and VOC's lists."""

import os
import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.files import read_first_bytes
from ...core.options import LabelOptions
from ...core.text import first_bad_byte
from ..class_names import ClassNames, names_in_text
from ..context import ReadContext
from ..data_files import DataYaml, Value, YamlEntry, model_yaml_error, parse_data_file, parse_data_yaml
from ..folders import Folders
from ..model import SPLITS
from ..paths import SPLIT_WORDS, labels_twin, split_named, suffix_of
from ..text import read_text
from .locate import Locator
from .voc_ids import annotations_of


class Description(NamedTuple):
    """A file that names the splits, and maybe the classes."""

    locate: Callable[[str], list[str]]  # gives a split's lists and folders. Only train must have some
    read_names: Callable[[], ClassNames | None] = lambda: None
    pose_columns: int = 0


def descriptions_in(folder: str, folders: Folders) -> list[str]:
    """Return a folder's .data files and data yamls."""
    names = [name for name in folders.listing(folder).files if name.lower().endswith((".data", ".yaml", ".yml"))]
    return [path for name in names if _names_a_train_split(path := os.path.join(folder, name))]


def _names_a_train_split(path: str) -> bool:
    first_bytes = read_first_bytes(path, 2**16, LabelError) if os.path.isfile(path) else b""
    return bool(
        re.search(rb"""(?im)(^|[{,\xbf])\s*["']?train(ing|val)?["']?\s*[=:]""", first_bytes.replace(b"\0", b""))
    )


def description_in(folder: str, folders: Folders) -> str | None:
    """Return the file that says which of a folder's labels are for training, if it has one."""
    usual = ["data.yaml"]
    data_files = [name for name in folders.listing(folder).files if suffix_of(name) == ".data"]
    if len(data_files) == 1:
        usual += data_files
    annotations = folders.listing(os.path.join(folder, "Annotations")).files
    if any(name.lower().endswith(".xml") for name in annotations):
        usual.append(os.path.join("ImageSets", "Main", "train.txt"))
    for name in usual:
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return path
    others = usable_descriptions(folder, folders)
    if len(others) == 1:
        return others[0]
    return None


def usable_descriptions(folder: str, folders: Folders) -> list[str]:
    """Return those of a folder's .data files and data yamls whose train split is here."""
    usable = []
    for path in descriptions_in(folder, folders):
        with suppress(LabelError):
            if (description := read_description(path, ReadContext(LabelOptions()))) and description.locate("train"):
                usable.append(path)
    return usable


def read_description(path: str, context: ReadContext) -> Description | None:
    """Read a file if it is a description."""
    if not os.path.isfile(path):
        return None
    locator = Locator(path, context.warn)
    if suffix_of(path) == ".data":
        values: dict[str, Value] = {}
        for line in parse_data_file(read_text(path, limits.CONFIG_BYTES)):
            values.setdefault(line.key, line.value)
        return Description(partial(_in_data_file, values, locator), partial(_names_of_data_file, values, path))
    if suffix_of(path) in (".yaml", ".yml"):
        entries = parse_data_yaml(read_text(path, limits.CONFIG_BYTES), path)
        names = ClassNames(entries.names, path) if entries.names else None
        return Description(partial(_in_data_yaml, entries, locator), lambda: names, entries.pose_columns)
    if path.endswith("train.txt") and annotations_of(path):
        return Description(partial(_beside_voc_list, path))
    return None


def _names_of_data_file(values: dict[str, Value], path: str) -> ClassNames | None:
    if "names" not in values:
        return None
    found = Locator(path).find(values["names"].meaning, os.path.isfile)
    if not found:
        return None
    return read_names(found)


def _in_data_file(values: dict[str, Value], locator: Locator, split: str) -> list[str]:
    keys = [key for key in values if key != "eval"]  # which names darknet's way of scoring
    if value := values.get(_key_of(split, keys, "valid")):
        return [locator.require(split, [value.meaning, value.text or ""], value.line, os.path.isfile)]
    if split == "train":
        raise MissingDataError("This names no train split. Add a line like `train = train.txt`.", locator.naming_file)
    return []


def _in_data_yaml(entries: DataYaml, locator: Locator, split: str) -> list[str]:
    path = locator.naming_file
    entry = entries[_key_of(split, [key for key in entries if entries[key].meaning], "val")]
    if entry.meaning:
        base = ""
        if entries["path"].meaning is not None:
            base = _paths_in(entries["path"], "path", path)[0]
        parts = _paths_in(entry, split, path)
        return [locator.require(split, spellings_of(base, part), entry.line, _is_there) for part in parts]
    if split != "train":
        return []
    if "backbone" in entries:
        raise model_yaml_error(path)
    raise MissingDataError("This names no train split. Add a line like `train: images/train`.", path)


def _paths_in(entry: YamlEntry, key: str, path: str) -> list[str]:
    texts = entry.texts or []
    if key == "path":
        wanted = "a folder"
        is_valid = not isinstance(entry.meaning, list | dict)
    else:
        wanted = "a folder or a list file, or a list of these"
        is_valid = all(texts) and not isinstance(entry.meaning, dict)
    if not (texts and is_valid):
        raise LabelError(f"`{key}` is not a path. Give {wanted}.", path, entry.line)
    return texts


def _beside_voc_list(train: str, split: str) -> list[str]:
    """Pascal VOC's train.txt has val.txt and test.txt beside it."""
    if split == "train":
        return [train]
    folder, own = os.path.split(train)
    prefix = own.removesuffix("train.txt")
    names = [name for name in sorted(os.listdir(folder or os.curdir)) if name.startswith(prefix)]
    return [os.path.join(folder, name) for name in names if split_named(name[len(prefix) : -4]) == split]


def _key_of(split: str, keys: Collection[str], usual_for_val: str) -> str:
    """Return the key that names a split. That is the trainer's own, or else any word for the split."""
    usual = split
    if split == "val":
        usual = usual_for_val
    if usual in keys:
        return usual
    for key in keys:
        if SPLIT_WORDS.get(key.lower()) == split:
            return key
    return usual


def read_names(path: str) -> ClassNames | None:
    """Read a file with one class name per line. Bytes that are not UTF-8 are kept, since only `prepare` minds them."""
    names = names_in_text(read_text(path, limits.LABEL_BYTES))
    return ClassNames(names, path) if names else None


def spellings_of(base: str, split: str) -> list[str]:
    """Return the paths that a split of a data yaml may stand for, given its `path`."""
    base = base.replace("\\", "/")
    split = split.replace("\\", "/")
    if not base or re.match(r"[A-Za-z]:/", split):
        return [split]
    # YOLOv5 tries again without a leading ../
    return list(dict.fromkeys(posixpath.join(base, tail) for tail in (split, split.removeprefix("../"))))


def _is_there(path: str) -> bool:
    return os.path.exists(path) or labels_twin(path) is not None


def read_class_names(path: str) -> tuple[str, ...]:
    """Read the names in a names file, or those that a .data file or data yaml gives."""
    description = read_description(path, ReadContext(LabelOptions()))
    if description:
        found = description.read_names()
    else:
        found = read_names(path)
    if found is None:
        return ()
    return found.names


def require_class_names(path: str) -> ClassNames:
    """Read the names that a user has pointed at, or raise LabelError if the file has none."""
    names = read_class_names(path)
    if not names or any("\0" in name or first_bad_byte(name) for name in names):
        raise LabelError("This holds no class names as UTF-8 text. Give a file with one name per line.", path)
    return ClassNames(names, path)


def find_split_folders(source: str) -> list[str]:
    """Return the folders that a source's data yaml gives to a trainer, which takes in all that lies below them."""
    context = ReadContext(LabelOptions())
    if os.path.isdir(source):
        source = description_in(source, context.folders) or ""
    folders: list[str] = []
    for split in SPLITS:
        with suppress(LabelError):
            description = read_description(source, context)
            if description:
                folders += filter(os.path.isdir, description.locate(split))
    return folders
