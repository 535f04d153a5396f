"""Everything that the tool can find wrong, declared once. A test holds the manual to these tables."""

from enum import Enum
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Notice(NamedTuple):
    """A warning: the job was done, but the user should know this."""

    code: str
    message: str


class Problem(NamedTuple):
    """Something wrong in a config, with its fix."""

    line: int
    severity: str
    code: str
    message: str


class Rule(Enum):
    """A member's name gives its code."""

    def __init__(self, meaning: str, severity: Severity = "warning") -> None:
        self.code, self.meaning, self.severity = self.name.lower().replace("_", "-"), meaning, severity

    def notice(self, what: str, fix: str = "") -> Notice:
        return Notice(self.code, Finding(self, what, fix).message)


class Finding(NamedTuple):
    rule: Rule
    what: str
    fix: str
    line: int | None = None

    @property
    def message(self) -> str:
        return f"{self.what}; {self.fix}" if self.fix else self.what


class Lint(Rule):
    """What a config alone shows."""

    SYNTAX = "The trainer cannot read this line as it is meant", "error"
    FILTERS = "The layer before a head has the wrong number of channels", "error"
    ANCHOR_COUNT = "A head has no anchors, or not as many as `num` says. A yaml has not one row per head", "error"
    ANCHOR_VALUE = "An anchor is zero, negative or not a number", "error"
    MASK_RANGE = "A mask points past the list", "error"
    ROW_LENGTH = "A yaml's rows of anchors are odd or unequal in length", "error"
    BOM = "A cfg starts with a byte order mark", "error"
    HEADER_COMMENT = "A comment follows a section's header, so darknet loses the layer", "error"
    SHAPE = "A route or shortcut joins layers that do not fit", "error"
    UNUSED_ANCHOR = "An anchor is in no mask"
    SHARED_ANCHOR = "An anchor is in several masks"
    HEAD_ORDER = "A finer head has larger anchors than a coarser one"
    HEAD_MISMATCH = "All of a head's anchors are under its stride, or over 7.5 strides, and would suit another head"
    LISTS_DIFFER = "The heads disagree on `anchors`"
    CLASSES_DIFFER = "The heads disagree on `classes`"
    UNITS = "`[yolo]` anchors look like grid cells, or `[region]` anchors like pixels"
    DUPLICATE_KEY = "A key is set twice. Darknet takes the first, and YOLOv5 the last"
    INLINE_COMMENT = "A comment follows a value that sizes a head"
    INPUT_SIZE = "The input does not give whole strides"
    NEW_COORDS = "`new_coords=1` has no logistic before it"
    UNKNOWN_LAYER = "Strides cannot be traced through this layer"


class Warn(Rule):
    """What a command says beside its result."""

    UNTRAINED_BOXES = "The best anchor of some boxes is in no mask, so darknet does not train on them"
    TINY_BOXES = "Some boxes have a side under 3 pixels"
    FEW_BOXES = "There are under 30 boxes per anchor"
    CLASSES = "The labels have more classes than the config"
    SIZE = "`--size` differs from `[net]`, or was rounded up"
    UNTRACED_STRIDES = "The strides are unknown, so anchors are dealt out by area"
    STILL_STALE = "The chosen `--method` fits so much worse than `best` that `check` will fail"
    MISSING_DATA = "`--allow-missing-data` skipped the check"
    AUTOANCHOR = "AutoAnchor will try to replace these anchors in training. From `show`: it may have done so"
    TRAINER_MISREADS = "This tool reads the labels as they are meant, but the trainer will not"
    MISSING_LABELS = "Images without a label file were taken as background"
    BAD_LABELS = "`--skip-bad` skipped something"
    MOVED_PATHS = "Paths from another machine were found here"
    AMBIGUOUS_PATH = "A relative path exists in two places, and the first is used"
    FOLDER_SOURCE = "A file in the folder says what to read"
    MIXED_SPLITS = "The folder spans train and val or test, and all of it is read"
    TWO_FORMATS = "The folder holds labels in two formats, and only one is read"
    NOT_LABELS = "Some files in the folder hold no labels"


class Quirk(Enum):
    """Ways of writing labels that mean what they say, but that some trainer misreads. Each is a noun, and its trait."""

    LIST_BOM = "list", "with a byte order mark"
    LABEL_BOM = "label file", "with a byte order mark"
    REAL_CLASS = "row", "with a class like 0.0"
    POLYGON = "polygon", "in the labels"
    MIXED_ROWS = "file", "with both boxes and polygons"
    OUTSIDE = "row", "with a coordinate outside 0..1"
    BLANK_ROW = "line", "of only blanks between rows"
