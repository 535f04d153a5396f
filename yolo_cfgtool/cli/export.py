"""The `export` command: its flags, and what it prints."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from ..commands.export import Export, export
from ..core.options import ExportOptions
from ..core.project_file import ListedModel
from ..core.shell import command_line
from ..core.wording import counted, format_size
from ..trainers import TRAINERS
from . import FINE
from .flags import add_flags, add_model_flags
from .job import Job
from .phrases import as_operand

EXAMPLES = (
    "job/backup/yolov4-tiny_best.weights -o my.onnx",
    "best.weights --config my.cfg --names obj.names -o my.onnx",
    "best.weights --config my.cfg --size 640x384 --raw -o device.onnx",
)


def define(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="WEIGHTS", help="Darknet's weights.")
    add_model_flags(parser, "names size trainer")
    group = add_flags(parser, "the export", ExportOptions)
    group.add_argument("-o", "--output", metavar="FILE", help="The ONNX file. Default: named like the weights.")


def jobs_of(flags: Namespace, models: Sequence[ListedModel]) -> Iterator[tuple[str, Namespace]]:
    """The weights lead to their own entry in a project file, so no flag is filled in here."""
    yield flags.configs[0], flags


def run(job: Job) -> int:
    output = job.flags.output or os.path.splitext(job.path)[0] + ".onnx"
    result = export(job.path, output, **job.given(ExportOptions, "config", "names", "size", "trainer"))
    job.console.warn(result.warnings)
    if job.console.as_json:
        job.console.record(result.to_dict())
    else:
        job.console.report(_describe(result, job.flags.raw))
    return FINE


def _describe(result: Export, is_raw: bool) -> list[str]:
    width, height = result.size
    colours = {1: "grey", 3: "RGB"}[result.channels]
    how = {"stretch": "stretched", "letterbox": "letterboxed with grey"}[result.resize]
    lines = [
        f"Wrote {result.path}, which computes {result.config} as {TRAINERS[result.trainer].title} does.",
        f"  images: 1x{result.channels}x{height}x{width}, {colours} from 0 to 1, {how} to {format_size(result.size)}",
    ]
    for name, shape in result.outputs.items():
        holds = f"centre and size in pixels, objectness, and {counted(shape[-1] - 5, 'class')}"
        if is_raw:
            holds = "a raw head, as `decode` takes it"
        lines.append(f"  {name}: {'x'.join(map(str, shape))}, {holds}")
    command = command_line(["yolo-cfgtool", "predict", as_operand(result.path), "PHOTOS", "--draw", "seen"])
    return [*lines, "To see what it finds:", f"    {command}"]
