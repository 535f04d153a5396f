"""Everything that the tool can find wrong, declared once. A test holds the manual to these tables."""

from __future__ import annotations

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


class FileProblem(NamedTuple):
    """Something wrong in any file of a project, with its fix."""

    path: str
    line: int | None
    severity: str
    code: str
    message: str


class Rule(Enum):
    """A member's name gives its code."""

    def __init__(self, meaning: str, severity: Severity = "warning") -> None:
        self.code, self.meaning, self.severity = self.name.lower().replace("_", "-"), meaning, severity

    def notice(self, what: str, fix: str = "") -> Notice:
        return Notice(self.code, Finding(self, what, fix).message)

    def at(self, path: str, line: int | None, what: str, hint: str = "") -> Finding:
        return Finding(self, what, hint, line, path)


class Finding(NamedTuple):
    rule: Rule
    what: str
    fix: str
    line: int | None = None
    path: str = ""  # where that is not the config
    severity: Severity | None = None  # where that is not the rule's
    spoils_training: bool = False  # an error to `audit`, even if a warning to `lint`

    @property
    def message(self) -> str:
        separator = " " if self.what.endswith(".") else "; "
        return f"{self.what}{separator}{self.fix}" if self.fix else self.what

    def softened(self, unless: bool = False) -> Finding:
        return self if unless else self._replace(severity="warning")

    def problem(self, config_path: str) -> FileProblem:
        return FileProblem(
            self.path or config_path, self.line, self.severity or self.rule.severity, self.rule.code, self.message
        )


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
    ACTIVATION = "The fork does not know an activation, or a comment has become part of its name", "error"
    HEAD_ACTIVATION = "The convolution before a head is not linear", "error"
    CHANNELS = "`[net]` has no `channels`", "error"
    CLASS_COUNTERS = "`counters_per_class` has not one number per class", "error"
    UNKNOWN_KEY = "The fork does not read this key here"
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
    UNKNOWN_LAYER = "The trainer has no such layer. Behind it, strides may be unknown and faults are only warnings"


class Warn(Rule):
    """What a command says beside its result."""

    UNTRAINED_BOXES = "The best anchor of some boxes is in no mask, so darknet does not train on them"
    TINY_BOXES = "Some boxes have a side under 3 pixels"
    FEW_BOXES = "There are under 30 boxes per anchor"
    CLASSES = "The labels have class ids past the cfg's classes, or past the data's names"
    NEGATIVE_SIZE = "Boxes with a negative width or height were left out"
    CLIPPED_BOXES = "Some boxes lie mostly outside their image"
    MISSING_IMAGES = "Labels were left out, as their images are needed, and are gone or unreadable"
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
    NAMES = "A file's class names no longer fit its classes; or `prepare` found none, and numbers them"
    IMAGE_SIZE = "`prepare` found images of another shape than their labels state"
    VAL_SPLIT = "The source names a validation split that is not here, so `prepare` chooses one"
    ANCHOR_ORDER = "A checkpoint's loss used its anchors on other heads than its inference does"
    ANCHOR_SCALE = "An ncnn file has `scale_x_y` folded into its strides, which shrinks the boxes"
    FIXED_MASKS = "A plain list has six anchors, which keras-yolo3 deals out in its own way"
    UNLABELLED_IMAGES = "Images that no label mentions were left out"
    SIMILAR_NAMES = "Class names differ only in case or punctuation, or a names file repeats one"
    COPIES_DIFFER = "An image or its copies are labelled more than once, and later boxes replaced earlier ones"
    NOT_LABELS = "Some files in the folder hold no labels"


class Fault(Rule):
    """What `audit` finds in a project. Each trainer's `outcomes` say what it makes of them."""

    DATA_FILE = "The `.data` file or data yaml lacks a key, or cannot be read", "error"
    SPLIT = "A split is not where the trainer looks, or has no images", "error"
    NAMES = "The class names are missing, or are not as many as the classes", "error"
    BACKUP = "Darknet's backup folder does not exist", "error"
    LIST_BOM = "A list starts with a byte order mark", "error"
    LIST_CRLF = "A list has Windows line endings", "error"
    LIST_BLANK = "A list has a blank line", "error"
    BAD_IMAGE = "An image is missing, empty, too small, or in a format that the trainer does not load", "error"
    TRUNCATED_IMAGE = "An image is cut off", "error"
    LABEL_PATH = "A label is not where the trainer looks", "error"
    LABEL_BOM = "A label file starts with a byte order mark", "error"
    BAD_ROW = "A row is malformed, or the trainer reads other numbers than it holds", "error"
    AMBIGUOUS_IMAGE = "A label could belong to two images, or two labels to one image. Only `prepare` minds", "error"
    REAL_CLASS = "A class is written like `0.0`", "error"
    POLYGON = "A label holds polygons", "error"
    MIXED_ROWS = "A label holds both boxes and polygons", "error"
    OUTSIDE = "A coordinate lies outside 0..1", "error"
    BLANK_LINE = "A line of only blanks stands between rows", "error"
    EMPTY_LINE = "An empty line stands between rows", "error"
    EMPTY_BOX = "A box has no width or height, or too little for the trainer", "error"
    CLASS_RANGE = "A class id is past the classes", "error"
    TOO_MANY_BOXES = "An image has more boxes than darknet's `max`", "error"
    NO_BOXES = "The trainer loads no box of a split", "error"
    BATCH = "`batch` is 1, or `subdivisions` does not divide it", "error"
    SCHEDULE = "`max_batches`, `policy`, `steps` and `scales` do not make a schedule", "error"
    MOSAIC = "`mosaic` is set together with `letter_box`", "error"
    MISSING_LABEL = "An image has no label file"
    DUPLICATE_ROW = "A label holds the same row twice"
    EXIF_ROTATION = "An image is stored rotated, and the trainer does not turn it"
    CLASS_COUNT = "The data file states a class count that the trainer does not use"
    LATE_STEPS = "`steps` or `burn_in` lie past `max_batches`"
    EMPTY_CLASS = "A class has no boxes to train on, or none to validate on"
    SPLIT_OVERLAP = "An image is both in train and in another split"
    STALE_ANCHORS = "`check` would call the anchors stale, or AutoAnchor will try to replace them"


class Difference(Rule):
    """What `compare` finds."""

    HEADS = "The files have other numbers of heads, or other strides", "error"
    ANCHORS = "A head has other anchors, or has them in other slots", "error"
    CLASSES = "The class counts differ", "error"
    WEIGHTS = "Darknet weights have not the size that the cfg needs", "error"


class Mistake(Rule):
    """What `explain` finds in a post-processor."""

    ANCHORS = "It uses other anchors; the message gives those that its boxes imply", "error"
    HEAD_ORDER = "It has the right anchors on the wrong heads or slots", "error"
    SCALE_X_Y = "It has another family's formula for the centre", "error"
    SIZE_FORMULA = "It has another family's formula for the size", "error"
    TRANSPOSED = "It swaps row and column", "error"
    CORNERS = "It gives corners, not centre and size", "error"
    OBJECTNESS = "It leaves objectness out of the score", "error"
    LETTERBOX = "It undoes the wrong resize", "error"
    UNEXPLAINED = "It differs otherwise; the message shows the worst pair of boxes", "error"
