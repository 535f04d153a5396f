"""Files that only say where the splits of a data set are: darknet's .data, YOLOv5's data yaml and VOC's lists."""

import os
import posixpath
import re
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.wording import option
from ..paths import labels_twin, suffix_of
from ..reading import Reading
from ..text import read_text, split_lines
from .locate import Locator
from .voc_ids import annotations_of

_ENTRY = re.compile(r"(\w+)\s*[=:]\s*(\S.*)")
_DARKNET_KEYS = {"train": "train", "val": "valid", "test": "test"}


class ClassNames(NamedTuple):
    """Class names in the order of their ids, and the file that gives them."""

    names: tuple[str, ...]
    path: str


class Description(Protocol):
    """A file that names the splits, and maybe the classes."""

    @property
    def names(self) -> ClassNames | None: ...

    def locate(self, split: str) -> list[str]:
        """Return the lists and folders of a split. There are none if it is not named; train must be."""


def description_in(folder: str) -> str | None:
    """Return the file that says which of a folder's labels are for training, if it has one."""
    _, _, names = next(os.walk(folder), ("", [], []))
    data_files = [name for name in names if suffix_of(name) == ".data" and not name.startswith(".")]
    candidates = [
        "data.yaml",
        *(data_files if len(data_files) == 1 else ()),
        os.path.join("ImageSets", "Main", "train.txt"),
    ]
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in candidates)), None)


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
    try:
        lines = split_lines(read_text(path, limits.LABEL_BYTES))
    except LabelError:
        return None
    names = tuple(line.strip() for line in lines if line.strip())
    return ClassNames(names, path) if names else None


class VocLists(NamedTuple):
    """Pascal VOC's train.txt, which has val.txt and test.txt beside it."""

    path: str
    names: None = None

    def locate(self, split: str) -> list[str]:
        path = self.path.removesuffix("train.txt") + f"{split}.txt"
        return [path] if os.path.isfile(path) else []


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
        if entry := self._entries.get(_DARKNET_KEYS[split]):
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
        names = yaml_names(self._root)
        self.names = ClassNames(tuple(name.strip() for name in names), path) if names else None

    def locate(self, split: str) -> list[str]:
        from ...core import safe_yaml

        nodes = safe_yaml.entry(self._root, split)
        if nodes is None or not self._data.get(split):
            if split != "train":
                return []
            if "backbone" in self._data:
                raise model_yaml_error(self._path)
            raise MissingDataError("This names no train split. Add a line like `train: images/train`.", self._path)
        key, value = nodes
        line = safe_yaml.line_of(key)
        # The nodes keep a folder named 2024 or 010 as it is spelled.
        parts = [node.value for node in (value.value if isinstance(self._data[split], list) else [value])]
        base_nodes = safe_yaml.entry(self._root, "path")
        base = base_nodes[1].value if base_nodes and self._data.get("path") is not None else ""
        if not all(isinstance(text, str) for text in (base, *parts)) or not all(parts):
            message = f"`path` or `{split}` is not a path. Give a folder or a list file, or a list of these."
            raise LabelError(message, self._path, line)
        return [self._locator.require(split, spellings_of(base, part), line, _is_there) for part in parts]


def model_yaml_error(path: str) -> LabelError:
    """Make the error for a model yaml that was given as the data yaml."""
    return LabelError(f"This is a model yaml. Give {option('labels')} the data yaml, which has `train`.", path)


def yaml_names(root: Any) -> list[str] | None:
    """Return `names` as they are spelled, so that a class called `no` or `007` keeps its name. A dict counts from 0."""
    from ...core import safe_yaml

    items = nodes[1].value if (nodes := safe_yaml.entry(root, "names")) else None
    if not isinstance(items, list) or not items:
        return None
    if isinstance(items[0], tuple):
        by_id = {str(key.value): node for key, node in items}
        items = [by_id.get(str(index)) for index in range(len(by_id))]
    return [node.value for node in items] if all(node and isinstance(node.value, str) for node in items) else None


def spellings_of(base: str, split: str) -> list[str]:
    """Return the paths that a split of a data yaml may stand for, given its `path`."""
    base, split = base.replace("\\", "/"), split.replace("\\", "/")
    if not base or re.match(r"[A-Za-z]:/", split):
        return [split]
    # YOLOv5 tries again without a leading ../
    return list(dict.fromkeys(posixpath.join(base, tail) for tail in (split, split.removeprefix("../"))))


def _is_there(path: str) -> bool:
    return os.path.exists(path) or labels_twin(path) is not None
