"""Files that only say where the splits of a data set are: darknet's .data, YOLOv5's data yaml and VOC's lists."""

import os
import posixpath
import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Protocol

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.files import read_opening
from ...core.options import LabelOptions
from ...core.text import split_lines
from ...core.wording import option
from ..class_names import ClassNames, names_in_text, names_in_yaml
from ..folders import Folders
from ..formats.yolo_shapes import pose_columns
from ..paths import SPLIT_WORDS, labels_twin, split_named, suffix_of
from ..reading import Reading
from ..text import read_text
from .locate import Locator
from .voc_ids import annotations_of

_ENTRY = re.compile(r"(\w+)\s*[=:]\s*(\S.*)")


class Description(Protocol):
    """A file that names the splits, and maybe the classes."""

    @property
    def names(self) -> ClassNames | None: ...

    def locate(self, split: str) -> list[str]:
        """Return the lists and folders of a split. There are none if it is not named; train must be."""


def descriptions_in(folder: str, folders: Folders) -> list[str]:
    """Return a folder's .data files and data yamls."""
    names = [name for name in folders.listing(folder).files if name.lower().endswith((".data", ".yaml", ".yml"))]
    return [path for name in names if _names_a_train_split(path := os.path.join(folder, name))]


def _names_a_train_split(path: str) -> bool:
    opening = read_opening(path, 2**16, LabelError) if os.path.isfile(path) else b""
    return bool(re.search(rb"""(?im)(^|[{,\xbf])\s*["']?train(ing|val)?["']?\s*[=:]""", opening.replace(b"\0", b"")))


def description_in(folder: str, folders: Folders) -> str | None:
    """Return the file that says which of a folder's labels are for training, if it has one."""
    data_files = [name for name in folders.listing(folder).files if suffix_of(name) == ".data"]
    usual = ["data.yaml", *(data_files if len(data_files) == 1 else ())]
    if any(name.lower().endswith(".xml") for name in folders.listing(os.path.join(folder, "Annotations")).files):
        usual.append(os.path.join("ImageSets", "Main", "train.txt"))
    for path in (os.path.join(folder, name) for name in usual):
        if os.path.isfile(path):
            return path
    others = usable_descriptions(folder, folders)
    return others[0] if len(others) == 1 else None


def usable_descriptions(folder: str, folders: Folders) -> list[str]:
    """Return those of a folder's .data files and data yamls whose train split is here."""
    usable = []
    for path in descriptions_in(folder, folders):
        with suppress(LabelError):
            if (description := read_description(path, Reading(LabelOptions()))) and description.locate("train"):
                usable.append(path)
    return usable


def read_description(path: str, reading: Reading) -> Description | None:
    """Read a file if it is a description."""
    if not os.path.isfile(path):
        return None
    if suffix_of(path) == ".data":
        return DataFile(path, reading)
    if suffix_of(path) in (".yaml", ".yml"):
        return DataYaml(path, reading)
    return VocLists(path) if path.endswith("train.txt") and annotations_of(path) else None


def read_names(path: str) -> ClassNames | None:
    """Read a file with one class name per line. Bytes that are not UTF-8 are kept, since only `prepare` minds them."""
    names = names_in_text(read_text(path, limits.LABEL_BYTES))
    return ClassNames(names, path) if names else None


class VocLists(NamedTuple):
    """Pascal VOC's train.txt, which has val.txt and test.txt beside it."""

    path: str
    names: None = None

    def locate(self, split: str) -> list[str]:
        if split == "train":
            return [self.path]
        folder, own = os.path.split(self.path)
        prefix = own.removesuffix("train.txt")
        names = [name for name in sorted(os.listdir(folder or os.curdir)) if name.startswith(prefix)]
        return [os.path.join(folder, name) for name in names if split_named(name[len(prefix) : -4]) == split]


