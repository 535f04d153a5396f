"""`audit`: will the trainer start, and load what was meant?"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..anchors.visibility import Visibility, visibility
from ..core.errors import ConfigError, LabelError
from ..core.options import FitOptions, path_of, size_or_none
from ..core.rules import Fault, FileProblem, Finding
from ..core.types import PathArgument, SizeArgument
from ..core.wording import excerpt
from ..dataset.copies import find_copies
from ..dataset.labels import Labels, labels_of
from ..dataset.model import SPLITS, TRAIN, Dataset, clipped_sizes
from ..models.kinds import kind_of
from ..models.lint import read_and_lint
from ..models.model import Config, ConfigOptions, TrainableConfig, require_trainable
from ..models.source import Source
from ..trainers import YOLOV5, Trainer, TrainerName
from ..trainers.loading import Loaded, load_project
from ..trainers.project import Limits
from .autoanchor import autoanchor_warnings
from .check import judge
from .fitting import Fitter
from .lint import ignored_codes
from .scaling import placed_sizes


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
        problems: Everything that is wrong, errors and warnings.
    """

    trainer: str
    splits: dict[str, SplitSummary]
    problems: list[FileProblem]
    config: Config | None = field(repr=False)  # None if it cannot be read
    names: list[str] | None = field(repr=False)
    visibility: Visibility | None = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether there is no error, so that the trainer will start and load what the labels mean."""
        return not any(problem.severity == "error" for problem in self.problems)


def audit(
    config: PathArgument,
    labels: PathArgument,
    *,
    size: SizeArgument | None = None,
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    ignore: Iterable[str] = (),
) -> Audit:
    """Read the project at these paths as its trainer will when it is started from the working directory."""
    options = ConfigOptions(size_or_none("size", size), trainer, strides)
    return audit_project(path_of("config", config), path_of("labels", labels), options, FitOptions(), ignore)


def audit_project(
    path: str, data: str, options: ConfigOptions, fit: FitOptions, ignore: Iterable[str], start: str = ""
) -> Audit:
    """Audit a config and its data, for a trainer that starts in the folder `start`."""
    ignored = ignored_codes(ignore)
    config, trainer, findings = audit_config(Source(path, options))
    loaded = load_project(data, trainer, limits_of(config), start)
    project, splits = loaded.project, summarise(loaded)
    findings += [*loaded.problems, *_overlap(loaded.dataset)]
    train = loaded.dataset.select(loaded.dataset.images.splits == TRAIN)
    del loaded
    seen = None
    if len(train.boxes.class_id):
        findings += _empty_classes(splits, project.names, data)
        if config and not config.why_unfittable():
            seen, labels = _visibility(config, train, fit), labels_of(train)
            del train  # the search needs the memory
            findings += _stale_anchors(config, labels, fit)
    problems = dict.fromkeys(_nearby(finding.problem(path)) for finding in findings if finding.rule.code not in ignored)
    return Audit(trainer.name, splits, list(problems), config, project.names, seen)


def audit_config(source: Source) -> tuple[TrainableConfig | None, Trainer, list[Finding]]:
    """Lint a config, and add the problems that matter only in training."""
    config, findings = read_and_lint(source)
    findings = [finding._replace(severity="error") if finding.spoils_training else finding for finding in findings]
    if config is None:
        return None, source.trainer(kind_of(source).trainer or YOLOV5), findings
    config = require_trainable(config)
    findings += config.program.judge(config.training_problems())
    return config, config.program, sorted(findings, key=lambda finding: finding.line or 0)


def limits_of(config: TrainableConfig | None) -> Limits:
    """Return what a config lets through of the labels."""
    if config is None:
        return Limits(None)
    return Limits(config.heads[-1].classes, config.program.smallest_box(config.size), config.most_boxes())


def summarise(loaded: Loaded) -> dict[str, SplitSummary]:
    """Count the images and boxes of each split."""
    splits = {}
    for name, written in loaded.written.items():
        counts = loaded.dataset.class_counts(SPLITS.index(name), loaded.project.classes or 0)
        images = int((loaded.dataset.images.splits == SPLITS.index(name)).sum())
        splits[name] = SplitSummary(images, written, sum(counts), counts)
    return splits


def _overlap(dataset: Dataset) -> Iterator[Finding]:
    """Find images of other splits that have the same bytes as a training image."""
    images = dataset.images
    if images.headers is None:
        return
    fingerprints, in_train = images.headers["fingerprint"], images.splits == TRAIN
    shared = np.intersect1d(fingerprints[in_train], fingerprints[~in_train])
    for group in find_copies(images, np.flatnonzero(np.isin(fingerprints, shared))):
        trained = next((images.paths[row] for row in group if in_train[row]), None)
        for row in group:
            if trained and not in_train[row]:
                copy = "" if trained == images.paths[row] else f", as {trained}"
                what = f"This image of {SPLITS[images.splits[row]]} is in train too{copy}, which flatters the score."
                yield Fault.SPLIT_OVERLAP.at(images.paths[row], None, what, "Keep it in one split.")


def _empty_classes(splits: dict[str, SplitSummary], names: Sequence[str] | None, data: str) -> Iterator[Finding]:
    in_val = splits["val"].classes if "val" in splits and splits["val"].loaded else None
    for index, count in enumerate(splits["train"].classes):
        name = f"Class {index} ({excerpt(names[index])})" if names and index < len(names) else f"Class {index}"
        if not count:
            yield Fault.EMPTY_CLASS.at(data, None, f"{name} has no boxes to train on.", "Add some, or check the ids.")
        elif in_val is not None and not any(in_val[index : index + 1]):
            what = f"{name} has no validation boxes, so its accuracy is not measured."
            yield Fault.EMPTY_CLASS.at(data, None, what, "Move some of its images to the validation split.")


def _stale_anchors(config: Config, labels: Labels, fit: FitOptions) -> Iterator[Finding]:
    try:
        verdict, _ = judge(Fitter(config, labels, fit))
    except (ConfigError, LabelError):  # there is nothing to judge, and other problems say why
        return
    line = config.heads[0].line_of("anchors")
    if verdict.stale:
        what = f"The anchors are stale ({', '.join(verdict.reasons)})."
        yield Fault.STALE_ANCHORS.at("", line, what, "`yolo-cfgtool check` says more, and `update` refits them.")
    for notice in autoanchor_warnings(verdict.autoanchor):
        yield Fault.STALE_ANCHORS.at("", line, notice.message)


def _visibility(config: Config, train: Dataset, fit: FitOptions) -> Visibility:
    boxes, extents = train.boxes, np.array(config.size, float)
    if (fit.resize or config.resize) == "letterbox":
        extents = placed_sizes(train.images.sizes, config.size, config.program)[boxes.image_index]
    sizes, centres = clipped_sizes(boxes.xywh), boxes.xywh[:, :2] - 0.5
    sizes *= extents
    centres *= extents
    centres += np.array(config.size) / 2
    del extents
    return visibility(config, sizes, centres, boxes.image_index, fit.anchor_t)


def _nearby(problem: FileProblem) -> FileProblem:
    """Shorten a path below the working directory, which YOLOv5 made absolute."""
    return problem._replace(path=problem.path.removeprefix(os.path.join(os.getcwd(), "")))
