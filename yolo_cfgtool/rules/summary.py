"""What an audit found."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..anchors.visibility import Visibility
from ..core.problems import Problem
from ..core.types import Record, Size
from ..core.wording import counted
from ..dataset.model import Dataset
from ..models.model import Cost, TrainableConfig


class Alternative(NamedTuple):
    """One input size with one set of heads.

    Attributes:
        size: The network's input.
        heads: The strides of the heads.
        too_small: The share of the boxes that are smaller than the finest of them.
        cost: What one image costs.
        tiles: How many tiles a usual image is cut into, or 0.
    """

    size: Size
    heads: list[int]
    too_small: float
    cost: Cost
    tiles: int = 0


class SplitSummary(NamedTuple):
    """The size of one split.

    Attributes:
        images: How many images it has.
        boxes: How many boxes their labels hold.
        loaded: How many of those the trainer loads.
        classes: The loaded boxes of each class.
    """

    images: int
    boxes: int
    loaded: int
    classes: list[int]


@dataclass(frozen=True, eq=False)
class Audit:
    """What `audit` found.

    Attributes:
        trainer: The name of the trainer that the project was read for.
        splits: A summary of each split, by name.
        problems: Everything that is wrong, errors and warnings. After fixes, this is what remains.
        warnings: Why the data was not audited, if it was allowed to be missing.
        fixed: The problems that were fixed.
        backup: The zip file that holds the changed files as they were, if any were changed.
    """

    trainer: str
    splits: dict[str, SplitSummary]
    problems: list[Problem]
    config: TrainableConfig | None  # None if there is none with anchors that can be read
    names: list[str] | None = None
    visibility: Visibility | None = None
    size: Size | None = None  # of the input that `visibility` is for
    path: str = ""  # of the config
    warnings: tuple[Problem, ...] = ()
    fixed: list[Problem] = field(default_factory=list)
    backup: str | None = None
    alternatives: list[Alternative] = field(default_factory=list)  # if another input would help
    needed_strides: list[int] | None = None  # if no box needs the other heads
    data: str = ""  # the .data file or data yaml
    dataset: Dataset | None = None  # only for a report
    is_trainers_view: bool = True  # else the trainer loads no box of that data set

    def __repr__(self) -> str:
        state = "passed" if self.passed else "failed"
        return f"<Audit: {self.data} {state} for {self.trainer}, {counted(len(self.problems), 'problem')}>"

    @property
    def passed(self) -> bool:
        """Whether there is no error, so that the trainer will start and load what the labels mean."""
        return not any(problem.severity == "error" for problem in self.problems)

    def to_dict(self) -> Record:
        """Return the record that `audit --json` prints."""
        return {
            "config": self.path or None,
            "trainer": self.trainer,
            "splits": {name: split._asdict() for name, split in self.splits.items()},
            "visibility": self.visibility and self.visibility._asdict(),
            "problems": [problem.to_dict() for problem in self.problems],
            "fixed": [problem.to_dict() for problem in self.fixed],
            "backup": self.backup,
            "warnings": [warning.to_dict() for warning in self.warnings],
            "alternatives": [choice._asdict() | {"cost": choice.cost._asdict()} for choice in self.alternatives],
            "needed_strides": self.needed_strides,
        }
