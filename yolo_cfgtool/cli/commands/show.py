"""The `show` command."""

import json
from argparse import ArgumentParser
from collections.abc import Callable

from ...core import codes
from ...core.wording import place
from ...models.model import Config, TrainableConfig
from .. import FINE
from ..flags import (
    SIZE_HELP,
    UNITS_HELP,
    add_model,
)
from ..job import Job
from ..output.c_header import c_header
from ..output.show_report import show_report

_FORMATS: dict[str, Callable[[Config], list[str]]] = {
    "table": show_report,
    "json": lambda config: [json.dumps(config.to_dict())],
    "c": c_header,
}


EXAMPLES = ("best.pt", "yolov4-tiny.cfg --format c")


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="A config, a trained model or a deployment.")
    model = add_model(parser, SIZE_HELP)
    model.add("units", UNITS_HELP)
    model.add("format", "c is a header for a post-processor. Default: table.")


def run(job: Job) -> int:
    console, config = job.console, job.config()
    console.warn(config.warnings)
    hint = " `yolo-cfgtool lint` says how to fix it." if isinstance(config, TrainableConfig) else ""
    for head in config.heads:
        if head.fault and head.listed:
            console.note(f"warning: {place(job.path, head.line)}: {head.fault}{hint}")
    if config.provisional:
        what = "These are defaults. Training takes the classes from the data, and AutoAnchor may replace the anchors."
        console.warn([codes.AUTOANCHOR.notice(what, "Show the checkpoint itself, or train with --noautoanchor.")])
    console.lines(_FORMATS["json" if console.as_json else job.flags.format or "table"](config))
    return FINE
