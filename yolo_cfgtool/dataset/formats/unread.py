"""Formats that are not read. They are detected all the same, so that the error can say what to do."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.errors import LabelError
from ..model import Dataset
from ..paths import suffix_of
from . import FormatSettings, read_first_text

TITLE = "unread"
PER_IMAGE = False


class _Unread(NamedTuple):
    suffixes: tuple[str, ...]
    pattern: str  # in the start of the text
    message: str


_UNREAD = (
    _Unread(
        (".json", ".csv"),
        r'shape_attributes|"_via_|"project"\s*:\s*\{\s*"pid"',
        "This is the format of VIA, the VGG Image Annotator, which is not read. "
        "Load it into VIA 2, and export the annotations in COCO format.",
    ),
    _Unread(
        (".json",),
        r'(?s)\A\s*\[\s*\{(?=.*"annotations?"\s*:)(?=.*"coordinates"\s*:\s*\{)',
        "This is the format of Apple's CreateML, which is not read. "
        "Export the labels again as Pascal VOC, COCO or YOLO txt. labelImg and Roboflow can do that.",
    ),
    _Unread(
        (".csv",),
        r"(?i)\bImageID\b.*\bLabelName\b.*\bXMin\b",
        "This is the format of Open Images, which is not read. "
        "Export the classes that you need as COCO, for example with FiftyOne.",
    ),
    _Unread(
        (".txt",),
        r"\A\s*(imagesource:|gsd:|(-?[\d.]+[ \t]+){8}[A-Za-z][\w-]*([ \t]+[0-2])?[ \t]*(\r|\n|\Z))",
        "This is the format of DOTA, which is not read. Convert it with DOTA2COCO.py of the DOTA devkit, or write "
        "each row as `class x1 y1 x2 y2 x3 y3 x4 y4`, with a class id and coordinates divided by the image's size.",
    ),
    _Unread(
        (".txt",),
        r"\A\s*\d+, ?-?\d+(, ?-?[\d.]+){7,8}\s*?[\r\n]+\d+, ?-?\d+(, ?-?\d\d+(\.\d+)?){2}",
        "This is the format of MOT or of VisDrone's videos, with a row per frame and track, which is not read. "
        "Import it into CVAT, and export it as CVAT XML or COCO.",
    ),
    _Unread((".zip",), "", "This is a zip file. Unzip it, and give the folder."),
    _Unread((".tar", ".gz", ".tgz", ".7z", ".rar"), "", "This is an archive. Unpack it, and give the folder."),
    _Unread((".xlsx", ".xls"), "", "This is a spreadsheet. Save it as CSV."),
    _Unread(
        (".tfrecord",), "", "This is a TFRecord file, which is not read. Give the CSV or XML that it was made from."
    ),
)


def detect(path: str, first_text: str) -> bool:
    return refusal(path, first_text) is not None


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    raise LabelError(refusal(files[0], read_first_text(files[0])) or "This format is not read.", files[0])


def refusal(path: str, first_text: str) -> str | None:
    """Return the message for a file of a format that is not read."""
    suffix = suffix_of(path)
    return next(
        (unread.message for unread in _UNREAD if suffix in unread.suffixes and re.search(unread.pattern, first_text)),
        None,
    )
