"""The `audit` command and its flags."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ..commands.audit import Auditor
from ..core.errors import OptionError
from ..core.options import AuditOptions, ConfigOptions, FitOptions, LabelOptions, ProblemOptions
from ..core.project_file import ListedModel, read_models_in
from . import FINE, FOUND
from .audit_text import audit_report
from .fixes import add_fix_flags, fix_all, fix_record, fixable_lines, fixed_lines, show_diff
from .flags import add_configs, add_flags
from .job import Job
from .listed import each_config, fill_flags

EXAMPLES = (
    "--labels data.yaml",
    "yolov4-tiny.cfg --labels obj.data",
    "yolov4-tiny.cfg --labels obj.data --fix",
    "yolov5s.yaml --labels export/annotations.xml --report report.html",
    "yolov7.yaml --labels data.yaml --decode-images",
)


def define(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_flags(parser, "the model", ConfigOptions, but="units")
    add_flags(
        parser,
        "the data",
        "labels",
        AuditOptions,
        "images",
        labels="The .data file or data yaml that training is given.",
        images="For --report of an export: the folder of its images, if they are not near it.",
    )
    add_fix_flags(parser)
    parser.set_defaults(**dict.fromkeys(FitOptions.fields()))  # so that the project file can set them, as for `check`


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    """Yield the configs to audit. Labels that no project file has a config for are audited alone."""
    if flags.configs or not flags.labels:
        return each_config(flags, models, needs_config=False)
    is_prepared = len(flags.labels) == 1 and os.path.isdir(flags.labels[0]) and read_models_in(flags.labels[0])
    entries = [model for model in models if model.has_labels(flags.labels) or "labels" not in model.settings]
    if is_prepared or entries:
        return each_config(flags, models if is_prepared else entries, needs_config=False)
    return iter([("", fill_flags(flags, "", None))])


def _auditor(job: Job) -> Auditor:
    if len(job.sources()) > 1:
        raise OptionError("A trainer starts from one .data file or data yaml. Give --labels once.")
    return Auditor(
        job.path or None,
        job.flags.labels[0],
        config_options=job.options(ConfigOptions),
        ignored=job.options(ProblemOptions).ignore,
        fit=job.options(FitOptions),
        asked=job.options(AuditOptions),
    )


def before_jobs(jobs: Sequence[Job]) -> None:
    fix_all(jobs, lambda job, files: _auditor(job).problems(files))


def run(job: Job) -> int:
    console = job.console
    result = _auditor(job).run(LabelOptions(images=job.flags.images))
    console.warn(result.warnings)
    if console.as_json:
        console.record(result.to_dict() | fix_record(job))
    elif job.flags.show_fixes:
        show_diff(job)
    else:
        if fixed := fixed_lines(job):
            console.report([*fixed, ""] if result.problems else fixed)
        console.problems(result.problems, fold=True)
        written = [] if job.flags.report is None else ["", f"Wrote {job.flags.report}. Open it in a browser."]
        console.report(
            [*audit_report(result, fixable_lines(result.problems, "audit"), bool(job.flags.trainer)), *written]
        )
    return FINE if result.passed and not (job.flags.strict and result.problems) else FOUND
