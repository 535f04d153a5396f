from argparse import ArgumentParser

from ...commands.audit import audit_project
from ...core.errors import OptionError
from ...core.options import FitOptions
from ...models.model import ConfigOptions
from .. import FINE, FOUND
from ..flags import add_configs, add_grading, add_size
from ..job import Job
from ..output.audit_report import audit_record, audit_report


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    parser.add_argument("--labels", action="append", metavar="SOURCE", help="the .data file or data yaml to train from")
    add_size(parser)
    add_grading(parser)


def run(job: Job) -> int:
    flags = job.flags
    if len(job.sources()) > 1:
        raise OptionError("a trainer starts from one .data file or data yaml; give --labels once")
    result = audit_project(
        job.path, flags.labels[0], job.options(ConfigOptions), job.options(FitOptions), flags.ignore or (), flags.start
    )
    if job.console.as_json:
        job.console.record(audit_record(result, job.path))
    else:
        job.console.report(audit_report(result, job.path))
    return FINE if result.passed and not (flags.strict and result.problems) else FOUND
