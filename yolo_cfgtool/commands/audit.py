"""`audit`: will the trainer start, and load what was meant?"""

import filecmp
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..anchors.visibility import Visibility, visibility
from ..core import limits
from ..core.errors import ConfigError, LabelError
from ..core.options import FitOptions, LabelOptions, path_of, size_or_none
from ..core.rules import Fault, FileProblem, Finding
from ..core.types import PathArgument, SizeArgument
from ..core.wording import excerpt
from ..dataset.batch import Batch
from ..dataset.dataset import clipped_sizes, join_batches, stated_sizes
from ..dataset.loaders import LOADERS, read_project
from ..dataset.loaders.project import Place
from ..dataset.loaders.split import Limits, Loaded, load_split
from ..dataset.scaling import placed_sizes
from ..models.kinds import kind_of
from ..models.lint import read_and_lint
from ..models.model import Config, ConfigOptions, TrainableConfig, require_trainable
from ..models.source import Source
from ..trainers import TrainerName
from ..trainers.trainer import Trainer
from ..trainers.yolov5 import YOLOV5
from .autoanchor import autoanchor_warnings
from .check import judge
from .fitting import Fitter
from .lint import ignored_codes


class SplitSummary(NamedTuple):
    images: int
    boxes: int
    loaded: int  # of the boxes, by the trainer
    classes: list[int]  # loaded boxes of each


@dataclass(frozen=True, eq=False)
class Audit:
    trainer: str
    splits: dict[str, SplitSummary]
    problems: list[FileProblem]
    config: Config | None = field(repr=False)  # None if it cannot be read
    names: list[str] | None = field(repr=False)
    visibility: Visibility | None = field(repr=False)

    @property
    def passed(self) -> bool:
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


def audit_project(path: str, data: str, options: ConfigOptions, fit: FitOptions, ignore: Iterable[str]) -> Audit:
    ignored = ignored_codes(ignore)
    config, trainer, findings = audit_config(Source(path, options))
    project = read_project(data, trainer, config.heads[-1].classes if config else None)
    findings += project.findings
    smallest = trainer.smallest_box(config.size) if config else (0, 0)
    most = config.most_boxes() if config else None

    splits, train, seen = {}, Batch(), None
    for name, places in project.splits.items():
        is_train = name == "train"
        loaded = _audit_split(
            name, places, trainer, Limits(project.classes, *((smallest, most) if is_train else ((0, 0), None)))
        )
        own = trainer.judge([*loaded.findings, *_overlap(train.images, loaded.batch.images, name)])
        is_read = is_train or (name == "val" and trainer.validates)
        findings += own if is_read else [_unread(finding, trainer) for finding in own]
        counts = np.bincount(
            loaded.batch.rows[:, 0].astype(int).clip(max=limits.CLASSES), minlength=project.classes or 0
        )
        splits[name] = SplitSummary(len(loaded.batch.images), loaded.boxes, len(loaded.batch.rows), counts.tolist())
        train = loaded.batch if is_train else train
    if len(train.rows):
        findings += _empty_classes(splits["train"].classes, project.names, data)
        if config and not config.why_unfittable():
            findings += _stale_anchors(config, train, data, fit)
            seen = _visibility(config, train, fit)
    problems = dict.fromkeys(_nearby(finding.problem(path)) for finding in findings if finding.rule.code not in ignored)
    return Audit(trainer.name, splits, list(problems), config, project.names, seen)


def audit_config(source: Source) -> tuple[TrainableConfig | None, Trainer, list[Finding]]:
    """Lint, and what spoils only training."""
    kind = kind_of(source)
    config, findings = read_and_lint(source)
    findings = [each._replace(severity="error") if each.spoils_training else each for each in findings]
    if config is None:
        return None, source.trainer(kind.trainer or YOLOV5), findings
    config = require_trainable(config)
    return (
        config,
        config.program,
        sorted([*findings, *config.program.judge(config.training_problems())], key=lambda each: each.line or 0),
    )


def _audit_split(name: str, places: Sequence[Place], trainer: Trainer, bounds: Limits) -> Loaded:
    findings: list[Finding] = []
    images = []
    for path, named_in, line in places:
        found = LOADERS[trainer.family].list_images(path, trainer, findings) if os.path.exists(path) else []
        if not found:
            what = f"{trainer.title} finds no images for {name} at {path}"
            fix = "correct the path, or make it absolute: it counts from where training starts"
            findings.append(Finding(Fault.SPLIT, what, fix, line, named_in))
        images += found
    loaded = load_split(images, trainer, bounds)
    if images and not len(loaded.batch.rows):
        what, (_, named_in, line) = f"{trainer.title} loads no box of {name}", places[0]
        findings.append(
            Finding(Fault.NO_BOXES, what, "mend its labels, or add some", line, named_in).softened(
                unless=name == "train"
            )
        )
    return loaded._replace(findings=[*findings, *loaded.findings])


def _unread(finding: Finding, trainer: Trainer) -> Finding:
    return finding._replace(severity="warning", what=f"{finding.what} (but training does not read this split)")


def _overlap(train: Sequence[str], others: Sequence[str], name: str) -> Iterator[Finding]:
    """The same file, or a copy of it under the same name."""
    by_name = {os.path.basename(image): image for image in others}
    for image in train if others else ():
        other = by_name.get(os.path.basename(image))
        if other and os.path.isfile(image) and os.path.isfile(other) and filecmp.cmp(image, other):
            what = f"the image is both in train and in {name}, which flatters the score"
            yield Finding(Fault.SPLIT_OVERLAP, what, "keep it in one", None, other)


def _empty_classes(counts: Sequence[int], names: Sequence[str] | None, data: str) -> Iterator[Finding]:
    for index in (index for index, count in enumerate(counts) if not count):
        name = f" ({excerpt(names[index])})" if names and index < len(names) else ""
        yield Finding(
            Fault.EMPTY_CLASS, f"class {index}{name} has no boxes to train on", "add some, or check the ids", None, data
        )


def _stale_anchors(config: Config, train: Batch, data: str, fit: FitOptions) -> Iterator[Finding]:
    try:
        verdict, _ = judge(Fitter(config, join_batches([data], [train], LabelOptions()), fit))
    except (ConfigError, LabelError):  # there is nothing to judge, and other findings say why
        return
    line = config.heads[0].line_of("anchors")
    if verdict.stale:
        what = f"the anchors are stale ({', '.join(verdict.reasons)})"
        yield Finding(Fault.STALE_ANCHORS, what, "`yolo-cfgtool check` says more, and `update` refits them", line)
    for notice in autoanchor_warnings(verdict.autoanchor):
        yield Finding(Fault.STALE_ANCHORS, notice.message, "", line)


def _visibility(config: Config, train: Batch, fit: FitOptions) -> Visibility:
    extents = np.array(config.size, float)
    if (fit.resize or config.resize) == "letterbox":
        extents = placed_sizes(stated_sizes(train), config.size, config.program)[train.owners]
    centres = (train.rows[:, 1:3] - 0.5) * extents + np.array(config.size) / 2
    return visibility(config, clipped_sizes(train.rows) * extents, centres, train.owners, fit.anchor_t)


def _nearby(problem: FileProblem) -> FileProblem:
    """YOLOv5 makes paths absolute, which only lengthens those below the working directory."""
    return problem._replace(path=problem.path.removeprefix(os.path.join(os.getcwd(), "")))
