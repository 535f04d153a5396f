"""`--fix` and `--diff`: plans every fix in memory."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..core.changes import Changes
from ..core.problems import Problem

Check = Callable[[Changes], Iterable[Problem]]

_MOST_ROUNDS = 20


def within_reach(problems: Iterable[Problem]) -> list[Problem]:
    """Remove the fixes of files outside the working directory, which unzipping the backup would not restore."""
    here = os.path.join(os.path.realpath(os.curdir), "")
    reachable = dict[str, bool]()
    result = []
    for problem in problems:
        if problem.fix:
            path = problem.fix.path or problem.path
            if path not in reachable:
                real = os.path.realpath(path)
                reachable[path] = real.startswith(here) and real[len(here) :].isprintable()
            if not reachable[path]:
                note = " `--fix` can do that when it is run in a folder that holds the file."
                problem = replace(problem, fix=None, hint=problem.hint + note)
        result.append(problem)
    return result


def plan_fixes(check: Check, files: Changes) -> list[Problem]:
    """Fix what `check` finds, in `files`, until it finds nothing more to fix. Return the problems that were fixed."""
    fixed: dict[Problem, None] = {}
    for _ in range(_MOST_ROUNDS):
        problems = [problem for problem in check(files) if problem.fix]
        if not problems:
            break
        fixed |= dict.fromkeys(files.apply(problems))
    return list(fixed)
