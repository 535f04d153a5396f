"""The label formats. Each is a module that follows `LabelFormat`, and is imported only when its suffix is met."""

import importlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, cast

from ...core.errors import LabelError
from ...core.files import read_first_bytes
from ..model import Dataset
from ..paths import suffix_of
from ..text import decode_first_bytes

FIRST_BYTES = 2**16


class FormatSettings(NamedTuple):
    """What a label file cannot tell about itself."""

    skip_difficult: bool = False  # Pascal VOC's difficult objects are marked as such
    pose_columns: int = 0  # of a YOLO row with keypoints, as a data yaml states them


class LabelFormat(Protocol):
    """What the module of a label format provides."""

    TITLE: str
    PER_IMAGE: bool  # each image has a label file of its own

    def detect(self, path: str, first_text: str) -> bool:
        """Tell from the start of a file's text whether it has this format."""

    def read(self, files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
        """Read files, in one part or several. A file that holds no labels at all gets the warning `not-labels`."""


# Each format's module, with its suffixes. The most usual come first, which has three effects:
# - An image that has labels of several formats gets the first.
# - A file that no format detects is read as the first with its suffix, whose reader then says what is wrong.
# - Detection starts at the end, so that a rare format is not taken for a broken usual one.
FORMATS = {
    "yolo": (".txt",),
    "voc": (".xml",),
    "coco": (".json",),
    "labelme": (".json",),
    "cvat": (".xml",),
    "label_studio": (".json",),
    "kitti": (".txt",),
    "named_corners": (".txt",),
    "visdrone": (".txt",),
    "keras_yolo3": (".txt",),
    "corners_csv": (".csv", ".tsv", ".txt"),
    "unread": (".txt", ".json", ".csv", ".zip", ".tar", ".gz", ".tgz", ".7z", ".rar", ".xlsx", ".xls", ".tfrecord"),
}
LABEL_SUFFIXES = {suffix for suffixes in FORMATS.values() for suffix in suffixes}


def format_named(name: str) -> LabelFormat:
    """Import the module of a format."""
    return cast("LabelFormat", importlib.import_module(f"{__name__}.{name}"))


def formats_for(suffix: str) -> list[str]:
    """Return the names of the formats that a file with this suffix can have, the most usual first."""
    return [name for name, suffixes in FORMATS.items() if suffix in suffixes]


def read_first_text(path: str) -> str:
    """Return as much of a file's text as is needed to tell its format."""
    return decode_first_bytes(read_first_bytes(path, FIRST_BYTES, LabelError), path)


def detect_format(path: str, first_text: str) -> str | None:
    """Return the name of a file's format, if its content shows one. An unknown suffix counts as .txt."""
    names = formats_for(suffix_of(path)) or formats_for(".txt")
    return next((name for name in reversed(names) if format_named(name).detect(path, first_text)), None)
