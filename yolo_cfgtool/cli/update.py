"""The `update` command: its flags, and what it prints."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from ..commands.rewrite import Rewrite
from ..commands.update import Change, fit_before_evolution, update
from ..commands.weights import start_path
from ..core.errors import ConfigError, OptionError, WriteError
from ..core.head_order import finest_first
from ..core.model import Fit
from ..core.options import ConfigOptions, FitOptions, LabelOptions, SearchOptions, UpdateOptions, WeightsOptions
from ..core.project_file import PROJECT_FILE, ListedModel
from ..core.shell import command_line
from ..core.text import split_lines, to_bytes
from ..core.wording import counted, format_size, option
from ..models import read_partly
from ..models.kinds import kind_by_name
from ..models.model import require_trainable
from . import FINE, FOUND
from .check import autoanchor_lines, why_kept, why_stale
from .flags import AUTO_HELP, add_configs, add_flags
from .head_phrases import carried_weights, changed_heads, chosen_shape, unneeded_heads
from .job import Job
from .listed import each_config, fill_flags
from .phrases import METRIC_NAMES, anchors_of, as_operand, assumptions, boxes_used, in_words, stride_of, table
from .show import show_report

EXAMPLES = (
    "yolov4-tiny.cfg --labels train.txt",
    "yolov5s.yaml --labels data.yaml --diff",
    "yolov4-tiny.cfg --labels train.txt --heads 8,16,32",
    "yolov4-tiny.cfg --labels train.txt --size auto",
    "hailo.json --from best.pt",
)


def define(parser: ArgumentParser) -> None:
    add_configs(parser)
    where = add_flags(
        parser, "what to write", UpdateOptions, WeightsOptions, "reference"
    ).add_mutually_exclusive_group()
    where.add_argument("--diff", action="store_true", default=None, help="Print a unified diff, and write nothing.")
    where.add_argument("-o", dest="output", metavar="FILE", help="Write to FILE, and leave the config as it is.")
    add_flags(parser, "the model", ConfigOptions, size=AUTO_HELP)
    add_flags(parser, "the labels", "labels", LabelOptions)
    add_flags(parser, "the fit", FitOptions, "plot", but="image_size")
    add_flags(parser, "the search", SearchOptions)


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    if flags.reference is not None:
        groups = FitOptions, SearchOptions, UpdateOptions, WeightsOptions
        for name in ("labels", "plot", "size", *(name for group in groups for name in group.fields())):
            if getattr(flags, name) is not None and getattr(flags, name) is not False:
                raise OptionError(f"--from copies anchors and fits none. Leave out {option(name)}.")
        if not flags.configs:
            return _deployments(flags, models)
    return each_config(flags, models)


def _deployments(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    """Return a job for each file that the project file compares with the reference, and that can be written."""
    reference = os.path.realpath(flags.reference)
    jobs = []
    for model in models:
        paths = list(filter(None, [model.config, *model.compare]))
        if reference in map(os.path.realpath, paths):
            job_flags = Namespace(**vars(fill_flags(flags, model.config, model)) | {"size": None})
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
        return read_partly(path, ConfigOptions()).editor is not None
    except ConfigError:  # its job will report that
        return True


def run(job: Job) -> int:
    return _fit(job) if job.flags.reference is None else _copy(job)


def _fit(job: Job) -> int:
    require_trainable(config := job.config())
    change = update(
        config, job.labels(), size=job.flags.auto, **job.given(FitOptions, SearchOptions, UpdateOptions, WeightsOptions)
    )
    job.plot(change)
    if change.weights and job.flags.output is not None:
        change = replace(change, weights=replace(change.weights, path=start_path(job.flags.output)))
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
    from ..commands.compare import update_from

    reference = job.flags.reference
    if job.flags.output is not None and os.path.realpath(job.flags.output) == os.path.realpath(reference):
        raise WriteError("This is the reference, and would be lost. Write to another file.", reference)
    rewrite = update_from(job.path, reference, **job.given("trainer", "strides", "units"))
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
            rewrite.to_dict()
            | {"written": bool(written_to) and (rewrite.changed or job.flags.output is not None)}
            | ({"diff": rewrite.diff()} if job.flags.diff else {})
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


def update_report(change: Change, written_to: str | None, unevolved: Fit | None) -> list[str]:
    """Say what `update` found, what it did, and what to do next."""

    return [
        f"{change.config.path}: {boxes_used(change.boxes)}",
        assumptions(change.after, change.resize),
        "",
        *_score_table(change, unevolved),
        "",
        *_head_table(change),
        "",
        *why_stale(change),
        *chosen_shape(change.shaping, change.after),
        *_where_size_is_kept(change),
        *changed_heads(change.config, change.after),
        *unneeded_heads(change.after, change.needed_strides),
        *_what_was_done(change, written_to),
    ]


def _where_size_is_kept(change: Change) -> list[str]:
    """Say what to tell the next commands, where the new size is not in the config alone."""
    if change.shaping is None or change.shaping.before.size == change.after.size:
        return []
    size = format_size(change.after.size)
    if change.after.trainer_record.trains_on_squares:
        return [f'A yaml holds no size. Give later commands --size {size}, or set `size = "{size}"` in {PROJECT_FILE}.']
    return [f"Remove `size` from {PROJECT_FILE}, since the cfg now holds it."] if change.config.options.size else []


def _score_table(change: Change, unevolved: Fit | None) -> list[str]:
    """Lay out the scores. Recall is left out where the trainer keeps every box."""
    kept = change.action == "kept"
    columns = 2 + (change.config.trainer_record.drops_unmatched or "recall" in change.reasons)
    fits = {
        "now" if kept else "before": change.current,
        "before evolution": unevolved,
        "after": not kept and change.result,
    }
    rows = [[name, f"{fit.score(change.metric):.4f}", f"{fit.recall:.4f}"] for name, fit in fits.items() if fit]
    return table([row[:columns] for row in (["", METRIC_NAMES[change.metric], "recall"], *rows)])


def _head_table(change: Change) -> list[str]:
    heads = change.heads
    won = change.shares
    rows = [[stride_of(heads[index]), f"{won[index]:.1%}", anchors_of(heads[index])] for index in finest_first(heads)]
    return table([["stride", "boxes", "anchors in pixels"], *rows])


def _what_was_done(change: Change, written_to: str | None) -> list[str]:
    parts = _changed_parts(
        change,
        "the same anchors in the right masks and order" if change.action not in ("kept", "fitted") else "new anchors",
    )
    lines = autoanchor_lines(change)
    if change.action == "kept" and change.keeps_despite_better_fit:
        lines.insert(0, why_kept(change))
    elif change.action == "kept":
        forced = f"{METRIC_NAMES[change.metric]} {change.fitted.score(change.metric):.4f}"
        lines.insert(0, f"The anchors already fit and stay as they are; --force would give {forced}.")
    if written_to is None:
        return [*lines, "Nothing to write."]
    if parts or written_to != change.config.path:
        lines.append(f"Wrote {parts} to {written_to}." if parts else f"Wrote {written_to}.")
    return lines + _how_to_train(change, written_to) if parts or change.weights else lines


def _how_to_train(change: Change, path: str) -> list[str]:
    if flag := change.config.trainer_record.config_flag:
        how = command_line([flag, as_operand(path)])
        return [f"Next, retrain with `{how}`. Give old weights to train.py's --weights, which keeps what still fits."]
    if change.weights is None:
        again = "undo this change and run" if path == change.config.path else "run"
        return [
            "Next, retrain. Old weights no longer suit this cfg.",
            f"To start from them, {again} this again with {option('weights', 'FILE')}.",
        ]
    command = command_line(["darknet", "detector", "train", "DATA", as_operand(path), as_operand(start_path(path))])
    return [*carried_weights(change.weights, start_path(path), change.heads[0].class_count), f"Next, train: {command}"]


def copy_report(rewrite: Rewrite, reference: str, written_to: str | None) -> list[str]:
    """Say what `update --from` wrote."""
    before, after = rewrite.config, rewrite.after
    if not rewrite.changed:
        state = (
            "differs only in what must be changed by hand"
            if rewrite.problems
            else f"has the values of {reference} already"
        )
        return [f"{before.path}: {state}. " + (f"Wrote {written_to}." if written_to else "Nothing to write.")]
    changes = {
        "anchors": [head.anchors for head in before.heads] != [head.anchors for head in after.heads],
        f"class count ({after.class_count})": before.class_count != after.class_count,
        "class names": before.names != after.names,
    }
    parts = in_words([part for part, is_changed in changes.items() if is_changed] or ["values"])
    lines = [*(show_report(after) if after.heads else []), f"Wrote the {parts} of {reference} to {written_to}:"]
    new_lines = split_lines(after.text)
    for change, _, _, start, end in SequenceMatcher(None, split_lines(before.text), new_lines).get_opcodes():
        if change != "equal":
            lines += [f"    {written_to}:{index + 1}: {new_lines[index].strip()[:200]}" for index in range(start, end)]
    return lines


def _has_other_heads(rewrite: Rewrite) -> bool:
    return [head.stride for head in rewrite.config.heads] != [head.stride for head in rewrite.after.heads]


def _changed_parts(rewrite: Rewrite, anchors: str) -> str:
    """Say what a rewrite changed. `anchors` is what to call those."""
    pairs = list(zip(rewrite.config.heads, rewrite.after.heads, strict=False))
    parts = []
    if rewrite.config.size != rewrite.after.size:
        parts.append(f"the size {format_size(rewrite.after.size)}")
    if _has_other_heads(rewrite):
        parts.append("new heads and anchors")
    elif any(old.anchors != new.anchors for old, new in pairs):
        parts.append(anchors)
    if any(old.classes != new.classes for old, new in pairs):
        parts.append(counted(rewrite.after.heads[0].class_count, "class"))
    return in_words(parts) if parts else ""
