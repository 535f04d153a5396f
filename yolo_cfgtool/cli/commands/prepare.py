"""The `prepare` command."""

import signal
import threading
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...commands.prepare import PrepareOptions, prepare_folder
from ...core.errors import OptionError
from ...core.options import LabelOptions
from ...core.wording import excerpt
from ...models.model import ConfigOptions
from .. import FINE
from ..flags import (
    SIZE_HELP,
    Group,
    add_labels,
    add_model,
)
from ..job import Job
from ..output.prepare_report import prepare_report

EXAMPLES = (
    "yolov4-tiny.cfg --labels export/annotations.xml -o job",
    "yolov5s.yaml --labels jan.json --labels feb.json --images photos -o job",
    "yolov7.yaml --labels export --rename van=car --drop sign -o job",
)


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("configs", nargs=1, metavar="CONFIG", help="A stock darknet cfg or model yaml.")
    parser.add_argument("-o", dest="output", required=True, metavar="FOLDER", help="A new or empty folder.")
    model = add_model(parser, SIZE_HELP)
    model.add("heads", "The strides that the heads should have. Heads are added and removed to match.")
    model.add("ignore", "Accept a problem with this code, in the config or about the whole set. May be repeated.")
    add_labels(parser)
    group = Group(parser, "splits and classes")
    group.add("val", "The validation split, in place of the source's own.")
    group.add(
        "val-share", f"The share to validate on, where there is no such split. Default: {PrepareOptions.val_share:g}."
    )
    group.add("group-by", "Images whose paths have the same match of this pattern stay in one split.")
    group.add("rename", "Rename a class, or merge it into NEW. May be repeated.")
    group.add("drop", "Leave out a class and its boxes. May be repeated.")


def _renames(pairs: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for pair in pairs:
        old, equals, new = (part.strip() for part in pair.rpartition("="))
        if not (equals and new):
            raise OptionError(f"--rename is {excerpt(pair)}. Write it as OLD=NEW.")
        if renames.setdefault(old, new) != new:
            raise OptionError(f"--rename gives the class {excerpt(old)} two new names. Give it one.")
    return renames


def run(job: Job) -> int:
    flags = job.flags
    drop = [name.strip() for name in flags.drop or ()]
    options = PrepareOptions(
        rename=_renames(flags.rename or ()), drop=drop, **job.given("val", "val_share", "ignore", "heads", "group_by")
    )
    with _interrupted_by_kill():
        prepared = prepare_folder(
            job.path, job.sources(), flags.output, job.options(ConfigOptions), job.options(LabelOptions), options
        )
    job.console.warn(prepared.warnings)
    if job.console.as_json:
        job.console.record(prepared.to_dict())
    else:
        job.console.report(prepare_report(prepared))
    return FINE


@contextmanager
def _interrupted_by_kill() -> Iterator[None]:
    """Treat SIGTERM like Ctrl-C, so that the draft is removed."""
    before = (
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if threading.current_thread() is threading.main_thread()
        else None
    )
    try:
        yield
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)
