"""Puts a text's lists together to sets of anchors. A set is known by its name, or by its values."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core import limits
from ...core.types import Floats
from .lists import FlatList, Owner, Scan
from .meanings import meaning_of, side_of, stem_of
from .tokens import Token

_FEWEST_NUMBERS = 6
_USUAL_LONGEST_ROW = 8


class AnchorSet(NamedTuple):
    """The numbers of one set, width first, in the order of the file."""

    numbers: tuple[Token, ...]
    name: str
    first_line: int  # of its name, if that stands above the numbers
    row_length: int | None = None  # where the file has one list for each head
    is_doubtful: bool = False  # only a name around it, or the name "biases", speaks for it

    @property
    def values(self) -> Floats:
        return np.array([number.value for number in self.numbers]).reshape(-1, 2)

    @property
    def line(self) -> int:
        return self.numbers[0].line

    def is_called(self, selector: str) -> bool:
        """Tell whether FILE:LINE or FILE:NAME picks this set."""
        if selector.isdecimal():
            return min(self.first_line, self.line) <= int(selector) <= self.numbers[-1].line
        return selector == self.name


class KnownRows(NamedTuple):
    """Values that mark a set under any name: one row for each head, in the order and unit that a file may have."""

    rows: Sequence[Floats]
    slack: Sequence[float]  # for each row


def plain_set(scan: Scan) -> AnchorSet:
    """Return all numbers of a plain list."""
    numbers = [number for found in scan.numbers for number in found.items]
    if len(numbers) % 2 and len(numbers) > 2 and numbers[-2].line < numbers[-1].line and numbers[-1].value <= 1:
        numbers.pop()  # `anchors -o` writes the mean IoU on a line of its own
    return AnchorSet(tuple(numbers), "anchors", numbers[0].line)


def named_sets(scan: Scan, count: int | None, longest_row: int = _USUAL_LONGEST_ROW) -> list[AnchorSet]:
    """Find the sets under a name for anchors.

    Args:
        scan: The text's lists.
        count: How many numbers a set should have. A longer series of parts is cut into sets of this length.
        longest_row: A statement with no more numbers than this holds only a part of a set.
    """
    statements: dict[tuple[Owner, int], list[FlatList]] = defaultdict(list)
    for found in _with_sides_joined(scan.numbers):
        owner = found.owner
        if meaning_of(owner.telling_name) == "anchors" and (len(found.items) > 1 or owner.takes_items):
            statements[owner, len(found.items)].append(found)
    groups: dict[object, list[FlatList]] = defaultdict(list)
    for (owner, length), lists in statements.items():
        is_part = length * len(lists) <= longest_row and length * len(lists) != count
        groups[(stem_of(owner.telling_name), length) if is_part else (owner, length)] += lists
    return [found for lists in groups.values() for found in _sets_of(lists, count)]


def shaped_sets(scan: Scan, count: int, row_length: int) -> Iterator[AnchorSet]:
    """Yield what has the shape of a set, under any name: one list, one for each head, or pairs."""
    for length in dict.fromkeys((count, row_length, 2)):
        lists = [found for found in scan.numbers if len(found.items) == length and found.owner.meaning != "other"]
        step = count // length
        if count % length == 0:
            for start in range(len(lists) - step + 1):
                series = lists[start : start + step]
                is_whole_statement = all(
                    earlier.owner is not series[0].owner for earlier in lists[max(start - 1, 0) : start]
                )
                if is_whole_statement and (length > 2 or series[0].owner is series[-1].owner):
                    yield from _sets_of(series, count)


def _with_sides_joined(lists: Sequence[FlatList]) -> Iterator[FlatList]:
    """Make one list of pairs of a list of widths and the list of heights after it."""
    waiting = None
    for found in lists:
        side = side_of(found.owner.name) if meaning_of(found.owner.telling_name) == "anchors" else None
        if side == 1 and waiting and len(waiting.items) == len(found.items):
            pairs = zip(waiting.items, found.items, strict=True)
            yield FlatList(waiting.owner, [number for pair in pairs for number in pair], is_bracketed=False)
        elif side is None:
            yield found
        waiting = found if side == 0 else None


def _sets_of(lists: Sequence[FlatList], count: int | None) -> Iterator[AnchorSet]:
    """Join some lists. Those of several statements are cut into sets of `count` numbers."""
    if not _are_assigned_in_order(lists):
        return
    entries = [(number, found.owner) for found in lists for number in found.items]
    are_parts = lists[0].owner is not lists[-1].owner
    step = count if count and are_parts and len(entries) % count == 0 else len(entries)
    if step % 2 or (step < _FEWEST_NUMBERS and step != count):
        return
    length = len(lists[0].items)
    row_length = length if 2 < length < step and lists[0].is_bracketed else None
    for start in range(0, len(entries), step):
        yield from _set_of(entries[start : start + step], row_length)


def _are_assigned_in_order(lists: Sequence[FlatList]) -> bool:
    indices = [found.owner.index for found in lists if len(found.items) == 1]
    return not any(new and old is not None and new != old + 1 for old, new in pairwise(indices))


def _set_of(entries: Sequence[tuple[Token, Owner]], row_length: int | None) -> Iterator[AnchorSet]:
    numbers = tuple(number for number, _ in entries)
    _, owner = entries[0]
    if all(0 < number.value <= limits.PIXELS for number in numbers):
        is_doubtful = "anchor" not in owner.name.lower()
        yield AnchorSet(numbers, owner.name or owner.outer, owner.line, row_length, is_doubtful)


def known_sets(scan: Scan, known: Sequence[KnownRows]) -> list[AnchorSet]:
    """Find the places where all rows of a known set follow each other, whatever stands between them."""
    entries = [(number, found) for found in scan.numbers for number in found.items]
    values = np.array([number.value for number, _ in entries])
    sets = []
    for rows, slacks in known:
        starts = [_places_of(row.ravel(), values, slack) for row, slack in zip(rows, slacks, strict=True)]
        end = 0
        while places := _next_places(starts, [row.size for row in rows], end):
            end = places[-1] + 1
            lists = {entries[place][1] for place in places}
            # With a whole row more, the lists hold a larger set, of which this is only a part.
            if sum(len(found.items) for found in lists) - len(places) < min(row.size for row in rows):
                owner = entries[places[0]][1].owner
                numbers = tuple(entries[place][0] for place in places)
                sets.append(AnchorSet(numbers, owner.name, owner.line or numbers[0].line))
    return sets


def _places_of(row: Floats, values: Floats, slack: float) -> list[int]:
    if len(values) < len(row):
        return []
    windows = sliding_window_view(values, len(row))
    starts = np.flatnonzero(np.abs(windows[:, 0] - row[0]) <= slack)
    return list(starts[(np.abs(windows[starts] - row) <= slack).all(axis=1)].tolist())


def _next_places(starts: Sequence[list[int]], lengths: Sequence[int], position: int) -> list[int]:
    """Return the places of all numbers of the first rows that follow each other from a position, or else nothing."""
    places: list[int] = []
    for row_starts, length in zip(starts, lengths, strict=True):
        index = bisect.bisect_left(row_starts, position)
        if index == len(row_starts):
            return []
        position = row_starts[index] + length
        places += range(row_starts[index], position)
    return places


def mask_sets(scan: Scan, slots: Sequence[int]) -> list[tuple[int, frozenset[tuple[int, ...]]]]:
    """Find the masks that suit heads with these numbers of anchors. Return each set's line and rows."""
    if len(set(slots)) > 1 or slots[0] == 1:
        return []
    total = sum(slots)
    statements: dict[Owner, list[Token]] = defaultdict(list)
    for found in scan.numbers:
        is_indices = all(number.value % 1 == 0 and number.value < limits.ANCHORS for number in found.items)
        if meaning_of(found.owner.telling_name) == "masks" and is_indices and len(found.items) in (slots[0], total):
            statements[found.owner] += found.items
    groups: dict[object, list[Token]] = defaultdict(list)
    for owner, numbers in statements.items():
        is_one_row = len(numbers) == slots[0]
        groups[stem_of(owner.telling_name) if is_one_row else owner] += numbers
    sets = []
    for numbers in groups.values():
        if len(numbers) % total == 0:
            tables = np.reshape([int(number.value) for number in numbers], (-1, len(slots), slots[0])).tolist()
            sets += [(numbers[index * total].line, frozenset(map(tuple, rows))) for index, rows in enumerate(tables)]
    return sets


def class_counts(scan: Scan) -> list[tuple[Token, str]]:
    """Find each plain definition of a class count. Return it with that name."""
    counts = []
    for found in scan.numbers:
        owner = found.owner
        number = found.items[0]
        is_count = found.is_definition and len(found.items) == 1 and number.digits.isdigit()
        if is_count and owner.meaning == "classes" and 0 < number.value <= limits.CLASSES:
            counts.append((number, owner.name))
    return counts
