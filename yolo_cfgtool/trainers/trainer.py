"""What this tool needs to know of any trainer."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from ..core.placement import Placement, Rule, place, stretch
from ..core.problems import Code, Problem, Severity
from ..core.types import MetricName, Pair, Resize, Size


class Outcome(NamedTuple):
    """What a trainer does about a problem. `does` completes a sentence that starts with the trainer's title."""

    does: str
    severity: Severity | None = "error"  # None leaves it as it is


STOPS = Outcome("stops")
_AS_FOUND = Outcome("", None)

# An image may be missing or of no known format, cut off, or of a kind that only its decoder refuses.
Damage = Literal["unreadable", "cut", "undecodable"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Trainer:
    """The record of one training program. Each family adds the facts that only its own code asks for."""

    name: str
    title: str
    outcomes: Mapping[Code, Outcome | None]  # None means that the problem does not affect this trainer

    # How it matches boxes to anchors, and decodes them
    metric: MetricName
    resize: Resize
    training_letterbox: Rule
    inference_letterbox: Rule
    aligns_corners: bool = False  # when it resizes at inference. Else it samples at the pixels' centres, as OpenCV does
    padding_grey: float = 114 / 255
    validation: tuple[float, float] = (0.001, 0.6)  # the lowest score and the IoU of NMS with which it measures mAP
    equal_heads: bool = False  # every head must have the same number of anchors
    drops_unmatched: bool = False  # a box that is unlike every anchor trains nothing
    autoanchor: bool = False
    one_class_is_objectness: bool = False  # the score of a one-class model is its objectness
    exports_rows: bool = False  # its export decodes all heads into one array
    most_heads: int = 128  # that its loss can take

    # How it is started
    command: tuple[str, ...]  # with {script}, {data}, {config}, {weights} and {side} to fill in
    command_without_config: tuple[str, ...] = ()
    usual_model: str = ""  # that it fetches by name, to start from where there is no config
    without_flips: str = "Set flip=0 in [net]."  # how to keep it from mirroring images
    has_anchors: bool = True
    trains_on_squares: bool = False  # whose side it is given as a flag. Else the config holds the size
    config_flag: str = ""  # without it, training takes the anchors of the weights that it starts from
    validates: bool = True  # it reads the validation split and the class names while it trains

    # Which images and boxes it loads
    label_path: Callable[[str], str]  # where it looks for the label of an image, given the path that is listed
    smallest_box: Callable[[Size], Pair] = lambda size: (0, 0)  # normalised, at this input size
    image_formats: tuple[str, ...]
    with_bad_image: Callable[[Damage, str, str], str]  # what it does, given the damage, the format and the split
    turns_photos: bool = True  # by their EXIF orientation
    opens_ansi_paths: bool = True  # on Windows, so it cannot open a name from a UTF-8 list that is not ASCII
    smallest_image: int = 1  # pixels on a side
    most_pixels: float = math.inf  # of an image
    resaves_jpegs: bool = False  # it decodes a JPEG that lacks its end marker with Pillow, and skips it if that fails
    loads_cut_jpegs: bool = True

    def place_for_training(self, images: ArrayLike, size: Size, resize: Resize) -> Placement:
        """Return where images of some sizes lie in the input while this trainer trains, without augmentation."""
        return place(images, size, stretch if resize == "stretch" else self.training_letterbox)

    def place_for_inference(self, images: ArrayLike, size: Size, resize: Resize) -> Placement:
        """Return where images of some sizes lie in the input when this trainer runs a model."""
        return place(images, size, stretch if resize == "stretch" else self.inference_letterbox)

    def reads_split(self, split: str) -> bool:
        """Tell whether training reads a split."""
        return split == "train" or (split == "val" and self.validates)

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
