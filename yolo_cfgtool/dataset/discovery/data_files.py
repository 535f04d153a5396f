"""Files that only describe a data set: darknet's .data and YOLOv5's data yaml."""

import os
import posixpath
import re
from typing import Any, NamedTuple

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.wording import option
from ..layout import labels_twin
from ..text import read_text, split_lines
from .locate import Locator

_ENTRY = re.compile(r"(\w+)\s*[=:]\s*(\S.*)")
_DARKNET_KEYS = {"train": "train", "val": "valid"}


class UnnamedSplitError(MissingDataError):
    pass


class Description(NamedTuple):
    paths: list[str]  # of the split that was asked for
    names: list[str] | None


def read_data_file(path: str, split: str, locator: Locator) -> Description:
    entries: dict[str, tuple[list[str], int]] = {}
    for number, line in enumerate(split_lines(read_text(path, limits.CONFIG_BYTES)), 1):
        if match := _ENTRY.fullmatch(line.strip()):
            entries.setdefault(match[1], ([re.split(r"\s[#;]", match[2])[0].strip().strip("\"'"), match[2]], number))
    if (key := _DARKNET_KEYS[split]) not in entries:
        raise UnnamedSplitError(f"names no {split} split; add a line like `{key} = {key}.txt`", path)
    names = Locator(path).find(entries["names"][0][0], os.path.isfile) if "names" in entries else None
    return Description([locator.require(split, *entries[key], os.path.isfile)], read_names(names) if names else None)


def read_names(path: str) -> list[str] | None:
    """Names only help with messages, until a folder is prepared. So a file that cannot be read gives none."""
    try:
        return [name.strip() for name in split_lines(read_text(path, limits.LABEL_BYTES)) if name.strip()] or None
    except LabelError:
        return None


def read_data_yaml(path: str, split: str, locator: Locator) -> Description:
    from ...core import safe_yaml

    root, data = safe_yaml.load(read_text(path, limits.CONFIG_BYTES), path, LabelError)
    nodes = safe_yaml.entry(root, split)
    if nodes is None or not data.get(split):
        if isinstance(data, dict) and "backbone" in data:
            raise LabelError(f"is a model yaml; give {option('labels')} the data yaml, which has `train`", path)
        raise UnnamedSplitError(f"names no {split} split; add a line like `{split}: images/{split}`", path)
    line = safe_yaml.line_of(nodes[0])
    # The nodes keep a folder named 2024 or 010 as it is spelled.
    parts = [node.value for node in (nodes[1].value if isinstance(data[split], list) else nodes[1:])]
    base_nodes = safe_yaml.entry(root, "path")
    base = base_nodes[1].value if base_nodes and data.get("path") is not None else ""
    if not all(isinstance(text, str) for text in (base, *parts)) or not all(parts):
        raise LabelError(f"`path` or `{split}` is no path; give a folder or list file, or a list of these", path, line)
    return Description(
        [locator.require(split, _spellings(base, part), line, _is_there) for part in parts], yaml_names(root)
    )


def yaml_names(root: Any) -> list[str] | None:
    """As they are spelled, so that a class called `no` or `007` keeps its name. A dict must count from 0."""
    from ...core import safe_yaml

    items = nodes[1].value if (nodes := safe_yaml.entry(root, "names")) else None
    if not isinstance(items, list) or not items:
        return None
    if isinstance(items[0], tuple):
        by_id = {str(key.value): node for key, node in items}
        items = [by_id.get(str(index)) for index in range(len(by_id))]
    return [node.value for node in items] if all(node and isinstance(node.value, str) for node in items) else None


def _spellings(base: str, split: str) -> list[str]:
    base, split = base.replace("\\", "/"), split.replace("\\", "/")
    if not base or re.match(r"[A-Za-z]:/", split):
        return [split]
    # YOLOv5 tries again without a leading ../
    return list(dict.fromkeys(posixpath.join(base, tail) for tail in (split, split.removeprefix("../"))))


def _is_there(path: str) -> bool:
    return os.path.exists(path) or labels_twin(path) is not None
