"""One function per command. Each imports what only it needs, because a hook pays for every import."""

from __future__ import annotations

from collections.abc import Sequence

from ..config import load_config, to_bytes
from ..errors import CfgToolError, MissingDataError, OptionError
from ..files import write_atomically
from ..model import Notice, format_size
from ..output.records import change_record, show_record, trial_record, unchecked_record, verdict_record
from ..output.shell import as_operand
from ..progress import watched_by
from . import FAILED, FINE, FOUND
from .console import Console
from .parser import build_parser
from .run import Run

_FIT_OPTIONS = ("resize", "metric", "anchor_t", "min_size", "decimals")
_CHECK_OPTIONS = (*_FIT_OPTIONS, "assign", "tolerance")
_SEARCH_OPTIONS = ("method", "seed", "generations", "tol")


def dispatch(argv: Sequence[str] | None) -> int:
    flags = build_parser().parse_args(argv)
    console = Console(flags.json, flags.quiet)
    per_config = {"update": _update, "check": _check, "lint": _lint, "show": _show}
    try:
        with watched_by(console.watcher()):
            run = Run(flags, console)
            return _anchors(run) if flags.command == "anchors" else run.each_config(per_config[flags.command])
    except CfgToolError as error:
        console.fail(None, error)
        return FAILED


def _update(run: Run, path: str) -> int:
    from ..output.reports import update_report
    from ..workflow.updating import update

    flags, console = run.flags, run.console
    options = run.given(*_CHECK_OPTIONS, *_SEARCH_OPTIONS, "force", "num", "classes")
    change = update(load_config(path, flags.size), run.labels(), **options)
    if run.plot:
        from ..output.plots import change_figure

        run.save_plot(change_figure(change))
    written = not flags.diff and change.write(flags.output)
    console.warn(change.warnings)
    if console.as_json:
        console.record(change_record(change, written) | ({"diff": change.diff()} if flags.diff else {}))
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
    if run.plot:
        from ..output.plots import verdict_figure

        run.save_plot(verdict_figure(verdict))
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
    if config.format == "yaml":
        what = "AutoAnchor may have replaced these anchors in a trained checkpoint"
        run.console.warn([Notice("autoanchor", f"{what}; compare with its own, or train with --noautoanchor")])
    if run.console.as_json or run.flags.format == "json":
        run.console.record(show_record(config))
    elif run.flags.format == "c":
        from ..output.c_header import c_header

        run.console.lines(c_header(config))
    else:
        run.console.lines(show_report(config))
    return FINE


def _anchors(run: Run) -> int:
    from ..output.survey_report import anchors_file, survey_report
    from ..workflow.exploring import survey

    flags, console = run.flags, run.console
    if flags.output is not None and len(flags.num) > 1:
        raise OptionError("-o takes one set of anchors; give --num a single count")
    result = survey(run.labels(), flags.num, **run.given(*_FIT_OPTIONS, *_SEARCH_OPTIONS, "size", "stride"))
    if run.plot:
        from ..output.plots import survey_figure

        run.save_plot(survey_figure(result))
    if flags.output is not None:
        write_atomically(flags.output, anchors_file(result).encode())
    console.warn(result.trials[-1].warnings)
    if console.as_json:
        for trial in result.trials:
            console.record(trial_record(result, trial))
    else:
        console.lines(survey_report(result))
    return FINE
