"""Files that only name the train split: darknet's .data and YOLOv5's data yaml."""

import os
import posixpath
import re

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.wording import option
from ..layout import labels_twin
from ..text import read_text, split_lines
from .locate import Locator

_TRAIN = re.compile(r"train\s*[=:]\s*(\S.*)")


def train_of_data_file(path: str, locator: Locator) -> list[str]:
    for number, line in enumerate(split_lines(read_text(path, limits.CONFIG_BYTES)), 1):
        if match := _TRAIN.fullmatch(line.strip()):
            uncommented = re.split(r"\s[#;]", match[1])[0].strip().strip("\"'")
            return [locator.require([uncommented, match[1]], os.path.isfile, number)]
    raise MissingDataError("names no train split; add a line like `train = train.txt`", path)


def train_of_data_yaml(path: str, locator: Locator) -> list[str]:
    from ...core import safe_yaml

    root, data = safe_yaml.load(read_text(path, limits.CONFIG_BYTES), path, LabelError)
    nodes = safe_yaml.entry(root, "train")
    if nodes is None or not data.get("train"):
        if isinstance(data, dict) and "backbone" in data:
            raise LabelError(f"is a model yaml; give {option('labels')} the data yaml, which has `train`", path)
        raise MissingDataError("names no train split; add a line like `train: images/train`", path)
    line = safe_yaml.line_of(nodes[0])
    # The nodes keep a folder named 2024 or 010 as it is spelled.
    splits = [node.value for node in (nodes[1].value if isinstance(data["train"], list) else nodes[1:])]
    base_nodes = safe_yaml.entry(root, "path")
    base = base_nodes[1].value if base_nodes and data.get("path") is not None else ""
    if not all(isinstance(text, str) for text in (base, *splits)) or not all(splits):
        raise LabelError("`path` or `train` is no path; give a folder or list file, or a list of these", path, line)
    return [locator.require(_spellings(base, split), _is_there, line) for split in splits]


def _spellings(base: str, split: str) -> list[str]:
    base, split = base.replace("\\", "/"), split.replace("\\", "/")
    if not base or re.match(r"[A-Za-z]:/", split):
        return [split]
    # YOLOv5 tries again without a leading ../
    return list(dict.fromkeys(posixpath.join(base, tail) for tail in (split, split.removeprefix("../"))))


def _is_there(path: str) -> bool:
    return os.path.exists(path) or labels_twin(path) is not None
