"""The `lint` command: its flags, and what it prints."""

from argparse import ArgumentParser
from collections.abc import Sequence

from ..commands.lint import Linted, lint_file
from ..core.changes import Changes
from ..core.options import ConfigOptions, ProblemOptions
from . import FINE, FOUND
from .fixes import add_fix_flags, fix_all, fix_record, fixable_lines, fixed_lines, show_diff
from .flags import add_configs, add_flags
from .job import Job

EXAMPLES = ("yolov4-tiny.cfg", "yolov4-tiny.cfg --fix", "yolov5s.yaml --strict --ignore head-mismatch")


def define(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_flags(parser, "the model", "trainer strides")
    add_fix_flags(parser)


def _lint(job: Job, files: Changes) -> Linted:
    return lint_file(job.path, job.options(ConfigOptions), job.options(ProblemOptions).ignore, files)


def before_jobs(jobs: Sequence[Job]) -> None:
    fix_all(jobs, lambda job, files: _lint(job, files).problems)


def run(job: Job) -> int:
    console = job.console
    trainer, problems, is_skipped = _lint(job, Changes())
    if is_skipped:
        console.note(f"{job.path}: Skipped, because it is not a config of a detector with anchors.")
    if console.as_json:
        listed = [problem.to_dict() for problem in problems]
        console.record({"config": job.path, "trainer": trainer, "problems": listed} | fix_record(job))
    elif job.flags.show_fixes:
        show_diff(job)
    else:
        console.prose(fixed_lines(job))
        console.problems(problems)
        for line in fixable_lines(problems, "lint"):  # not on stdout, where every line is a problem
            console.note(f"{job.path}: {line}")
    return FOUND if any(job.flags.strict or problem.severity == "error" for problem in problems) else FINE
