"""`lint`: what a config alone shows to be wrong."""

import os
import re
from collections.abc import Iterable

from ..config.kinds import kind_of
from ..config.lint import lint_config
from ..config.source import AnchorFreeError, Source, UnparsableError
from ..core.options import ConfigOptions, choice
from ..core.rules import Lint, Problem
from ..core.types import PathArgument


def lint(path: PathArgument, *, ignore: Iterable[str] = ()) -> list[Problem]:
    """A config's problems, by line. A file that is no config of an anchor-based detector has none."""
    return find_problems(os.fspath(path), [ignore] if isinstance(ignore, str) else ignore) or []


def find_problems(path: str, ignore: Iterable[str]) -> list[Problem] | None:
    """None for a file that is passed over."""
    ignored = {choice("ignore", code, [rule.code for rule in Lint]) for code in ignore}
    source = Source(path, ConfigOptions())
    kind = kind_of(source)
    if not kind.is_detector(re.sub("[\0\ufeff\udcfe\udcff]", "", source.text).replace("\r", "\n").split("\n")):
        return None
    try:
        source.findings += lint_config(kind.read(source))
    except AnchorFreeError:
        return None
    except UnparsableError as error:
        source.report(Lint.SYNTAX, error.line, error.message, "")
    problems = {Problem(each.line or 1, each.rule.severity, each.rule.code, each.message) for each in source.findings}
    return sorted(problem for problem in problems if problem.code not in ignored)