class DataFile:
    """Darknet's .data file."""

    def __init__(self, path: str, reading: Reading) -> None:
        self._path, self._locator = path, Locator(path, reading.warn)
        self._entries: dict[str, tuple[list[str], int]] = {}  # the value without and with a comment, and its line
        for number, line in enumerate(split_lines(read_text(path, limits.CONFIG_BYTES)), 1):
            if match := _ENTRY.fullmatch(line.strip()):
                bare = re.split(r"\s[#;]", match[2])[0].strip().strip("\"'")
                self._entries.setdefault(match[1], ([bare, match[2]], number))

    @cached_property
    def names(self) -> ClassNames | None:
        if "names" not in self._entries:
            return None
        spellings, _ = self._entries["names"]
        path = Locator(self._path).find(spellings[0], os.path.isfile)
        return read_names(path) if path else None

    def locate(self, split: str) -> list[str]:
        keys = [key for key in self._entries if key != "eval"]  # which names darknet's way of scoring
        if entry := self._entries.get(_key_of(split, keys, "valid")):
            return [self._locator.require(split, *entry, os.path.isfile)]
        if split == "train":
            raise MissingDataError("This names no train split. Add a line like `train = train.txt`.", self._path)
        return []


class DataYaml:
    """YOLOv5's data yaml."""

    def __init__(self, path: str, reading: Reading) -> None:
        from ...core import safe_yaml

        self._path, self._locator = path, Locator(path, reading.warn)
        self._root, data = safe_yaml.load(read_text(path, limits.CONFIG_BYTES), path, LabelError)
        self._data = data if isinstance(data, dict) else {}
        self.pose_columns = pose_columns(self._data.get("kpt_shape"))
        names = names_in_yaml(self._root)
        self.names = ClassNames(names, path) if names else None

    def locate(self, split: str) -> list[str]:
        from ...core import safe_yaml

        name = _key_of(split, [key for key, value in self._data.items() if isinstance(key, str) and value], "val")
        nodes = safe_yaml.entry(self._root, name)
        if nodes is None or not self._data.get(name):
            if split != "train":
                return []
            if "backbone" in self._data:
                raise model_yaml_error(self._path)
            raise MissingDataError("This names no train split. Add a line like `train: images/train`.", self._path)
        key, value = nodes
        line = safe_yaml.line_of(key)
        # The nodes keep a folder named 2024 or 010 as it is spelled.
        parts = [node.value for node in (value.value if isinstance(self._data[name], list) else [value])]
        base_nodes = safe_yaml.entry(self._root, "path")
        base = base_nodes[1].value if base_nodes and self._data.get("path") is not None else ""
        if not all(isinstance(text, str) for text in (base, *parts)) or not all(parts):
            message = f"`path` or `{split}` is not a path. Give a folder or a list file, or a list of these."
            raise LabelError(message, self._path, line)
        return [self._locator.require(split, spellings_of(base, part), line, _is_there) for part in parts]


def _key_of(split: str, keys: list[str], usual_for_val: str) -> str:
    """Return the key that names a split. That is the trainer's own, or else any word for the split."""
    usual = usual_for_val if split == "val" else split
    return usual if usual in keys else next((key for key in keys if SPLIT_WORDS.get(key.lower()) == split), usual)


def model_yaml_error(path: str) -> LabelError:
    """Make the error for a model yaml that was given as the data yaml."""
    return LabelError(f"This is a model yaml. Give {option('labels')} the data yaml, which has `train`.", path)


def spellings_of(base: str, split: str) -> list[str]:
    """Return the paths that a split of a data yaml may stand for, given its `path`."""
    base, split = base.replace("\\", "/"), split.replace("\\", "/")
    if not base or re.match(r"[A-Za-z]:/", split):
        return [split]
    # YOLOv5 tries again without a leading ../
    return list(dict.fromkeys(posixpath.join(base, tail) for tail in (split, split.removeprefix("../"))))


def _is_there(path: str) -> bool:
    return os.path.exists(path) or labels_twin(path) is not None


def read_class_names(path: str) -> tuple[str, ...]:
    """Read the names in a names file, or those that a .data file or data yaml gives."""
    description = read_description(path, Reading(LabelOptions()))
    found = description.names if description else read_names(path)
    return found.names if found else ()
