"""The `anchors` command."""

import argparse
import re
from argparse import ArgumentParser

from ...commands.anchors import survey
from ...commands.outputs import require_anchors_file
from ...core.errors import OptionError
from ...core.files import write_atomically
from ...core.options import FitOptions, SearchOptions
from .. import FINE
from ..flags import (
    Group,
    add_fitting,
    add_labels,
    add_search,
)
from ..job import Job
from ..output.anchors_report import anchors_file, survey_report

EXAMPLES = ("--labels train.txt --num 6", "--labels data.yaml --num 3-12 --size 640 --resize letterbox")


def add_flags(parser: ArgumentParser) -> None:
    group = Group(parser, "the anchors")
    add = group.arguments.add_argument
    add("--num", type=_counts, default="9", metavar="K", help="How many anchors, or a range such as 3-12. Default: 9.")
    group.add("size", "The network's input. Default: 416.")
    group.add("stride", "Print grid cells of this many pixels, as [region] takes them.")
    add("-o", dest="output", metavar="FILE", help="Write the anchors on one line and the mean IoU on the next.")
    add_labels(parser)
    add_fitting(parser)
    add_search(parser)


def _counts(text: str) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})(?:\s*-\s*(\d{1,18}))?\s*", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count. Write it as 9, or as a rising range like 3-12.")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def run(job: Job) -> int:
    flags, console = job.flags, job.console
    if flags.output is not None and len(flags.num) > 1:
        raise OptionError("-o takes one set of anchors; give --num a single count")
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
