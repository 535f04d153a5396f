"""`lint`: what a config alone shows to be wrong."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..core.changes import Changes
from ..core.options import ConfigOptions, ProblemOptions
from ..core.problems import Problem
from ..core.types import PathArgument, TrainerName
from ..models import path_and_options
from ..models.model import Config
from ..models.source import AnchorFreeError, Source
from ..rules.config import is_detector, read_and_lint
from .fixing import plan_fixes, within_reach


class Linted(NamedTuple):
    """The result for one file."""

    trainer: str | None  # None if the file is skipped, or cannot be read
    problems: list[Problem]
    is_skipped: bool = False  # it is not a config of a detector with anchors


def lint(
    path: Config | PathArgument,
    *,
    ignore: Iterable[str] = (),
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
    fix: bool = False,
) -> list[Problem]:
    """Find what is wrong with a config. No labels are needed.

    Args:
        path: A darknet cfg or a model yaml, as a path or loaded.
        ignore: The codes of problems to leave out.
        trainer: The program that will read it. By default the config tells.
        strides: The stride of each head in file order, where they cannot be detected.
        fix: First apply each fix whose intent is certain, with a backup in the working directory.

    Returns:
        The problems, by line. A file that is not a config of a detector with anchors has none.

    Raises:
        ConfigError: The file cannot be read.
        WriteError: A fix cannot be written.
    """
    file, options = path_and_options("path", path, ConfigOptions(trainer=trainer, strides=strides))
    ignored = ProblemOptions(ignore=ignore).ignore
    if fix:
        changes = Changes()
        plan_fixes(lambda files: lint_file(file, options, ignored, files).problems, changes)
        changes.write(with_backup=True)
    return lint_file(file, options, ignored, Changes()).problems


def lint_file(path: str, options: ConfigOptions, ignored: Collection[str], files: Changes) -> Linted:
    """Lint a file as it is in `files`."""
    source = Source(path, options, files.changed(path))
    try:
        if not is_detector(source):
            return Linted(None, [], is_skipped=True)
        config, problems = read_and_lint(source)
    except AnchorFreeError:
        return Linted(None, [], is_skipped=True)
    distinct = {
        replace(problem, path=path, line=problem.line or 1) for problem in problems if problem.code not in ignored
    }
    return Linted(
        config.trainer if config else None,
        within_reach(sorted(distinct, key=lambda each: (each.line, each.severity, each.code, each.what))),
    )
