"""`--fix` and `--diff`, for `lint` and `audit`. All configs of one run share one backup."""

import contextlib
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from ..commands.fixing import plan_fixes
from ..core.changes import Changes
from ..core.errors import CfgToolError
from ..core.options import ProblemOptions
from ..core.problems import Problem
from ..core.text import to_bytes
from ..core.types import Record
from ..core.wording import counted, shortened, uses_project_file
from .flags import add_flags
from .job import Job

_FILES_SHOWN = 10


def add_fix_flags(parser: ArgumentParser) -> None:
    """Add what to do about problems. A project file cannot ask for fixes, so that a hook never writes."""
    add = add_flags(parser, "problems", ProblemOptions).add_argument
    add("--fix", action="store_true", help="Apply each fix whose intent is certain, after writing a backup.")
    add("--diff", dest="show_fixes", action="store_true", help="Print those fixes as a diff, and write nothing.")


def fix_all(jobs: Sequence[Job], check: Callable[[Job, Changes], list[Problem]]) -> None:
    """Plan the fixes of every job, and then write them or keep their diff. Each job reports on its own afterwards."""
    if not jobs or not (jobs[0].flags.fix or jobs[0].flags.show_fixes):
        return
    changes = Changes()
    shared = jobs[0].shared
    for job in jobs:
        with contextlib.suppress(CfgToolError):  # the job meets it again, and reports it
            shared.fixed.setdefault(job.key, []).extend(plan_fixes(partial(check, job), changes))
    if jobs[0].flags.show_fixes:
        shared.fixed.clear()
        shared.diff = changes.diff()
    else:
        shared.backup = changes.write(with_backup=True)


def fix_record(job: Job) -> Record:
    """Return the keys that fixing adds to a job's JSON record."""
    record: Record = {
        "fixed": [problem.to_dict() for problem in job.shared.fixed.get(job.key, ())],
        "backup": job.shared.backup,
    }
    return record | ({"diff": job.shared.diff} if job.flags.show_fixes else {})


def show_diff(job: Job) -> None:
    """Print the diff of all jobs, once."""
    if job.shared.diff == "":
        job.console.note("There is nothing to fix.")
    elif job.shared.diff is not None:
        job.console.raw(to_bytes(job.shared.diff))
    job.shared.diff = None


def fixed_lines(job: Job) -> list[str]:
    """Say what was fixed in which file, and how to undo it."""
    fixed = job.shared.fixed.get(job.key, [])
    by_file: dict[str, Counter[str]] = {}
    for problem in fixed:
        if problem.fix:
            path = problem.fix.path if problem.fix.path and problem.fix.action == "edit" else problem.path
            by_file.setdefault(path, Counter())[problem.fix.summary] += 1
    lines = []
    for path, done in list(by_file.items())[:_FILES_SHOWN]:
        parts = [summary if count == 1 else f"{summary} ({count:,} times)" for summary, count in done.items()]
        lines.append(f"Fixed {path}: {shortened(parts, 200)}.")
    if len(by_file) > _FILES_SHOWN:
        lines.append(f"Fixed {counted(len(by_file) - _FILES_SHOWN, 'more file')}. --json lists all.")
    if fixed and job.shared.backup:
        lines.append(f"To undo that, unzip {job.shared.backup} here.")
    return lines


def fixable_lines(problems: Sequence[Problem], command: str) -> list[str]:
    """Say how many problems `--fix` would fix."""
    count = sum(problem.fixable for problem in problems)
    fix = f"`yolo-cfgtool {command} --fix`" if uses_project_file() else "--fix"
    return [f"{fix} would fix {counted(count, 'problem')}, and --diff shows how."] if count else []
