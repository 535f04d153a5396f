"""The `update` command."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence

from ...commands.fitting import Fitter
from ...commands.rewrite import Rewrite
from ...commands.update import fit_before_evolution, update_config
from ...core.errors import ConfigError, OptionError, WriteError
from ...core.options import FitOptions, SearchOptions, UpdateOptions
from ...core.wording import option
from ...models import read_partly
from ...models.kinds import kind_by_name
from ...models.model import ConfigOptions, EditableConfig, require_trainable
from ...models.source import to_bytes
from .. import FINE, FOUND
from ..flags import (
    SIZE_HELP,
    UNITS_HELP,
    Group,
    add_configs,
    add_fitting,
    add_labels,
    add_model,
    add_search,
    add_staleness,
)
from ..job import Job, each_config, names_of
from ..output.compare_report import copy_report
from ..output.fit_report import autoanchor_lines, update_report
from ..project_file import Model

EXAMPLES = (
    "yolov4-tiny.cfg --labels train.txt",
    "yolov5s.yaml --labels data.yaml --diff",
    "yolov4-tiny.cfg --labels train.txt --heads 8,16,32",
    "hailo.json --from best.pt",
)


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    group = Group(parser, "what to write")
    group.add("force", "Refit even if the anchors are not stale.")
    group.add("num", "Change the total number of anchors.")
    group.add("classes", "Set the number of classes, and the filters with it.")
    group.add("heads", "The strides that the heads should have. Heads are added and removed to match.")
    group.add("from", "Copy this file's anchors instead of fitting any.")
    where = group.arguments.add_mutually_exclusive_group()
    where.add_argument("--diff", action="store_true", default=None, help="Print a unified diff, and write nothing.")
    where.add_argument("-o", dest="output", metavar="FILE", help="Write to FILE, and leave the config as it is.")
    add_model(parser, SIZE_HELP).add("units", UNITS_HELP)
    add_labels(parser)
    add_staleness(add_fitting(parser))
    add_search(parser)


def jobs_of(flags: Namespace, models: Sequence[Model]) -> Iterator[tuple[str, Namespace]]:
    if flags.reference is not None:
        for name in ("labels", "plot", "size", *names_of(FitOptions, SearchOptions, UpdateOptions)):
            if getattr(flags, name) is not None and getattr(flags, name) is not False:
                raise OptionError(f"--from copies anchors and fits none; leave out {option(name)}")
        if not flags.configs:
            return _deployments(flags, models)
    return each_config(flags, models)


def _deployments(flags: Namespace, models: Sequence[Model]) -> Iterator[tuple[str, Namespace]]:
    """Return a job for each file that the project file compares with the reference, and that can be written."""
    reference, jobs = os.path.realpath(flags.reference), []
    for model in models:
        paths = [model.config, *model.compare]
        if reference in map(os.path.realpath, paths):
            job_flags = Namespace(**vars(model.applied_to(flags)) | {"size": None})
            jobs += [
                (path, job_flags) for path in paths if os.path.realpath(path) != reference and _is_writable_kind(path)
            ]
    if not jobs:
        raise OptionError(
            "--from needs the files to write. Name them, or list them under `compare` in yolo-cfgtool.toml."
        )
    return iter(jobs)


def _is_writable_kind(path: str) -> bool:
    kind = kind_by_name(path)
    if kind and kind.is_binary:
        return False
    try:
        return isinstance(read_partly(path, ConfigOptions()), EditableConfig)
    except ConfigError:  # its job will report that
        return True


def run(job: Job) -> int:
    return _fit(job) if job.flags.reference is None else _copy(job)


def _fit(job: Job) -> int:
    require_trainable(config := job.config())
    change = update_config(
        Fitter(config, job.labels(), job.options(FitOptions)), job.options(SearchOptions), job.options(UpdateOptions)
    )
    job.plot(change)
    written_to = _write(job, change)
    if job.flags.diff and not job.console.as_json:
        for remark in autoanchor_lines(change):
            job.console.note(f"{job.path}: {remark}")
    return _tell(
        job,
        change,
        written_to,
        lambda: update_report(change, written_to, fit_before_evolution(change)),
    )


def _copy(job: Job) -> int:
    from ...commands.compare import copy_anchors

    reference = job.flags.reference
    if job.flags.output is not None and os.path.realpath(job.flags.output) == os.path.realpath(reference):
        raise WriteError("This is the reference, and would be lost. Write to another file.", reference)
    rewrite = copy_anchors(reference, job.path, job.options(ConfigOptions))
    written_to = _write(job, rewrite)
    return _tell(job, rewrite, written_to, lambda: copy_report(rewrite, reference, written_to))


def _write(job: Job, rewrite: Rewrite) -> str | None:
    return (
        str(job.flags.output or rewrite.config.path) if not job.flags.diff and rewrite.write(job.flags.output) else None
    )


def _tell(job: Job, rewrite: Rewrite, written_to: str | None, report: Callable[[], list[str]]) -> int:
    console = job.console
    console.warn(rewrite.warnings)
    if console.as_json:
        console.record(
            rewrite.to_dict() | {"written": bool(written_to)} | ({"diff": rewrite.diff()} if job.flags.diff else {})
        )
    elif not job.flags.diff:
        console.report(report())
    elif rewrite.changed:
        console.raw(to_bytes(rewrite.diff()))
    else:
        console.note(f"{job.path}: nothing to change")
    if job.flags.diff:
        console.warn(problem.as_notice() for problem in rewrite.problems)
    elif not console.as_json:
        console.problems(rewrite.problems)
    return FOUND if rewrite.problems else FINE
