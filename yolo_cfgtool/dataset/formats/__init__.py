"""The label formats. Each is a module that follows `LabelFormat`, and is imported only when its suffix is met."""

import importlib
from collections.abc import Iterator, Sequence
from typing import Protocol, cast

from ...core.errors import LabelError
from ...core.files import read_opening
from ..model import Dataset
from ..paths import suffix_of
from ..reading import Reading
from ..text import decode_opening

_OPENING_BYTES = 2**16


class LabelFormat(Protocol):
    """What the module of a label format provides."""

    TITLE: str
    PER_IMAGE: bool  # each image has a label file of its own

    def detect(self, path: str, opening: str) -> bool:
        """Tell from the start of a file's text whether it has this format."""

    def read(self, files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
        """Read files, in one part or several. If they were found `in_folder`, some may be no labels at all."""


# By module, with its suffixes. A file has the first format that detects it, and the last of its suffix if none does.
FORMATS = {
    "yolo": (".txt",),
    "voc": (".xml",),
    "coco": (".json",),
}
# Of several formats in one folder, these are preferred in this order, and then the others in the order above.
PREFERRED = ("yolo", "voc")
LABEL_SUFFIXES = tuple(dict.fromkeys(suffix for suffixes in FORMATS.values() for suffix in suffixes))


def format_named(name: str) -> LabelFormat:
    """Import the module of a format."""
    return cast("LabelFormat", importlib.import_module(f"{__name__}.{name}"))


def formats_for(path: str) -> list[str]:
    """Return the names of the formats that a file with this suffix can have."""
    return [name for name, suffixes in FORMATS.items() if suffix_of(path) in suffixes]


def read_start(path: str) -> str:
    """Return as much of a file's text as is needed to tell its format."""
    return decode_opening(read_opening(path, _OPENING_BYTES, LabelError), path)


def detect_format(path: str, opening: str) -> str | None:
    """Return the name of a file's format, if its content shows one."""
    return next((name for name in formats_for(path) if format_named(name).detect(path, opening)), None)
