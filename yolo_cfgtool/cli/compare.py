"""The `compare` command: its flags, and what it prints."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..commands.compare import compare
from ..core import codes
from ..core.errors import OptionError
from ..core.options import ConfigOptions
from ..core.project_file import ListedModel
from ..core.shell import command_line
from ..dataset.sources.locate import near_miss
from ..models.kinds import WEIGHTS, kind_by_name
from ..models.source import split_selector
from . import FINE, FOUND
from .flags import add_flags
from .job import Job
from .listed import fill_flags
from .phrases import as_operand, flag_words, in_words
from .show import place_lines

if TYPE_CHECKING:
    from ..commands.compare import Comparison

EXAMPLES = ("best.pt yolov5s.yaml hailo.json", "yolov4-tiny.cfg yolov4-tiny_best.weights")


def define(parser: ArgumentParser) -> None:
    help_text = "Configs, trained models, darknet weights or deployments. The first is the reference."
    parser.add_argument("configs", nargs="*", metavar="FILE", help=f"{help_text} Default: those in the project file.")
    add_flags(parser, "the model", ConfigOptions, "allow_missing_data", but="size")


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    """Yield one job for each file that is compared with a reference."""
    if len(flags.configs) > 1:
        reference, *paths = flags.configs
        model = next((entry for entry in models if any(map(entry.is_for, flags.configs))), None)
        yield from _jobs(reference, paths, fill_flags(flags, model.config, model) if model else flags)
        return
    chosen = [entry for entry in models if entry.compare and entry.config and all(map(entry.is_for, flags.configs))]
    if not chosen and (flags.configs or not models):
        hint = "Give a reference and a file, or set `compare` in yolo-cfgtool.toml."
        raise OptionError(f"There is nothing to compare. {hint}")
    for entry in chosen:
        for reference, paths in _groups(entry):
            yield from _jobs(reference, paths, fill_flags(flags, entry.config, entry))


def _jobs(reference: str, paths: Sequence[str], flags: Namespace) -> list[tuple[str, Namespace]]:
    return [(path, Namespace(**vars(flags), reference=reference)) for path in paths]


def _groups(model: ListedModel) -> list[tuple[str, list[str]]]:
    """Group a model's files by their reference.

    That is a trained model if there is one, but weights take the config.
    """
    kinds = {path: kind_by_name(path) for path in model.compare}
    weights = [path for path, kind in kinds.items() if kind is WEIGHTS]
    reference = next((path for path, kind in kinds.items() if kind and kind.trainer and kind.is_binary), model.config)
    return [
        (reference, [path for path in (model.config, *kinds) if path not in (reference, *weights)]),
        (model.config, weights),
    ]


def run(job: Job) -> int:
    absent = [path for path in (job.flags.reference, job.path) if not os.path.exists(split_selector(path)[0])]
    if absent and job.flags.allow_missing_data:
        what = f"{job.path} was not compared, as {absent[0]} does not exist."
        job.console.warn([codes.MISSING_DATA.notice(what, near_miss(absent[0]) or "")])
        return FINE
    comparison = compare(job.flags.reference, job.path, **job.given(ConfigOptions))
    job.console.warn(comparison.warnings)
    if job.console.as_json:
        job.console.record(comparison.to_dict())
    else:
        job.console.problems(comparison.problems)
        job.console.prose(compare_report(comparison, job.given("trainer", "strides", "units")))
    return FINE if comparison.agrees else FOUND


def compare_report(comparison: Comparison, flags: Mapping[str, object]) -> list[str]:
    """Say on what two files agree, or how to make them."""
    lines = place_lines(comparison.places)
    if comparison.agrees:
        agreed = f"{comparison.path}: agrees with {comparison.reference} on {in_words(comparison.checked)}."
        if comparison.lacking:
            agreed += f" Not checked: {in_words(comparison.lacking)}."
        return [agreed, *lines]
    words = ["yolo-cfgtool", "update", as_operand(comparison.path), "--from", as_operand(comparison.reference)]
    return (
        [*lines, "To fix it:", f"    {command_line([*words, *flag_words(flags)])}"] if comparison.is_fixable else lines
    )
