"""The `anchors` command: its flags, and what it prints."""

import argparse
import re
from argparse import ArgumentParser

from ..commands.anchors import Survey, survey
from ..commands.outputs import require_anchors_file
from ..core.errors import OptionError
from ..core.model import Fit
from ..core.options import FitOptions, LabelOptions, SearchOptions
from ..core.wording import format_pairs, format_size
from ..core.writing import write_atomically
from . import FINE
from .flags import add_flags
from .job import Job
from .phrases import METRIC_NAMES, boxes_used, scores, table

EXAMPLES = ("--labels train.txt --num 6", "--labels data.yaml --num 3-12 --size 640 --resize letterbox")


def define(parser: ArgumentParser) -> None:
    group = add_flags(parser, "the anchors", "size stride", size="The network's input. Default: 416.")
    count = "How many anchors, or a range such as 3-12. Default: 9."
    group.add_argument("--num", type=_counts, default="9", metavar="K", help=count)
    group.add_argument("-o", dest="output", metavar="FILE", help="Write the anchors, and below them the mean IoU.")
    add_flags(parser, "the labels", "labels", LabelOptions)
    add_flags(parser, "the fit", FitOptions, "plot", but="image_size assign tolerance")
    add_flags(parser, "the search", SearchOptions)


def _counts(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count. Write it as 9, or as a rising range like 3-12.")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def run(job: Job) -> int:
    flags = job.flags
    console = job.console
    if flags.output is not None and len(flags.num) > 1:
        raise OptionError("-o takes one set of anchors. Give --num a single count.")
    if flags.output is not None:
        require_anchors_file(flags.output)
    options = job.options(FitOptions), job.options(SearchOptions)
    result = survey(job.labels(), flags.num, flags.size, flags.stride, *options)
    job.plot(result)
    if flags.output is not None:
        write_atomically(flags.output, anchors_file(result).encode())
    console.warn(result.trials[-1].warnings)
    if console.as_json:
        for trial in result.trials:
            console.record(result.record_of(trial))
    else:
        console.prose(survey_report(result))
    return FINE


def survey_report(survey: Survey) -> list[str]:
    """Lay out the anchors and scores that were found for each count."""
    unit = "pixels" if survey.stride is None else f"grid cells of {survey.stride:g} pixels"
    rows = [["K", "IoU", "fitness", "recall", f"anchors in {unit}"]]
    for trial in survey.trials:
        if trial.unevolved:
            rows.append([str(len(trial.fit.anchors)), *scores(trial.unevolved), "(before evolution)"])
        rows.append([str(len(trial.fit.anchors)), *scores(trial.fit), _listed(survey, trial.fit)])
    aim = f" by {METRIC_NAMES[survey.metric]}" if survey.method in ("best", "genetic") else ""
    return [
        f"Assuming input {format_size(survey.size)}, resize {survey.resize}. Use --size and --resize if not.",
        boxes_used(survey.boxes),
        f"method {survey.method}{aim}",
        "",
        *table(rows),
    ]


def anchors_file(survey: Survey) -> str:
    """Return what `-o` writes: a line of anchors, and their mean IoU."""
    fit = survey.trials[0].fit
    return f"{_listed(survey, fit)}\n{fit.iou:.6f}\n"


def _listed(survey: Survey, fit: Fit) -> str:
    return format_pairs(fit.anchors / (survey.stride or 1))
