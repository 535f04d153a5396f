from argparse import ArgumentParser

from ...commands.lint import lint_file
from ...core.rules import FileProblem
from ...models.model import ConfigOptions
from .. import FINE, FOUND
from ..flags import add_configs, add_grading
from ..job import Job
from ..output.phrases import problem_line


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_grading(parser)


def run(job: Job) -> int:
    path, (trainer, problems) = job.path, lint_file(job.path, job.options(ConfigOptions), job.flags.ignore or ())
    if problems is None:
        job.console.note(f"{path}: passed over, as it is no config of a detector with anchors")
        problems = []
    if job.console.as_json:
        job.console.record({"config": path, "trainer": trainer, "problems": [each._asdict() for each in problems]})
    else:
        job.console.lines(problem_line(FileProblem(path, *problem)) for problem in problems)
    return FOUND if any(job.flags.strict or problem.severity == "error" for problem in problems) else FINE
