"""The `check` command: its flags, and what it prints."""

import math
from argparse import ArgumentParser
from collections.abc import Mapping

from ..commands.check import Verdict, check, unchecked_record
from ..commands.staleness import ENOUGH_RECALL, USUAL_TOLERANCE
from ..core import codes
from ..core.errors import MissingDataError
from ..core.head_order import misordered, name_of
from ..core.options import ConfigOptions, FitOptions, LabelOptions
from ..core.problems import Problem
from ..core.shell import command_line
from ..core.wording import counted, place, uses_project_file
from ..models.model import Config
from . import FINE, FOUND
from .flags import add_configs, add_flags
from .job import Job
from .phrases import METRIC_NAMES, as_operand, assumptions, boxes_used, flag_words, size_of

EXAMPLES = ("yolov4-tiny.cfg --labels obj.data", "yolov5s.yaml --labels data.yaml --size 1280")


def define(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_flags(parser, "the model", ConfigOptions, but="units")
    add_flags(parser, "the labels", "labels", LabelOptions, "allow_missing_data")
    add_flags(parser, "the fit", FitOptions, "plot", but="image_size")


def run(job: Job) -> int:
    flags = job.flags
    console = job.console
    config = job.config()
    try:
        labels = job.labels()
    except MissingDataError as error:
        if not flags.allow_missing_data:
            raise
        console.warn([notice := codes.MISSING_DATA.notice(f"The anchors were not checked. {error}")])
        if console.as_json:
            console.record(unchecked_record(config, flags.resize, flags.metric, [notice]))
        return FINE
    verdict = check(config, labels, **job.given(FitOptions))
    job.plot(verdict)
    console.warn(verdict.warnings)
    if console.as_json:
        console.record(verdict.to_dict())
    else:
        if verdict.stale:
            what = f"The anchors are stale ({', '.join(verdict.reasons)}). `yolo-cfgtool update` refits them."
            console.annotate(
                Problem(job.path, config.heads[0].line_of("anchors"), "error", codes.STALE_ANCHORS, what, "")
            )
        console.prose(check_report(verdict, job.given("labels", ConfigOptions, FitOptions, LabelOptions)))
    return FOUND if verdict.stale else FINE


def check_report(verdict: Verdict, flags: Mapping[str, object]) -> list[str]:
    """Say what `check` found. `flags` are those that it was given, for the commands that the report suggests."""
    config = verdict.config
    current = verdict.current
    metric = verdict.metric
    if current and not verdict.stale:
        found = f"{METRIC_NAMES[metric]} {current.score(metric):.4f}, search {verdict.fitted.score(metric):.4f}"
        basis = f"{counted(len(verdict.boxes.sizes), 'box')} at {size_of(config)}"
        basis += f", {verdict.resize}, for {config.trainer}"
        sentences = [f"{config.path}: the anchors fit ({found}; {basis})."]
        if verdict.keeps_despite_better_fit:
            sentences.append(f"They match {current.recall:.1%} of the boxes, and then a refit seldom helps.")
        return [" ".join([*sentences, *autoanchor_lines(verdict)])]
    lines = [f"{config.path}: {boxes_used(verdict.boxes)}", assumptions(config, verdict.resize), *why_stale(verdict)]
    lines += autoanchor_lines(verdict)
    if config.purpose == "config":
        lines += ["To refit them, which needs retraining:", _command("update", config, flags)]
    else:
        lines.append("To refit them, update the config that this was trained from, and retrain.")
    if verdict.gaps is None or "head-order" in verdict.reasons:
        return [*lines, "No --tolerance accepts this config, because more than the fit is wrong."]
    others = {name: value for name, value in flags.items() if name != "tolerance"}
    enough = f"{math.ceil(max(verdict.gaps.values()) * 1000) / 1000:g}"
    if uses_project_file():
        return [*lines, f"To keep them, accept today's fit with `tolerance = {enough}` in yolo-cfgtool.toml."]
    return [*lines, "To keep them, accept today's fit:", _command("check", config, others | {"tolerance": enough})]


def autoanchor_lines(verdict: Verdict) -> list[str]:
    """Say what AutoAnchor will do, if the trainer has it."""
    if (found := verdict.autoanchor) is None:
        return []
    recall = "" if found.recall is None else f" (recall {found.recall:.4f} over all boxes)"
    return [f"AutoAnchor will {'keep' if found.keeps else 'try to replace'} these anchors{recall}."]


def why_kept(verdict: Verdict) -> str:
    """Say why anchors stay although a new fit scores more."""
    assert verdict.current is not None
    now = verdict.current.score(verdict.metric)
    return (
        f"The anchors stay, since they match {verdict.current.recall:.1%} of the boxes. A refit would raise "
        f"{METRIC_NAMES[verdict.metric]} from {now:.4f} to {verdict.fitted.score(verdict.metric):.4f}, but in trials "
        "it mostly lowered the mAP of such a model. `yolo-cfgtool update` refits them with --force."
    )


def _command(name: str, config: Config, flags: Mapping[str, object]) -> str:
    return "    " + command_line(["yolo-cfgtool", name, as_operand(config.path), *flag_words(flags)])


def why_stale(verdict: Verdict) -> list[str]:
    """Give each reason why the anchors are stale, with its figures."""
    current = verdict.current
    best = verdict.best.fit
    heads = verdict.config.heads
    if current is None:
        return [next(f"Stale: {place(verdict.config.path, head.line)}: {head.fault}" for head in heads if head.fault)]
    metric = verdict.metric
    found = []
    if "fit" in verdict.reasons:
        what = f"{METRIC_NAMES[metric]} is {current.score(metric):.4f}, and the search reaches {best.score(metric):.4f}"
        tolerance = verdict.options.tolerance
        found.append(f"{what}, which is more than {USUAL_TOLERANCE if tolerance is None else tolerance:g} better")
    if "recall" in verdict.reasons:
        found.append(f"recall is {current.recall:.4f}, under {ENOUGH_RECALL}, and the search reaches {best.recall:.4f}")
    if pair := misordered(heads, [head.anchors for head in heads]):
        found.append(f"{name_of(pair[0])} has larger anchors than {name_of(pair[1])}")
    return [f"Stale: {reason}." for reason in found]
