from argparse import ArgumentParser

from ...workflow.lint import find_problems
from .. import FINE, FOUND
from ..flags import add_configs
from ..job import Job


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--ignore", action="append", default=[], metavar="CODE", help="leave out; may be repeated")


def run(job: Job) -> int:
    path, problems = job.path, find_problems(job.path, job.flags.ignore)
    if problems is None:
        job.console.note(f"{path}: passed over, as it is no config of a detector with anchors")
        problems = []
    if job.console.as_json:
        job.console.record({"config": path, "problems": [problem._asdict() for problem in problems]})
    else:
        job.console.lines(f"{path}:{line}: {severity} {code}: {message}" for line, severity, code, message in problems)
    return FOUND if any(job.flags.strict or problem.severity == "error" for problem in problems) else FINE
