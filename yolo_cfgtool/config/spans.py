"""Changing a text by replacing spans of it, so that every other character stays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.wording import format_number


class Span(NamedTuple):
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Edits at one place keep their order."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + text[position:]


def renumber(spans: Sequence[Span], old: Sequence[float], new: Sequence[float]) -> list[Edit]:
    """Edits for the numbers that differ. The others keep their spelling."""
    return [
        Edit(*span, format_number(value))
        for span, was, value in zip(spans, old, new, strict=False)
        if format_number(was) != format_number(value)
    ]


def join_numbers(values: Sequence[float], within_pair: str, between_pairs: str) -> str:
    separators = (between_pairs, within_pair)
    return "".join((separators[index % 2] if index else "") + format_number(v) for index, v in enumerate(values))


def line_ending(text: str, position: int) -> str:
    """The ending of the line at `position`, or of the one before if it is the last and has none."""
    end = text.find("\n", position)
    if end < 0:
        end = text.rfind("\n")
    if end < 0:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text[end - 1 : end] == "\r" else "\n"
