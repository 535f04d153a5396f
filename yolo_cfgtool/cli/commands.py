"""One function per command. Each imports what only it needs, because a hook pays for every import."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..config import load_config, to_bytes
from ..errors import CfgToolError, MissingDataError, OptionError
from ..model import Notice, format_size
from ..output.records import show_record, unchecked_record, verdict_record
from ..output.shell import as_operand
from .console import Console

if TYPE_CHECKING:
    from ..labels import Labels

FINE, FOUND, FAILED = 0, 1, 2

_FIT_OPTIONS = ("resize", "metric", "anchor_t", "min_size", "decimals")
_CHECK_OPTIONS = (*_FIT_OPTIONS, "assign", "tolerance")
_SEARCH_OPTIONS = ("method", "seed")


class Run:
    """One invocation: its flags, its console, and its labels, which are read at most once."""

    def __init__(self, flags: Namespace, console: Console) -> None:
        self.flags, self.console = flags, console
        self._labels: Labels | CfgToolError | None = None

    def labels(self) -> Labels:
        from ..labels import load_labels

        if self._labels is None:
            try:
                self._labels = load_labels(self.flags.labels, **self.given("skip_difficult", "skip_bad", "image_size"))
            except CfgToolError as error:
                self._labels = error
        if isinstance(self._labels, CfgToolError):
            raise self._labels
        return self._labels

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self.flags, name)) is not None}

    def each_config(self, job: Callable[[Run, str], int]) -> int:
        """Every config is tried, and the highest status wins."""
        paths, statuses = self.flags.configs, []
        for flag, name in (("-o", "output"), ("--plot", "plot")):
            if len(paths) > 1 and getattr(self.flags, name, None) is not None:
                raise OptionError(f"{flag} takes one config, but {len(paths)} were given; run it once for each")
        for path in paths:
            try:
                statuses.append(job(self, path))
            except CfgToolError as error:
                self.console.fail(path, error)
                statuses.append(FAILED)
        return max(statuses)


def _update(run: Run, path: str) -> int:
    from ..output.reports import update_report
    from ..workflow.updating import update

    flags, console = run.flags, run.console
    options = run.given(*_CHECK_OPTIONS, *_SEARCH_OPTIONS, "force", "num", "classes")
    change = update(load_config(path, flags.size), run.labels(), **options)
    written = not flags.diff and change.write(flags.output)
    console.warn(change.warnings)
    if console.as_json:
        console.record(verdict_record(change, written) | ({"diff": change.diff()} if flags.diff else {}))
    elif flags.diff:
        console.raw(to_bytes(change.diff()))
        if not change.changed:
            console.note(f"{path}: nothing to change")
    else:
        gap = [] if path is flags.configs[0] else [""]
        console.lines([*gap, *update_report(change, (flags.output or path) if written else None)])
    return FINE


def _check(run: Run, path: str) -> int:
    from ..output.reports import check_report
    from ..workflow.checking import check

    flags, console = run.flags, run.console
    config = load_config(path, flags.size)
    try:
        labels = run.labels()
    except MissingDataError as error:
        if not flags.allow_missing_data:
            raise
        notice = Notice("missing-data", f"the anchors were not checked: {error}")
        console.warn([notice])
        if console.as_json:
            console.record(unchecked_record(config, flags.resize, flags.metric, notice))
        return FINE
    verdict = check(config, labels, **run.given(*_CHECK_OPTIONS))
    console.warn(verdict.warnings)
    if console.as_json:
        console.record(verdict_record(verdict))
    else:
        console.lines(check_report(verdict, _flags_as_given(run)))
    return FOUND if verdict.stale else FINE


def _flags_as_given(run: Run) -> list[str]:
    """The flags that `update` needs in order to come to the same decision."""
    words = [word for source in run.flags.labels for word in ("--labels", as_operand(source))]
    for name, value in run.given("size", "image_size", *_CHECK_OPTIONS, "skip_difficult", "skip_bad").items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            words += [flag] * value
        else:
            words += [flag, format_size((value[0], value[1])) if isinstance(value, tuple) else str(value)]
    return words


def _lint(run: Run, path: str) -> int:
    from ..config.linting import find_problems

    problems = find_problems(path, run.flags.ignore)
    if problems is None:
        run.console.note(f"{path}: passed over, as it is no config of a detector with anchors")
        problems = []
    if run.console.as_json:
        run.console.record({"config": path, "problems": [problem._asdict() for problem in problems]})
    else:
        run.console.lines(f"{path}:{line}: {severity} {code}: {message}" for line, severity, code, message in problems)
    return FOUND if any(run.flags.strict or problem.severity == "error" for problem in problems) else FINE


def _show(run: Run, path: str) -> int:
    from ..output.reports import show_report

    config = load_config(path, run.flags.size)
    run.console.warn(config.warnings)
    for head in config.heads:
        if head.fault and head.listed:
            run.console.note(f"warning: {path}:{head.line}: {head.fault}; `yolo-cfgtool lint` gives the fix")
    if run.console.as_json or run.flags.format == "json":
        run.console.record(show_record(config))
    else:
        run.console.lines(show_report(config))
    return FINE


COMMANDS: dict[str, Callable[[Run], int]] = {
    "update": lambda run: run.each_config(_update),
    "check": lambda run: run.each_config(_check),
    "lint": lambda run: run.each_config(_lint),
    "show": lambda run: run.each_config(_show),
}
