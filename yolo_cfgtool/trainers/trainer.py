"""What this tool needs to know of any trainer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..core.rules import Finding, Rule, Severity
from ..core.types import Floats, MetricName, Pair, Resize, Size


class Outcome(NamedTuple):
    """What a trainer does about a problem. `does` completes a sentence that starts with the trainer's title."""

    does: str
    severity: Severity = "error"


STOPS = Outcome("stops")


class Trainer(ABC):
    """One training program. A family is a subclass, and each fork is a subclass of its family."""

    name: str
    title: str
    family: str
    outcomes: Mapping[Rule, Outcome | None]  # None means that the problem does not affect this trainer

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
    size_flag = ""  # gives the input size, where the config does not
    config_flag = ""  # without it, training takes the anchors of the weights that it starts from
    validates = True  # it reads the validation split and the class names while it trains

    # Which images it loads
    image_formats: tuple[str, ...]
    turned_orientations: tuple[int, ...]  # the EXIF orientations for which it swaps width and height
    smallest_image = 1  # pixels on a side
    loads_cut_jpegs = True

    @abstractmethod
    def label_path(self, image: str) -> str:
        """Return where the trainer looks for the label of an image, given the image's path as it is listed."""

    @abstractmethod
    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        """Return the factor by which each image is scaled to fit the input. `images` holds widths and heights."""

    def smallest_box(self, size: Size) -> Pair:
        """Return the normalised width and height below which the trainer drops a box, at this input size."""
        return 0, 0

    def judge(self, findings: Iterable[Finding]) -> list[Finding]:
        """Keep the problems that affect this trainer, and add to each what the trainer does about it."""
        judged = []
        for finding in findings:
            if finding.rule not in self.outcomes or finding.severity:
                judged.append(finding._replace(severity=finding.severity or finding.rule.severity))
            elif outcome := self.outcomes[finding.rule]:
                if finding.what.endswith("."):
                    what = f"{finding.what} {self.title} {outcome.does}."
                else:
                    what = f"{finding.what}, so {self.title} {outcome.does}"
                judged.append(finding._replace(what=what, severity=outcome.severity))
        return judged
