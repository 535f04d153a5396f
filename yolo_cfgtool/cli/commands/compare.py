"""The `compare` command."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ...commands.compare import compare_files
from ...core import codes
from ...core.errors import OptionError
from ...dataset.sources.locate import near_miss
from ...models.kinds import WEIGHTS, kind_by_name
from ...models.model import ConfigOptions
from ...models.source import split_selector
from .. import FINE, FOUND
from ..flags import (
    UNITS_HELP,
    add_missing_data,
    add_model,
)
from ..job import Job
from ..output.compare_report import compare_report
from ..project_file import Model

EXAMPLES = ("best.pt yolov5s.yaml hailo.json", "yolov4-tiny.cfg yolov4-tiny_best.weights")


def add_flags(parser: ArgumentParser) -> None:
    help_text = "Configs, trained models, darknet weights or deployments. The first is the reference."
    parser.add_argument("configs", nargs="*", metavar="FILE", help=f"{help_text} Default: those in the project file.")
    model = add_model(parser)
    model.add("units", UNITS_HELP)
    add_missing_data(model)


def jobs_of(flags: Namespace, models: Sequence[Model]) -> Iterator[tuple[str, Namespace]]:
    """Yield one job for each file that is compared with a reference."""
    if len(flags.configs) > 1:
        model = next((entry for entry in models if any(map(entry.is_for, flags.configs))), None)
        groups = [(flags.configs[0], flags.configs[1:], model.applied_to(flags) if model else flags)]
    else:
        chosen = [entry for entry in models if entry.compare and all(map(entry.is_for, flags.configs))]
        groups = [(*group, entry.applied_to(flags)) for entry in chosen for group in _groups(entry)]
    if not groups and (flags.configs or not models):
        raise OptionError(
            "There is nothing to compare. Give a reference and a file, or set `compare` in yolo-cfgtool.toml."
        )
    for reference, paths, job_flags in groups:
        yield from ((path, Namespace(**vars(job_flags), reference=reference)) for path in paths)


def _groups(model: Model) -> list[tuple[str, list[str]]]:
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
    comparison = compare_files(job.flags.reference, job.path, job.options(ConfigOptions))
    job.console.warn(comparison.warnings)
    if job.console.as_json:
        job.console.record(comparison.to_dict())
    else:
        job.console.problems(comparison.problems)
        job.console.prose(compare_report(comparison, job.given("trainer", "strides", "units")))
    return FINE if comparison.agrees else FOUND
