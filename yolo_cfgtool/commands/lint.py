"""`lint`: what a config alone shows to be wrong."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.options import choice
from ..core.rules import Fault, Lint, Problem
from ..core.types import PathArgument
from ..models.lint import is_detector, read_and_lint
from ..models.model import ConfigOptions
from ..models.source import AnchorFreeError, Source
from ..trainers import TrainerName


class Linted(NamedTuple):
    trainer: str | None  # None if the file is passed over, or cannot be read
    problems: list[Problem] | None  # None if it is passed over


def lint(
    path: PathArgument,
    *,
    ignore: Iterable[str] = (),
    trainer: TrainerName | None = None,
    strides: Sequence[float] | None = None,
) -> list[Problem]:
    """A config's problems, by line. A file that is no config of an anchor-based detector has none."""
    return lint_file(os.fspath(path), ConfigOptions(None, trainer, strides), ignore).problems or []


def lint_file(path: str, options: ConfigOptions, ignore: Iterable[str]) -> Linted:
    ignored, source = ignored_codes(ignore), Source(path, options)
    try:
        if not is_detector(source):
            return Linted(None, None)
        config, findings = read_and_lint(source)
    except AnchorFreeError:
        return Linted(None, None)
    problems = {Problem(each.line or 1, str(each.severity), each.rule.code, each.message) for each in findings}
    return Linted(config.trainer if config else None, sorted(each for each in problems if each.code not in ignored))


def ignored_codes(ignore: Iterable[str]) -> set[str]:
    """`lint` takes `audit`'s codes too, so that one list serves both."""
    codes = [rule.code for rule in (*Lint, *Fault)]
    return {choice("ignore", code, codes) for code in ([ignore] if isinstance(ignore, str) else ignore)}
