"""Changing a text by replacing spans of it, so that every other character stays."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .problems import Edit, Fix
from .wording import format_number


class Span(NamedTuple):
    """A part of a text, without the character at `end`."""

    start: int
    end: int


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return the text with its edits. Edits at one place keep their order."""
    pieces = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + text[position:]


def renumber(
    spans: Sequence[Span], old: Sequence[float], new: Sequence[float], spell: Callable[[float], str] = format_number
) -> list[Edit]:
    """Make edits for the numbers that differ. The others keep their spelling."""
    return [
        Edit(*span, spell(value))
        for span, was, value in zip(spans, old, new, strict=False)
        if spell(was) != spell(value)
    ]


def relist(
    text: str,
    spans: Sequence[Span],
    old: Sequence[float],
    new: Sequence[float],
    spell: Callable[[float], str] = format_number,
) -> list[Edit]:
    """Make edits for a list that may grow or shrink. New numbers are spaced as the last two are."""
    edits = renumber(spans, old, new, spell)
    end = spans[-1].end
    gap = text[spans[-2].end : spans[-1].start] if len(spans) > 1 else ","
    if len(new) != len(spans):
        edits.append(Edit(spans[: len(new)][-1].end, end, "".join(gap + spell(value) for value in new[len(spans) :])))
    return edits


def join_numbers(values: Sequence[float], within_pair: str, between_pairs: str) -> str:
    """Write numbers with one separator inside each pair, and another between pairs."""
    separators = (between_pairs, within_pair)
    return "".join((separators[index % 2] if index else "") + format_number(v) for index, v in enumerate(values))


def line_ending(text: str, position: int) -> str:
    """Return the ending of the line at `position`, or of the line before if it has none."""
    end = text.find("\n", position)
    if end < 0:
        end = text.rfind("\n")
    if end < 0:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text[end - 1 : end] == "\r" else "\n"


def line_spans(text: str) -> list[tuple[int, int, int]]:
    """Return where each line starts, where its text ends, and where its line break ends."""
    lines = re.finditer(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)", text)
    return [(line.start(), line.end(1), line.end()) for line in lines if line[0]]


def to_line_feeds(text: str) -> Fix:
    """Make the fix that ends every line with LF alone."""
    return Fix("LF line endings", tuple(Edit(*ending.span(), "\n") for ending in re.finditer(r"\r+\n?", text)))


def line_around(text: str, position: int) -> Span:
    """Return the line that holds a position, with its ending."""
    return Span(text.rfind("\n", 0, position) + 1, text.find("\n", position) + 1 or len(text))
