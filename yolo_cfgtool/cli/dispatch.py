"""The commands. Each has a module with `add_flags` and `run`, and only the one that is called is imported."""

import importlib
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextvars import copy_context

from .. import __version__
from ..core.errors import CfgToolError
from ..core.progress import WATCHER
from ..core.wording import SPELL_FLAGS
from . import FAILED
from .console import Console
from .job import Job, jobs_of

PROGRAM = "yolo-cfgtool"
COMMANDS = {
    "audit": "tell whether the trainer will start and load what the labels mean",
    "update": "fit anchors and write them into the config",
    "check": "tell whether the config's anchors still fit the labels; never writes",
    "lint": "tell whether the config is consistent; needs no labels",
    "show": "print the heads and anchors of a config, trained model or deployment setting",
    "compare": "tell whether a trained model, its config and its deployment settings agree",
    "anchors": "fit anchors without a config",
}


def dispatch(argv: Sequence[str] | None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(
        prog=PROGRAM,
        allow_abbrev=False,
        description="Fit YOLO anchors to your labels and write them into a darknet cfg or YOLOv5 yaml.",
        epilog="Exit status: 0 fine; 1 something was found wrong; 2 could not do the job.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        own = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name in words:
            own.add_argument("--json", action="store_true", help="print one JSON object per line instead of the report")
            own.add_argument("--quiet", action="store_true", help="hide progress bars and warnings")
            command = importlib.import_module(f"{__package__}.commands.{name}")
            command.add_flags(own)
            own.set_defaults(run=command.run)
    return copy_context().run(_run, parser.parse_args(words))


def _run(flags: Namespace) -> int:
    """Every config is tried, and the highest status wins."""
    console = Console(flags.json, flags.quiet)
    SPELL_FLAGS.set(True)
    WATCHER.set(console.watcher())
    try:
        jobs = jobs_of(flags, console)
    except CfgToolError as error:
        console.fail(None, error)
        return FAILED
    return max(map(_attempt, jobs))


def _attempt(job: Job) -> int:
    try:
        return int(job.flags.run(job))
    except CfgToolError as error:
        job.console.fail(job.path or None, error)
        return FAILED
