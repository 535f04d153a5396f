"""Adds items to a yaml list, and removes items from it, in the list's own style."""

import re
from collections.abc import Sequence

import yaml

from ...core.problems import Edit
from ...core.spans import Span, line_around, line_ending

_AFTER_ITEM = re.compile(r"[ \t]*,?[ \t]*(#[^\r\n]*)?")


def end_of(node: yaml.Node) -> int:
    """Return where a node's text ends. A block list's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.SequenceNode) and not node.flow_style:
        node = node.value[-1]
    return int(node.end_mark.index)


def span_of(node: yaml.Node) -> Span:
    """Return where a node stands in the text."""
    return Span(node.start_mark.index, end_of(node))


def comment_after(text: str, item: yaml.Node) -> Span:
    """Return the comment that ends an item's line, or else an empty span after the item and its comma."""
    match = _AFTER_ITEM.match(text, end_of(item))
    assert match is not None
    return Span(*match.span(1)) if match[1] else Span(match.end(), match.end())


def removed(text: str, item: yaml.Node) -> Edit:
    """Remove an item with its comma and comment, and with its lines if nothing else stands on them."""
    start, end = item.start_mark.index, comment_after(text, item).end
    first, last = line_around(text, start), line_around(text, end)
    if text[first.start : start].strip() in ("", "-") and not text[end : last.end].strip():
        return Edit(first.start, last.end, "")
    return Edit(start, end, "")


def inserted(text: str, before: yaml.Node, items: Sequence[tuple[str, str]], heading: str = "") -> Edit:
    """Put items, each with a comment or "", before another. A heading is a comment on a line of its own."""
    start = before.start_mark.index
    line = line_around(text, start)
    ending = line_ending(text, start)
    before_item = text[line.start : start]
    is_block = before_item.rstrip().endswith("-")
    comma = "" if is_block else ","
    lines = [f"{item}{comma} {comment}".rstrip() for item, comment in items]
    if before_item.strip() in ("", "-"):
        indent = before_item.removesuffix(before_item.lstrip())
        above = [indent + heading] if heading else []
        return Edit(
            line.start, line.start, "".join(row + ending for row in above + [before_item + row for row in lines])
        )
    if not heading and not any(comment for _, comment in items) and not is_block:
        return Edit(start, start, "".join(f"{row} " for row in lines))
    indent = " " * (len(before_item) - 2) + "- " if is_block else " " * len(before_item)
    above = [f" {heading}"] if heading else []
    return Edit(start, start, "".join(row + ending + indent for row in above + lines))
