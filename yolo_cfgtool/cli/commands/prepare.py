import signal
import threading
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...commands.prepare import prepare_folder
from ...core.options import LabelOptions, SplitOptions
from ...models.model import ConfigOptions
from .. import FINE
from ..flags import add_labels, add_size, add_trainer
from ..job import Job
from ..output.prepare_report import prepare_record, prepare_report


def add_flags(parser: ArgumentParser) -> None:
    add: Callable[..., object] = parser.add_argument
    add("configs", nargs=1, metavar="CONFIG", help="a stock darknet cfg or model yaml")
    add("-o", dest="output", required=True, metavar="FOLDER", help="the new folder")
    add_trainer(parser)
    add_size(parser)
    add("--ignore", action="append", metavar="CODE", help="accept a config with this problem; may be repeated")
    add = add_labels(parser)
    add("--val", action="append", metavar="SOURCE", help="the validation split, in place of the source's own")
    share = f"of the images, where there is no validation split (default: {SplitOptions.val_share:g})"
    add("--val-share", type=float, metavar="X", help=share)


def run(job: Job) -> int:
    options = job.options(ConfigOptions), job.options(SplitOptions), job.options(LabelOptions)
    with _interrupted_by_kill():
        prepared = prepare_folder(job.path, job.sources(), job.flags.output, *options, job.flags.ignore or ())
    job.console.warn(prepared.warnings)
    if job.console.as_json:
        job.console.record(prepare_record(prepared))
    else:
        job.console.report(prepare_report(prepared))
    return FINE


@contextmanager
def _interrupted_by_kill() -> Iterator[None]:
    """So that the draft is removed, as on Ctrl-C."""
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
