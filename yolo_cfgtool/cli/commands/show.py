import json
from argparse import ArgumentParser
from collections.abc import Callable

from ...core.rules import Warn
from ...core.wording import place
from ...models.model import Config, TrainableConfig
from .. import FINE
from ..flags import add_size, add_trainer
from ..job import Job
from ..output.c_header import c_header
from ..output.records import show_record
from ..output.show_report import show_report

_FORMATS: dict[str, Callable[[Config], list[str]]] = {
    "table": show_report,
    "json": lambda config: [json.dumps(show_record(config))],
    "c": c_header,
}


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("configs", nargs=1, metavar="CONFIG", help="a config, trained model or deployment setting")
    add("--format", choices=_FORMATS, default="table", help="c is a header for a post-processor")
    add_size(parser)
    add_trainer(parser)


def run(job: Job) -> int:
    console, config = job.console, job.config()
    console.warn(config.warnings)
    for head in config.heads:
        if head.fault and head.listed:
            console.note(
                f"warning: {place(job.path, head.line)}: {head.fault}"
                + "; `yolo-cfgtool lint` gives the fix" * isinstance(config, TrainableConfig)
            )
    if config.provisional:
        what = "these are defaults: training takes the classes from the data, and AutoAnchor may replace the anchors"
        console.warn([Warn.AUTOANCHOR.notice(what, "show the checkpoint itself, or train with --noautoanchor")])
    console.lines(_FORMATS["json" if console.as_json else job.flags.format](config))
    return FINE
