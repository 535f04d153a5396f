from argparse import ArgumentParser

from ...core.options import ConfigOptions
from ...output.compare_report import compare_report
from ...output.records import comparison_record
from ...workflow.compare import compare_files
from .. import FINE, FOUND
from ..flags import add_trainer
from ..job import Job


def add_flags(parser: ArgumentParser) -> None:
    kinds = "config, trained model, darknet weights or deployment setting"
    parser.add_argument("reference", metavar="REFERENCE", help=f"the {kinds} that is right")
    parser.add_argument("configs", nargs="+", metavar="FILE", help="the files to hold against it")
    add_trainer(parser)


def run(job: Job) -> int:
    comparison = compare_files(job.flags.reference, job.path, job.options(ConfigOptions))
    job.console.warn(comparison.warnings)
    if job.console.as_json:
        job.console.record(comparison_record(comparison))
    else:
        job.console.lines(compare_report(comparison, job.given("trainer", "strides")))
    return FINE if comparison.agrees else FOUND
