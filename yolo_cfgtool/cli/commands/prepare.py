import signal
import threading
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ...commands.prepare import PrepareOptions, prepare_folder
from ...core.errors import OptionError
from ...core.options import LabelOptions
from ...core.wording import excerpt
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
    share = f"share of the images to validate on, where there is no such split (default: {PrepareOptions.val_share:g})"
    add("--val-share", type=float, metavar="X", help=share)
    add("--rename", action="append", metavar="OLD=NEW", help="rename a class, or merge it into NEW; may be repeated")
    add("--drop", action="append", metavar="NAME", help="leave out a class and its boxes; may be repeated")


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
    options = PrepareOptions(rename=_renames(flags.rename or ()), drop=drop, **job.given("val", "val_share", "ignore"))
    with _interrupted_by_kill():
        prepared = prepare_folder(
            job.path, job.sources(), flags.output, job.options(ConfigOptions), job.options(LabelOptions), options
        )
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
