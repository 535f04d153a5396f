"""The `check` command."""

from argparse import ArgumentParser

from ...commands.check import check_config, unchecked_record
from ...commands.fitting import Fitter
from ...core import codes
from ...core.errors import MissingDataError
from ...core.options import FitOptions, LabelOptions
from ...core.problems import Problem
from ...models.model import ConfigOptions
from .. import FINE, FOUND
from ..flags import (
    SIZE_HELP,
    add_configs,
    add_fitting,
    add_labels,
    add_missing_data,
    add_model,
    add_staleness,
)
from ..job import Job, names_of
from ..output.fit_report import check_report

EXAMPLES = ("yolov4-tiny.cfg --labels obj.data", "yolov5s.yaml --labels data.yaml --size 1280")


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_model(parser, SIZE_HELP)
    add_missing_data(add_labels(parser))
    add_staleness(add_fitting(parser))


def run(job: Job) -> int:
    flags, console, config = job.flags, job.console, job.config()
    try:
        labels = job.labels()
    except MissingDataError as error:
        if not flags.allow_missing_data:
            raise
        console.warn([notice := codes.MISSING_DATA.notice(f"The anchors were not checked. {error}")])
        if console.as_json:
            console.record(unchecked_record(config, flags.resize, flags.metric, [notice]))
        return FINE
    verdict = check_config(Fitter(config, labels, job.options(FitOptions)))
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
        console.prose(check_report(verdict, job.given("labels", *names_of(ConfigOptions, FitOptions, LabelOptions))))
    return FOUND if verdict.stale else FINE
