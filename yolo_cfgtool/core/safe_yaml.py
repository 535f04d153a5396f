"""PyYAML's safe loader, bounded in depth and size, with errors in this project's words."""

import re
from typing import Any, NamedTuple

import yaml

from . import limits
from .errors import CfgToolError
from .wording import excerpt

_UNUSUAL_BLANK = re.compile(r"^[^#\n]*?([^\S \t\r\n])", re.MULTILINE)


class Document(NamedTuple):
    root: yaml.Node | None
    data: Any


class _OverLimitError(yaml.MarkedYAMLError):
    pass


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[int, tuple[int, int]] = {}  # per node, its values and depth with aliases expanded

    def check_printable(self, data: str) -> None:
        """Comments may hold any bytes: YOLOv5 drops what is not ASCII before it parses."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        self._depth += 1
        self._check(0, self._depth, event.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            inner = [self._extents[id(child)] for child in _children(node)]
            self._extents[id(node)] = 1 + sum(n for n, _ in inner), 1 + max((depth for _, depth in inner), default=0)
        # An alias of a node that is still open holds itself, without end.
        self._check(*self._extents.get(id(node), (0, limits.YAML_DEPTH + 1)), event.start_mark)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):  # as for the date 2024-13-01
            raise yaml.MarkedYAMLError(problem_mark=node.start_mark) from None

    def _check(self, values: int, depth: int, mark: yaml.Mark) -> None:
        if depth > limits.YAML_DEPTH:
            raise _OverLimitError(problem=f"nests deeper than the limit of {limits.YAML_DEPTH}", problem_mark=mark)
        if values > limits.YAML_VALUES:
            raise _OverLimitError(problem=f"expands past the limit of {limits.YAML_VALUES:,} values", problem_mark=mark)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [child for pair in node.value for child in pair]
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def load(text: str, path: str, failure: type[CfgToolError], over_limit: type[CfgToolError] | None = None) -> Document:
    loader = _Loader(text)
    try:
        root = loader.get_single_node()
        return Document(root, None if root is None else loader.construct_document(root))
    except _OverLimitError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise (over_limit or failure)(f"{error.problem}; check that this is the right file", path, line) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from an escape like \UFFFFFFFF
        if blank := _UNUSUAL_BLANK.search(text):  # it derails the parser only some lines later
            message = f"YAML does not take the invisible character U+{ord(blank[1]):04X} for a space; replace it"
            raise failure(message, path, text.count("\n", 0, blank.end()) + 1) from None
        mark = getattr(error, "problem_mark", None) or loader.get_mark()
        raise failure(_explain(text, mark.index, getattr(error, "context_mark", None)), path, mark.line + 1) from None


def entry(root: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    """The nodes of a top-level key and its value. The last of two keys wins."""
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return next((pair for pair in reversed(pairs) if pair[0].value == key), None)


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _explain(text: str, position: int, opened: yaml.Mark | None) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0]
    if text[position : position + 1] == "\t":
        return "YAML allows no tab here; use spaces"
    if '"' in line and "\\" in line:
        return "a backslash in double quotes is an escape in YAML; use single quotes or forward slashes"
    if line.startswith("---"):
        return "a second YAML document starts here; keep one"
    where = f"at {excerpt(line.strip())}" if line.strip() else "at its end"
    since = f" from line {opened.line + 1} on" if opened else ""
    return f"is not plain YAML {where}; check brackets, quotes, tags and indentation{since}"
