"""What this tool needs to know of any trainer."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..core.problems import Code, Problem, Severity
from ..core.types import Floats, MetricName, Pair, Resize, Size

if TYPE_CHECKING:
    from ..dataset.model import Dataset
    from .project import Project, Scan


class Loader(Protocol):
    """Reads a project exactly as one trainer does. `loading.load_project` drives it."""

    description: str  # what the file that training starts from is called
    suffixes: tuple[str, ...]  # of that file
    reads_folders: bool  # as a split; else only lists

    def read_description(self, project: Project, classes: int | None) -> Project:
        """Fill in a project from the file at its `path`. `classes` is the config's count."""

    def list_images(self, project: Project, path: str, problems: list[Problem]) -> list[str]:
        """Return the images of a list or folder, spelled as the trainer has them."""

    def image_of_line(self, path: str, line: str) -> str:
        """Return the image that a line of the list at `path` stands for, as `list_images` spells it."""

    def line_for(self, project: Project, path: str, image: str) -> str:
        """Return the line that stands for an image in the list at `path`."""

    def scan_label(self, data: bytes) -> Scan:
        """Return the rows that the trainer reads in a label file."""


class Writer(Protocol):
    """Lays a data set out as one trainer needs it."""

    data_file: str  # that training starts from
    starts_inside: bool  # training starts in the new folder; else in the trainer's own
    names: tuple[str, ...]  # of all that it may put at the top of the folder

    def write(self, dataset: Dataset, draft: str, folder: str) -> None:
        """Write a project that works in `draft`, under names that will also work once it is moved to `folder`."""

    def point_at(self, names: list[str], draft: str, folder: str) -> None:
        """Change the paths in the draft's files to those that they will have in `folder`."""


class Outcome(NamedTuple):
    """What a trainer does about a problem. `does` completes a sentence that starts with the trainer's title."""

    does: str
    severity: Severity | None = "error"  # None leaves it as it is


STOPS = Outcome("stops")
_AS_FOUND = Outcome("", None)

# An image may be missing or of no known format, cut off, or of a kind that only its decoder refuses.
Damage = Literal["unreadable", "cut", "undecodable"]


class Trainer(ABC):
    """One training program. A family is a subclass, and each fork is a subclass of its family."""

    name: str
    title: str
    family: str
    outcomes: Mapping[Code, Outcome | None]  # None means that the problem does not affect this trainer

    # How it matches boxes to anchors, and decodes them
    metric: MetricName
    resize: Resize
    floors_letterbox = False  # the shorter side of a letterboxed image becomes whole pixels
    equal_heads = False  # every head must have the same number of anchors
    drops_unmatched = False  # a box that is unlike every anchor trains nothing
    autoanchor = False
    one_class_is_objectness = False  # the score of a one-class model is its objectness

    # How it is started
    command: tuple[str, ...]  # with {script}, {data}, {config} and {side} to fill in
    weights_advice: str  # how to start from pretrained weights
    size_flag = ""  # gives the input size, where the config does not
    config_flag = ""  # without it, training takes the anchors of the weights that it starts from
    validates = True  # it reads the validation split and the class names while it trains

    # Which images it loads
    image_formats: tuple[str, ...]
    turns_photos = True  # by their EXIF orientation
    unsure_turns: tuple[str, ...] = ()  # the formats that only some versions of OpenCV turn, or load at all if turned
    opens_ansi_paths = True  # on Windows, so it cannot open a name from a UTF-8 list that is not ASCII
    exports_rows = False  # its export decodes all heads into one array
    most_heads = 128  # that its loss can take
    cuts_weights = True  # it loads weights in sequence, so those of other layers must be cut off first
    smallest_image = 1  # pixels on a side
    most_pixels = math.inf  # of an image
    resaves_jpegs = False  # it decodes a JPEG that lacks its end marker with Pillow, and skips it if that fails
    loads_cut_jpegs = True

    @abstractmethod
    def loader(self) -> Loader:
        """Return the trainer's way to read a project. It is imported only now, as most commands never need it."""

    @abstractmethod
    def writer(self) -> Writer:
        """Return the way to write a project for the trainer."""

    @abstractmethod
    def label_path(self, image: str) -> str:
        """Return where the trainer looks for the label of an image, given the image's path as it is listed."""

    @abstractmethod
    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        """Return the factor by which each image is scaled to fit the input. `images` holds widths and heights."""

    @abstractmethod
    def with_bad_image(self, damage: Damage, image_format: str, split: str) -> str:
        """Say what the trainer does with a damaged image, to complete a sentence that starts with its title."""

    def reads_split(self, split: str) -> bool:
        """Tell whether training reads a split."""
        return split == "train" or (split == "val" and self.validates)

    def smallest_box(self, size: Size) -> Pair:
        """Return the normalised width and height below which the trainer drops a box, at this input size."""
        return 0, 0

    def judge(self, problems: Iterable[Problem], *, in_training: bool = False, split: str = "train") -> list[Problem]:
        """Keep the problems that affect this trainer, say what it does about each, and settle how severe that is.

        Args:
            problems: As they were found.
            in_training: The config is going to be trained, and not only read.
            split: The split that the problems are in.
        """
        judged = []
        for problem in problems:
            outcome = self.outcomes.get(problem.kind, _AS_FOUND)
            if outcome is None:
                continue
            what = f"{problem.what} {self.title} {outcome.does}." if outcome.does else problem.what
            severity = outcome.severity or problem.severity
            if in_training and problem.kind.level == "training":
                severity = "error"
            if not self.reads_split(split):
                what += " Training does not read this split, though."
                severity = "warning"
            judged.append(Problem(problem.path, problem.line, severity, problem.kind, what, problem.hint, problem.fix))
        return judged
