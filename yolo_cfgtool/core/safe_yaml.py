"""PyYAML's safe loader, bounded in depth and size, with errors in this project's words."""

import re
from typing import Any, NamedTuple

import yaml

from . import limits
from .errors import CfgToolError
from .wording import excerpt

_LARGE = 2**16
_TOO_DEEP = f"This nests deeper than the limit of {limits.YAML_DEPTH}"
_UNUSUAL_BLANK = re.compile(r"^[^#\n]*?([^\S \t\r\n])", re.MULTILINE)


class YamlDocument(NamedTuple):
    """A yaml's nodes, which know their places, and what they mean."""

    root: yaml.Node | None
    data: Any


class _OverLimitError(yaml.MarkedYAMLError):
    pass


class _Constructor(yaml.constructor.SafeConstructor):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):  # as for the date 2024-13-01
            raise yaml.MarkedYAMLError(problem_mark=node.start_mark) from None


class _Loader(yaml.SafeLoader):
    def check_printable(self, data: str) -> None:
        """Comments may hold any bytes: YOLOv5 drops what is not ASCII before it parses."""


def _loader(text: str) -> Any:
    """Choose the trainers' own parser, except for files far larger than theirs. libyaml is faster, but more lenient."""
    if len(text) > _LARGE and yaml.__with_libyaml__:
        return yaml.CSafeLoader(_Loader.NON_PRINTABLE.sub("?", text))
    return _Loader(text)


def _check_limits(loader: Any) -> None:
    """Count the parser's events, with every alias expanded, before anything is built from them."""
    extents: dict[str | None, tuple[int, int]] = {}  # by anchor: its values and depth
    opened: list[tuple[str | None, int, int]] = []  # anchor, values before it, and the depth reached before it
    values = deepest = 0
    while event := loader.get_event():
        kind = type(event)
        if kind is yaml.ScalarEvent:
            values += 1
            extents[event.anchor] = 1, 0
        elif kind in (yaml.SequenceStartEvent, yaml.MappingStartEvent):
            opened.append((event.anchor, values, deepest))
            extents[event.anchor] = 0, limits.YAML_DEPTH + 1  # an alias of an open node holds itself, without end
            values += 1
            deepest = len(opened)
        elif kind in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            anchor, before, outer = opened.pop()
            extents[anchor] = (values - before, deepest - len(opened))
            deepest = max(deepest, outer)
        elif kind is yaml.AliasEvent:
            count, depth = extents.get(event.anchor, (0, 0))
            values += count
            deepest = max(deepest, len(opened) + depth)
        if deepest > limits.YAML_DEPTH:
            raise _OverLimitError(None, None, _TOO_DEEP, event.start_mark)
        if values > limits.YAML_VALUES:
            raise _OverLimitError(
                None, None, f"This expands past the limit of {limits.YAML_VALUES:,} values", event.start_mark
            )


def load(
    text: str, path: str, failure: type[CfgToolError], over_limit: type[CfgToolError] | None = None
) -> YamlDocument:
    """Parse a yaml. Raise `failure` if it is malformed, and `over_limit` if it is too deep or too large."""
    try:
        _check_limits(loader := _loader(text))
        root = _loader(text).get_single_node()
        return YamlDocument(root, None if root is None else _Constructor().construct_document(root))
    except _OverLimitError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise (over_limit or failure)(f"{error.problem}. Check that it is the right file.", path, line) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from an escape like \UFFFFFFFF
        if "nesting depth" in str(getattr(error, "problem", "")):  # libyaml looks ahead, and meets its own limit first
            raise (over_limit or failure)(f"{_TOO_DEEP}. Check that it is the right file.", path) from None
        if blank := _UNUSUAL_BLANK.search(text):  # it derails the parser only some lines later
            message = f"YAML does not take the invisible character U+{ord(blank[1]):04X} for a space. Replace it."
            raise failure(message, path, text.count("\n", 0, blank.end()) + 1) from None
        mark = getattr(error, "problem_mark", None) or loader.get_mark()
        raise failure(_explain(text, mark.index, getattr(error, "context_mark", None)), path, mark.line + 1) from None


def entry(root: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    """Return the nodes of a top-level key and its value. The last of two keys wins."""
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next((pair for pair in reversed(pairs) if pair[0].value == key), None)


def line_of(node: yaml.Node) -> int:
    """Return the line at which a node starts, counted from 1."""
    return int(node.start_mark.line) + 1


def _explain(text: str, position: int, opened: yaml.Mark | None) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0]
    if text[position : position + 1] == "\t":
        return "YAML allows no tab here. Use spaces."
    if '"' in line and "\\" in line:
        return "A backslash in double quotes is an escape in YAML. Use single quotes or forward slashes."
    if line.startswith("---"):
        return "A second YAML document starts here. Keep one."
    where = f"at {excerpt(line.strip())}" if line.strip() else "at its end"
    since = f" from line {opened.line + 1} on" if opened else ""
    return f"This is not plain YAML {where}. Check the brackets, quotes, tags and indentation{since}."
