"""Finds every flat list of numbers or strings in a text, and the name that it is given to.

No language is parsed. The scanner follows only brackets, indentation and assignments, which all have in common.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .meanings import Meaning, meaning_of
from .tokens import Token, tokens_of

_ADDERS = ("add", "append", "emplace_back", "push", "push_back")
_TELLING = ("anchors", "masks", "classes")


@dataclass(eq=False)
class Owner:
    """The name that values are given to in one statement."""

    name: str = ""
    line: int = 0
    outer: str = ""  # the nearest name around it that is for anchors, masks or classes
    is_assigned: bool = False
    takes_items: bool = False  # it gets one number at a time, as in anchors[0] = 10
    index: int | None = None  # the 0 in that
    value_at: int = -1  # the token after its sign of assignment
    is_attribute: bool = False  # of an object, as in model.classes

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.name)

    @property
    def telling_name(self) -> str:
        """Its own name, unless that says nothing."""
        return self.outer if self.meaning == "neutral" else self.name


@dataclass(eq=False)
class FlatList:
    """Values with nothing but separators between them."""

    owner: Owner
    items: list[Token]
    is_bracketed: bool
    is_definition: bool = False  # of a name, whose whole value it is. So it is no argument, attribute or operand


@dataclass
class _Level:
    """The state inside one pair of brackets."""

    inherited: Owner
    owner: Owner
    names: list[Token] = field(default_factory=list)  # of the present statement
    is_fresh: bool = True  # the next name starts another statement
    in_call: bool = False  # in round brackets, at any depth
    hint: str = ""  # an earlier argument that tells, as in add_argument("--anchors", default=...)

    @property
    def has_owner(self) -> bool:
        return self.owner is not self.inherited

    def end_item(self, is_argument: bool) -> None:
        """Take a comma or semicolon. An assignment goes on past it, as in `anchors = 10, 13`."""
        if self.has_owner and not self.owner.is_assigned:
            if is_argument and self.owner.meaning in _TELLING:
                self.hint = self.owner.name
            self.owner = self.inherited
        self.is_fresh = True


class Scan:
    """The lists of a text.

    Attributes:
        numbers: Its lists of numbers, in order. A list that is part of a calculation is left out.
        strings: Its lists of strings.
        is_plain: Whether it holds nothing but numbers, and perhaps the word `anchors`.
    """

    def __init__(self, text: str) -> None:
        self.numbers: list[FlatList] = []
        self.strings: list[FlatList] = []
        self._text = text
        self._tokens = list(tokens_of(text))
        self._levels = [_Level(Owner(), Owner())]
        self._keys: list[tuple[int, str]] = []  # the yaml keys above this line, with their indentation
        position = 0
        while position < len(self._tokens):
            position = self._read(position)
        names = {token.text.lower() for token in self._tokens if token.kind == "NAME"}
        self.is_plain = names <= {"anchors"} and bool(self.numbers)

    def _kind(self, position: int) -> str:
        return self._tokens[position].kind if 0 <= position < len(self._tokens) else "NEWLINE"

    def _read(self, position: int) -> int:
        """Take the token at a position, and return the next position."""
        token = self._tokens[position]
        level = self._levels[-1]
        if token.kind == "NUMBER":
            return self._read_numbers(position)
        if token.kind == "STRING":
            self._note_string(position)
        elif token.kind == "NAME":
            self._read_name(position, level)
        elif token.kind == "ASSIGN" and not level.is_fresh:
            self._read_assignment(position, level)
        elif token.kind == "OPEN":
            self._name_braces(position, level)
            self._levels.append(_Level(level.owner, level.owner, in_call=level.in_call or token.text == "("))
        elif token.kind == "CLOSE" and len(self._levels) > 1:
            self._levels.pop()
        elif token.kind in ("COMMA", "SEMICOLON"):
            level.end_item(is_argument=token.kind == "COMMA")
        elif token.kind == "NEWLINE" and self._tokens[position - 1].text != "=":
            level.is_fresh = True
        return position + 1

    def _name_braces(self, position: int, level: _Level) -> None:
        """Give numbers in braces the name before them, as in C++'s `std::vector<float> bias {10, 13}`."""
        is_initialiser = self._kind(position - 1) == "NAME" and self._kind(position + 1) in ("NUMBER", "OPEN")
        if self._tokens[position].text == "{" and is_initialiser and not level.owner.name:
            name = self._tokens[position - 1]
            level.owner = Owner(name.text, name.line, level.owner.outer)

    def _is_method(self, position: int) -> bool:
        """Tell whether a name is that of a method which adds no values, as in (...).reshape(3, 2)."""
        follows_brackets = self._kind(position - 2) == "CLOSE" and self._tokens[position - 1].text == "."
        return follows_brackets and self._tokens[position].text.lower() not in _ADDERS

    def _read_name(self, position: int, level: _Level) -> None:
        token = self._tokens[position]
        if level.is_fresh or self._is_method(position):
            level.owner = level.inherited
            level.names = []
            level.is_fresh = False
        level.names.append(token)
        if self._text.startswith("::", token.start + len(token.text)):  # a namespace, such as std
            return
        if level.has_owner and token.text.lower() in _ADDERS:
            level.owner.takes_items = True
            return
        # A type's name, as in `new Anchor(10, 13)`, does not take the values from the variable around it.
        is_type = level.inherited.is_assigned and level.inherited.meaning == meaning_of(token.text)
        if meaning_of(token.text) != "neutral" and not (level.has_owner and level.owner.is_assigned) and not is_type:
            level.owner = Owner(token.text, token.line)

    def _read_assignment(self, position: int, level: _Level) -> None:
        if level.has_owner and level.owner.is_assigned:
            if self._tokens[position].text == "=":  # the second sign of `anchors: list[int] = ...`
                level.owner.value_at = position + 1
            return
        telling = [name for name in level.names if meaning_of(name.text) != "neutral"]
        name = (telling or level.names)[-1]
        outer = level.hint or level.inherited.telling_name or self._key_above(name)
        level.owner = Owner(name.text, name.line, outer if meaning_of(outer) in _TELLING else "", is_assigned=True)
        level.owner.value_at = position + 1
        level.owner.is_attribute = self._text.endswith((".", "->"), 0, name.start)
        if self._tokens[position - 1].text == "]":
            level.owner.takes_items = True
            level.owner.index = _index_in(self._tokens[position - 2])
        if self._tokens[position].text == ":" and len(level.names) == 1 and len(self._levels) == 1:
            self._keys.append((self._column(name), level.owner.telling_name))

    def _column(self, token: Token) -> int:
        return token.start - self._text.rfind("\n", max(token.start - 200, 0), token.start)

    def _key_above(self, name: Token) -> str:
        column = self._column(name)
        while self._keys and self._keys[-1][0] >= column:
            self._keys.pop()
        return self._keys[-1][1] if self._keys else ""

    def _read_numbers(self, first: int) -> int:
        level = self._levels[-1]
        positions = list(self._numbers_from(first))
        items = [self._tokens[position] for position in positions]
        last = positions[-1]
        is_subscript = len(items) == 1 and self._opens_subscript(first - 1)
        if not (self._is_calculated(first, last) or is_subscript or self._kind(last + 1) == "ASSIGN"):
            owner = level.owner if level.owner.name or not level.hint else Owner("", items[0].line, level.hint)
            is_bracketed = self._kind(last + 1) == "CLOSE"
            self.numbers.append(FlatList(owner, items, is_bracketed, self._is_definition(first, last)))
        if not is_subscript:
            level.is_fresh = True
        return last + 1

    def _numbers_from(self, first: int) -> Iterator[int]:
        """Yield the positions of numbers, for as long as only separators stand between them."""
        yield first
        for position in range(first + 1, len(self._tokens)):
            token = self._tokens[position]
            is_key = self._kind(position + 1) == "ASSIGN"
            is_bullet = token.kind == "DASH" and self._kind(position - 1) in ("NEWLINE", "DASH")
            if token.kind == "NUMBER" and not is_key:
                yield position
            elif not (is_bullet or token.kind in ("COMMA", "SEMICOLON", "NEWLINE") or token.text.startswith("\\")):
                return

    def _opens_subscript(self, position: int) -> bool:
        if position < 1 or self._tokens[position].text != "[":
            return False
        return self._kind(position - 1) == "NAME" or self._tokens[position - 1].text == "]"

    def _is_calculated(self, first: int, last: int) -> bool:
        is_minus = self._kind(first - 1) == "DASH" and self._kind(first - 2) not in ("NEWLINE", "DASH")
        return is_minus or self._kind(first - 1) == "OPERATOR" or self._kind(last + 1) in ("OPERATOR", "DASH")

    def _is_definition(self, first: int, last: int) -> bool:
        level = self._levels[-1]
        owner = level.owner
        in_call = level.in_call
        is_opened = self._kind(first - 1) == "STRING" or self._tokens[first - 1].text in ("(", "{")
        if is_opened and self._kind(last + 1) in ("CLOSE", "QUOTE"):
            # The value is wrapped, as in "80", (80) or {80}.
            in_call = self._levels[-2].in_call if self._kind(first - 1) == "OPEN" else in_call
            first, last = first - 1, last + 1
        is_macro = self._kind(first - 2) == "DIRECTIVE"
        is_initialised = self._kind(first - 1) == "NAME" and self._tokens[first].text == "{"
        ends_here = self._kind(last + 1) in ("NEWLINE", "SEMICOLON", "COMMA", "CLOSE", "QUOTE")
        is_value = first == owner.value_at or is_macro or is_initialised
        if not (is_value and ends_here) or in_call or owner.is_attribute or owner.takes_items:
            return False
        return owner.meaning != "classes" or not self._is_fallback(self._tokens[first].start, owner.name)

    def _is_fallback(self, at: int, name: str) -> bool:
        """Tell whether a value is set only on a condition: in its own line, or on the same name in the lines above."""
        *above, line = self._text[max(at - 400, 0) : at].split("\n")[-3:]
        if re.match(r"[\s}]*(if|elif|else)\b", line):
            return True
        return any(re.match(rf"[\s}}]*(else )?(if|elif)\b.*\b{re.escape(name)}\b", each) for each in above)

    def _note_string(self, position: int) -> None:
        """Add a string to the list before it, if that has the same owner."""
        level = self._levels[-1]
        owner = level.inherited
        if len(self._levels) > 1 and owner.is_assigned and owner.meaning in ("names", "classes"):
            if not (self.strings and self.strings[-1].owner is owner):
                self.strings.append(FlatList(owner, [], is_bracketed=True))
            self.strings[-1].items.append(self._tokens[position])


def _index_in(subscript: Token) -> int | None:
    return int(subscript.text) if subscript.kind == "NUMBER" and subscript.text.isdecimal() else None
