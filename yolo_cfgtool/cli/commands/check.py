from argparse import ArgumentParser

from ...commands.check import check_config
from ...commands.fitting import Fitter
from ...core.errors import MissingDataError
from ...core.options import FitOptions, LabelOptions
from ...core.rules import Warn
from ...models.model import ConfigOptions
from .. import FINE, FOUND
from ..flags import add_configs, add_fitting, add_missing_data, add_staleness
from ..job import Job, names_of
from ..output.fit_report import check_report
from ..output.records import unchecked_record, verdict_record


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_fitting(parser)
    add_staleness(parser)
    add_missing_data(parser)


def run(job: Job) -> int:
    flags, console, config = job.flags, job.console, job.config()
    try:
        labels = job.labels()
    except MissingDataError as error:
        if not flags.allow_missing_data:
            raise
        console.warn([notice := Warn.MISSING_DATA.notice(f"the anchors were not checked: {error}")])
        if console.as_json:
            console.record(unchecked_record(config, flags.resize, flags.metric, notice))
        return FINE
    verdict = check_config(Fitter(config, labels, job.options(FitOptions)))
    job.plot("verdict_figure", verdict)
    console.warn(verdict.warnings)
    if console.as_json:
        console.record(verdict_record(verdict))
    else:
        console.lines(check_report(verdict, job.given("labels", *names_of(ConfigOptions, FitOptions, LabelOptions))))
    return FOUND if verdict.stale else FINE
