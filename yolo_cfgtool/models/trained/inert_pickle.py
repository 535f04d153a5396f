"""Reads a stranger's pickle into plain data.

`pickle.Unpickler` is not enough, even with `find_class` replaced: a memo index makes it allocate gigabytes, and a
nested tuple as a key makes it hash without end. Here opcodes only move inert values, in one pass with no recursion.
"""

import pickletools
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Any

from ...core import limits

# What reading a damaged pickle, or the zip around it, may raise.
MALFORMED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
)

_VALUES = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8"}
_VALUES |= {"BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8", "BINSTRING", "SHORT_BINSTRING", "INT", "LONG"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_TAKEN = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2, "REDUCE": 2, "NEWOBJ": 2, "NEWOBJ_EX": 3}
_TAKEN |= {"STACK_GLOBAL": 2, "BUILD": 1, "BINPERSID": 1, "POP": 1}
_MARKED = {"TUPLE", "FROZENSET", "APPENDS", "ADDITEMS", "SETITEMS", "POP_MARK"}


@dataclass(eq=False, repr=False)
class Stub:
    """Stands for a class or function, or for what calling it would give."""

    name: str
    args: Any = None
    state: Any = None
    items: dict[str | int, Any] = field(default_factory=dict)


def load(data: bytes, most_steps: int = limits.PICKLE_STEPS) -> Any:
    """Unpickle without importing or calling anything. Sequences and sets become lists.

    Malformed data raises ValueError, LookupError, TypeError or AttributeError.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for step, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        name = opcode.name
        if step > most_steps:
            raise OverflowError
        if name in ("LONG_BINPUT", "BINPUT", "MEMOIZE"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name in _VALUES or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name == "MARK":
            marks.append(len(stack))
        elif name.startswith("EMPTY_"):
            stack.append({} if name == "EMPTY_DICT" else [])
        elif name == "GLOBAL":
            stack.append(Stub(str(argument).rpartition(" ")[2]))
        elif name not in ("PROTO", "FRAME", "STOP"):
            start = marks.pop() if name in _MARKED else len(stack) - _TAKEN[name]
            taken = stack[start:]
            stack[start:] = []
            _apply(name, taken, stack)
    return stack[-1]


def _apply(name: str, taken: list[Any], stack: list[Any]) -> None:
    if name.startswith(("TUPLE", "FROZENSET", "BINPERSID")):
        stack.append(taken)
    elif name.startswith("SETITEM"):
        items = stack[-1].items if isinstance(stack[-1], Stub) else stack[-1]
        pairs = zip(taken[::2], taken[1::2], strict=True)
        items.update(
            (key, value) for key, value in pairs if type(key) is str or (type(key) is int and abs(key) < 2**32)
        )
    elif name.startswith(("APPEND", "ADDITEMS")) and not isinstance(stack[-1], Stub):
        stack[-1].extend(taken)
    elif name == "BUILD":
        stack[-1].state = taken[0]
    elif name == "STACK_GLOBAL":
        stack.append(Stub(taken[1] + ""))
    elif name.startswith(("REDUCE", "NEWOBJ")):
        stack.append(Stub(taken[0].name, taken[1]))
