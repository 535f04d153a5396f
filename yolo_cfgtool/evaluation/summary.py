"""What an evaluation found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..core.options import Numbering
from ..core.problems import Problem
from ..core.types import Record
from ..core.wording import counted
from .mistakes import Mistakes
from .scores import Scores

Verdict = Literal["better", "worse", "unclear"]

FEWEST_IMAGES = 10  # for a verdict. Resamples of fewer are too much alike


class ClassScore(NamedTuple):
    """How well one class is found. A score is None where there are no boxes.

    Attributes:
        name: The class.
        boxes: How many boxes the labels have.
        ap: Its AP over the IoU levels from 0.5 to 0.95.
        ap50: Its AP at IoU 0.5.
        threshold: The lowest score to keep, for the best F1 at IoU 0.5. It is None for a class with under 10 boxes,
            or if no box is ever found.
        precision: The share of the predictions that are right, at that threshold or else at the common one.
        recall: The share of the boxes that they find.
        threshold_range: The thresholds between which F1 is within 2% of its best.
    """

    name: str
    boxes: int
    ap: float | None
    ap50: float | None
    threshold: float | None
    precision: float | None
    recall: float | None
    threshold_range: tuple[float, float] | None


class Difference(NamedTuple):
    """How a model differs from an older one, on the same images.

    Attributes:
        results: The older model's results.
        map: Its mAP50:95.
        map50: Its mAP50.
        difference: The new mAP50:95 minus the old one.
        interval: The 95% interval of that difference, over the choice of images.
        resamples: How many resamples of the images that interval rests on.
        verdict: "better", "worse", or "unclear" if the interval includes 0 or either score has an error.
        classes: The difference in AP by class name.
    """

    results: str
    map: float
    map50: float
    difference: float
    interval: tuple[float, float]
    resamples: int
    verdict: Verdict
    classes: dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. Scores run from 0 to 1.

    Attributes:
        results: The predictions or the model that was scored.
        split: The split that was scored, or "all".
        images: How many images it has.
        covered: How many of those the results name.
        boxes: How many boxes its labels have, without crowds.
        predictions: How many predictions there are on those images.
        map: COCO's mAP, over the IoU levels from 0.5 to 0.95.
        map50: The mAP at IoU 0.5.
        threshold: The one lowest score that gives the best mean F1 over all classes.
        threshold_range: The thresholds between which that F1 is within 2% of its best.
        numbering: How the results count their classes, or None if they were matched by name.
        sizes: The mAP of "small", "medium" and "large" boxes.
        classes: The scores of each class.
        errors: How much `map50` would rise without each kind of error.
        heads: With a config, each head's "stride", the "boxes" of its size, and their "recall" at `threshold`.
        against: The difference from another model, if one was given.
        problems: What keeps the scores from being the model's own, and a drop that is too large.
        warnings: What the user should know about how the labels were read.
    """

    results: str
    split: str
    images: int
    covered: int
    boxes: int
    predictions: int
    map: float
    map50: float
    threshold: float | None
    threshold_range: tuple[float, float] | None
    numbering: Numbering | None
    sizes: dict[str, float | None]
    classes: list[ClassScore]
    errors: dict[str, float]
    heads: list[Record] | None
    against: Difference | None
    problems: list[Problem]
    warnings: tuple[Problem, ...]
    scores: Scores
    mistakes: Mistakes
    how: list[str]  # sentences on how the results were made and tied to the labels

    def __repr__(self) -> str:
        words = f"mAP50:95 {self.map:.3f}, mAP50 {self.map50:.3f} on {counted(self.images, 'image')}"
        if self.against:
            words += f", {self.against.verdict} against {self.against.results}"
        if self.problems:
            words += f", {counted(len(self.problems), 'problem')}"
        return f"<Evaluation: {words}>"

    @property
    def passed(self) -> bool:
        """Whether there is no error, so that the scores are the model's own and have not fallen too far."""
        return not any(problem.severity == "error" for problem in self.problems)

    def to_dict(self) -> Record:
        """Return the record that `evaluate --json` prints."""
        against = None
        if self.against:
            classes = [{"name": name, "difference": value} for name, value in self.against.classes.items()]
            against = self.against._asdict() | {"classes": classes}
        return {
            "results": self.results,
            "split": self.split,
            "images": self.images,
            "covered": self.covered,
            "boxes": self.boxes,
            "predictions": self.predictions,
            "numbering": self.numbering,
            "map": self.map,
            "map50": self.map50,
            "threshold": self.threshold,
            "threshold_range": self.threshold_range,
            "sizes": self.sizes,
            "classes": [entry._asdict() for entry in self.classes],
            "errors": self.errors,
            "heads": self.heads,
            "against": against,
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [warning.to_dict() for warning in self.warnings],
        }
