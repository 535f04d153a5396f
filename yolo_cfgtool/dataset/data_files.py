"""Parses darknet's .data file and YOLO's data yaml, for all who read them. It looks for none of their paths."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..core.errors import CfgToolError, LabelError
from ..core.spans import Span, line_spans
from ..core.wording import option
from .class_names import tidy


class Value(NamedTuple):
    """One value as it is written, and what it means."""

    text: str | None  # None for a yaml's list or dict
    meaning: Any  # in a .data file, the text without comment and quotes
    line: int | None = None
    span: Span | None = None  # None where it cannot be replaced, as with an alias


class DataLine(NamedTuple):
    """One entry of a .data file."""

    key: str
    value: Value
    start: int  # of the line, for a trainer that reads it in its own way


def parse_data_file(text: str) -> Iterator[DataLine]:
    """Yield each line that gives a key a value, and is no comment."""
    for number, (start, end, _) in enumerate(line_spans(text), 1):
        key, *rest = re.split("[=:]", text[start:end], maxsplit=1)
        after = "".join(rest).lstrip()
        written = after.rstrip()
        if written and not key.lstrip().startswith(("#", ";")):
            meaning = re.split(r"\s[#;]", written)[0].strip().strip("\"'")
            span = Span(end - len(after), end - len(after) + len(written))
            yield DataLine(key.strip(), Value(written, meaning, number, span), start)


class YamlEntry(NamedTuple):
    """One entry of a data yaml."""

    meaning: Any = None
    line: int | None = None
    values: tuple[Value, ...] = ()  # the items of a list, those of a dict by their ids, or else the one value

    @property
    def texts(self) -> list[str] | None:
        """The values as they are spelled, so that a folder called 010 or a class called `no` keeps its name."""
        texts = [value.text for value in self.values if value.text is not None]
        return texts if texts and len(texts) == len(self.values) else None


class DataYaml(dict[str, YamlEntry]):
    """The entries of a data yaml, by key. One that the file lacks is empty."""

    def __missing__(self, key: str) -> YamlEntry:
        return YamlEntry()

    @property
    def names(self) -> tuple[str, ...] | None:
        """The class names, if a list gives them, or a dict that counts from 0."""
        entry = self["names"]
        if entry.texts is None or not isinstance(entry.meaning, list | dict):
            return None
        return tuple(map(tidy, entry.texts))

    @property
    def pose_columns(self) -> int:
        """The columns of a label's row that has keypoints. Without `kpt_shape`, that is 0."""
        match self["kpt_shape"].meaning:
            case [int(points), int(values)] if 0 < points * values < 10_000:
                return 5 + points * values
        return 0


def parse_data_yaml(text: str, path: str, failure: type[CfgToolError] = LabelError) -> DataYaml:
    """Parse a data yaml. Any yaml that is no dict has no entries."""
    from ..core import safe_yaml

    root, data = safe_yaml.load(text, path, failure)
    pairs = root.value if root and isinstance(data, dict) else ()
    nodes = {key.value: (key, node) for key, node in pairs if key.tag.endswith(":str")}  # the last of two keys wins
    entries = DataYaml()
    for name, (key, node) in nodes.items():
        items = _items_of(node, data[name])
        values = tuple(_value_of(item, meaning, safe_yaml.line_of(item), text) for item, meaning in items)
        entries[name] = YamlEntry(data[name], safe_yaml.line_of(key), values)
    return entries


def _items_of(node: Any, meaning: Any) -> list[tuple[Any, Any]]:
    """Pair the nodes of a value's items with their meanings. A dict has no items unless its keys count from 0."""
    if isinstance(meaning, list):
        return list(zip(node.value, meaning, strict=True))
    if not isinstance(meaning, Mapping):
        return [(node, meaning)]
    nodes = {str(key.value): item for key, item in node.value}
    if nodes.keys() != set(map(str, range(len(nodes)))):
        return []
    return [(nodes[str(index)], meaning.get(index, meaning.get(str(index)))) for index in range(len(nodes))]


def _value_of(node: Any, meaning: Any, line: int, text: str) -> Value:
    span = Span(node.start_mark.index, node.end_mark.index)
    is_plain = not text.startswith(("&", "*", "|", ">", "!"), span.start)
    spelled = node.value if isinstance(node.value, str) else None
    return Value(spelled, meaning, line, span if is_plain else None)


def model_yaml_error(path: str) -> LabelError:
    """Make the error for a model yaml that was given as the data yaml."""
    return LabelError(f"This is a model yaml. Give {option('labels')} the data yaml, which has `train`.", path)
