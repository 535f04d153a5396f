"""The `audit` command: its flags, and what it prints."""

import itertools
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence

from ..anchors.visibility import Visibility
from ..commands.audit import Audit, Auditor
from ..commands.heads import strides_of
from ..commands.shaping import auto_for
from ..commands.small_objects import Alternative
from ..core.errors import OptionError
from ..core.options import AuditOptions, ConfigOptions, FitOptions, LabelOptions, ProblemOptions
from ..core.project_file import ListedModel, read_models_in
from ..core.shell import command_line
from ..core.types import Size
from ..core.wording import counted, format_number, format_size, option
from ..models.model import Config
from ..trainers import TRAINERS
from . import FINE, FOUND
from .fixes import add_fix_flags, fix_all, fix_record, fixable_lines, fixed_lines, show_diff
from .flags import add_configs, add_flags
from .head_phrases import HOW_TO_CHECK, cost_text, listed, unneeded_heads
from .job import Job
from .listed import each_config, fill_flags
from .phrases import as_operand, flag_words, table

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
        job.path or None, job.flags.labels[0], **job.given(ConfigOptions, ProblemOptions, FitOptions, AuditOptions)
    )


def before_jobs(jobs: Sequence[Job]) -> None:
    fix_all(jobs, lambda job, files: _auditor(job).problems(files))


def _with_report(job: Job) -> Audit:
    from ..commands.outputs import require_report
    from .report import write_audit

    require_report(job.flags.report)
    result = _auditor(job).run_for_report(LabelOptions(images=job.flags.images))
    write_audit(result, job.flags.report)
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
        console.report(
            [*audit_report(result, fixable_lines(result.problems, "audit"), bool(job.flags.trainer)), *written]
        )
    return FINE if result.passed and not (job.flags.strict and result.problems) else FOUND


_CLASSES_SHOWN = 20


def audit_report(audit: Audit, fixable: list[str], is_trainer_named: bool) -> list[str]:
    """Sum an audit up, below its problems."""
    verdict = [f"{audit.path or audit.data}: {problem_counts(audit)}. {outcome_of(audit)}", *fixable]
    if not is_trainer_named:
        verdict.append(f"If you use another trainer, pass {option('trainer')}.")
    rows = [
        [name, f"{split.images:,}", f"{split.boxes:,}", f"{split.loaded:,}"] for name, split in audit.splits.items()
    ]
    parts = [
        verdict,
        table([["split", "images", "boxes", "loaded"], *rows]) if rows else [],
        _classes(audit),
        visibility_lines(audit.visibility, audit.size) if audit.visibility and audit.size else [],
        _alternatives(audit),
        unneeded_heads(audit.config, audit.needed_strides) if audit.config else [],
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


def problem_counts(audit: Audit) -> str:
    """Say how many errors and warnings there are."""
    counts = Counter(problem.severity for problem in audit.problems)
    return " and ".join(counted(counts[severity], severity) for severity in ("error", "warning"))


def outcome_of(audit: Audit) -> str:
    """Say what the trainer will do."""
    title = TRAINERS[audit.trainer].title
    if not audit.passed:
        return f"{title} will stop, or lose or misread something."
    if audit.splits and audit.path and not audit.config:
        return f"{title} will load what the labels mean. The model is anchor-free, and its layers were not checked."
    if audit.splits:
        return f"{title} will start and load what the labels mean."
    return "Only the config was audited." if audit.config else "Nothing was audited."


def _classes(audit: Audit) -> list[str]:
    titles = {index: f"{index} {name}" for index, name in enumerate(audit.names or []) if name != str(index)}
    by_class = itertools.zip_longest(*(split.classes for split in audit.splits.values()), fillvalue=0)
    rows = [
        (counts, [titles.get(index, str(index)), *(f"{count:,}" for count in counts)])
        for index, counts in enumerate(by_class)
    ]
    if not any(any(counts) for counts, _ in rows):
        return []
    if len(rows) <= _CLASSES_SHOWN:
        return table([["class", *audit.splits], *(row for _, row in rows)])
    rarest = [row for _, row in sorted(rows, key=lambda row: row[0])[:_CLASSES_SHOWN]]
    return [
        *table([["class", *audit.splits], *rarest]),
        f"These are the rarest of {len(rows):,} classes; --json lists all.",
    ]


def visibility_lines(seen: Visibility, size: Size) -> list[str]:
    """Say which shares of the boxes the network cannot see well."""
    shares = {
        f"are smaller than the finest stride ({format_number(seen.stride or 0, 2)} pixels)": seen.under_stride,
        "match no anchor": seen.unmatched,
        "lose their cell and slot to another box": seen.overwritten,
    }
    lines = [f"  {share:6.1%} {what}" for what, share in shares.items() if share is not None]
    return [f"Of the boxes loaded for training at {format_size(size)}:", *lines] if lines else []


def _alternatives(audit: Audit) -> list[str]:
    if len(audit.alternatives) < 2 or audit.config is None:
        return []
    rows = [["input", "heads", "too small", "cost", "command"]]
    for choice in audit.alternatives:
        command = _command_for(choice, audit, audit.config)
        rows.append(
            [format_size(choice.size), listed(choice.heads), f"{choice.too_small:.1%}", cost_text(choice.cost), command]
        )
    return [*table(rows), f"None of these is sure to raise mAP. {HOW_TO_CHECK}"]


def _command_for(choice: Alternative, audit: Audit, config: Config) -> str:
    heads = None if choice.heads == strides_of(config) else tuple(choice.heads)
    flags = {"labels": [audit.data], "trainer": config.options.trainer, "heads": heads}
    if choice.size == config.size and not heads:
        return "(as it is)"
    if choice.size == config.size:
        words = ["update", *flag_words(flags | {"size": config.options.size})]
    elif choice is audit.alternatives[0] and config.trainer_record.trains_on_squares:  # a yaml holds no size
        words = ["prepare", *flag_words(flags | {"size": auto_for(config)}), "-o", "reshaped"]
    elif choice is audit.alternatives[0]:
        words = ["update", *flag_words(flags | {"size": auto_for(config)})]
    else:  # `update` writes no size that it did not choose
        words = ["prepare", *flag_words(flags | {"size": choice.size}), "-o", "larger"]
    return command_line(["yolo-cfgtool", words[0], as_operand(audit.path), *words[1:]])
