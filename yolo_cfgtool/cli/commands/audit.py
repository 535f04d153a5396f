"""The `audit` command."""

from argparse import ArgumentParser
from collections.abc import Sequence

from ...commands.audit import Audit, Auditor
from ...core.errors import OptionError
from ...core.files import write_atomically
from ...core.options import FitOptions, LabelOptions, ignored_codes
from ...models.model import ConfigOptions
from .. import FINE, FOUND
from ..fixes import fix_all, fix_record, fixable_lines, fixed_lines, show_diff
from ..flags import (
    SIZE_HELP,
    Group,
    add_configs,
    add_missing_data,
    add_model,
    add_problems,
)
from ..job import Job, names_of
from ..output.audit_report import audit_report

EXAMPLES = (
    "yolov4-tiny.cfg --labels obj.data",
    "yolov4-tiny.cfg --labels obj.data --fix",
    "yolov5s.yaml --labels export/annotations.xml --report report.html",
    "yolov7.yaml --labels data.yaml --decode-images",
)


def add_flags(parser: ArgumentParser) -> None:
    add_configs(parser)
    add_model(parser, SIZE_HELP)
    data = Group(parser, "the data")
    data.add("labels", "The .data file or data yaml that training is given.")
    data.add("decode-images", "Decode every image, to find damage inside it. This is slow.")
    data.add("report", "Write an HTML page that shows the images with their boxes. It works for any label source.")
    data.add("images", "For --report of an export: the folder of its images, if they are not near it.")
    add_missing_data(data)
    add_problems(parser)
    parser.set_defaults(**dict.fromkeys(names_of(FitOptions)))  # so that the project file can set them, as for `check`


def _auditor(job: Job) -> Auditor:
    flags = job.flags
    if len(job.sources()) > 1:
        raise OptionError("A trainer starts from one .data file or data yaml. Give --labels once.")
    ignored, options, fit = ignored_codes(flags.ignore or ()), job.options(ConfigOptions), job.options(FitOptions)
    return Auditor(
        job.path, flags.labels[0], options, ignored, fit, **job.given("start", "decode_images", "allow_missing_data")
    )


def before_jobs(jobs: Sequence[Job]) -> None:
    fix_all(jobs, lambda job, files: _auditor(job).problems(files))


def _with_report(job: Job) -> Audit:
    from ...commands.outputs import require_report
    from ..output.report import report_page

    require_report(job.flags.report)
    result = _auditor(job).run_for_report(LabelOptions(images=job.flags.images))
    write_atomically(job.flags.report, report_page(result))
    return result


def run(job: Job) -> int:
    console = job.console
    result = _auditor(job).run() if job.flags.report is None else _with_report(job)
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
        console.report([*audit_report(result, fixable_lines(result.problems, "audit")), *written])
    return FINE if result.passed and not (job.flags.strict and result.problems) else FOUND
