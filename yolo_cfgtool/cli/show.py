"""The `show` command: its flags, and what it prints."""

import json
from argparse import ArgumentParser
from collections.abc import Callable, Sequence

from ..core import codes
from ..core.options import ConfigOptions
from ..core.wording import format_size, place
from ..models.model import AnchorPlace, Config
from . import FINE
from .c_header import c_header
from .flags import add_flags
from .head_phrases import cost_text
from .job import Job
from .phrases import anchors_of, size_of, stride_of, table

EXAMPLES = ("best.pt", "yolov4-tiny.cfg --format c")


def define(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="A config, a trained model or a deployment.")
    add_flags(parser, "the model", ConfigOptions, "format")


def run(job: Job) -> int:
    console = job.console
    config = job.config()
    console.warn(config.warnings)
    hint = " `yolo-cfgtool lint` says how to fix it." if config.purpose == "config" else ""
    for head in config.heads:
        if head.fault and head.listed:
            console.note(f"warning: {place(job.path, head.line)}: {head.fault}{hint}")
    if config.is_provisional:
        what = "These are defaults. Training takes the classes from the data, and AutoAnchor may replace the anchors."
        console.warn([codes.AUTOANCHOR.notice(what, "Show the checkpoint itself, or train with --noautoanchor.")])
    console.lines(_FORMATS["json" if console.as_json else job.flags.format or "table"](config))
    return FINE


def place_lines(places: Sequence[AnchorPlace]) -> list[str]:
    """Say where a text file's anchors were found, and how it holds them."""
    return [
        f"The anchors at line {found.line} are read as "
        f"{'grid cells' if found.units == 'cells' else 'pixels'}, {found.order.replace('-', ' head ')}."
        for found in places
    ]


def show_report(config: Config) -> list[str]:
    """Lay out a config's input and heads."""
    rows = [["layer", "kind", "grid", "stride", "classes", "mask", "anchors in pixels"]]
    for head in config.heads:
        grid = format_size(head.grid) if head.grid else "unknown"
        mask = ",".join(map(str, head.mask))
        classes = "unknown" if head.classes is None else str(head.classes)
        rows.append([str(head.layer), head.kind, grid, stride_of(head), classes, mask, anchors_of(head)])
    size = size_of(config) if config.traced_size else "unknown"
    trainer = "" if config.purpose == "setting" else f", for {config.trainer}"
    has_layers = config.heads[0].layer is not None
    if not has_layers:
        rows = [row[1:] for row in rows]
    lines = [f"{config.path}: input {size}{trainer}", *table(rows), *place_lines(config.places)]
    cost = config.cost()
    return lines if cost.predictions is None else [*lines, f"Cost per image: {cost_text(cost)}."]


_FORMATS: dict[str, Callable[[Config], list[str]]] = {
    "table": show_report,
    "json": lambda config: [json.dumps(config.to_dict())],
    "c": c_header,
}
