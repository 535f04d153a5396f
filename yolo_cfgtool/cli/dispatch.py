"""The commands. Each has a module with `add_flags` and `run`, and only the one that is called is imported."""

import argparse
import importlib
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextvars import copy_context
from typing import Any

from .. import __version__
from ..core.errors import CfgToolError
from ..core.options import FitOptions, LabelOptions
from ..core.progress import WATCHER
from ..core.wording import SPELL_FLAGS
from ..models.model import ConfigOptions
from . import FAILED, FINE
from .console import Console
from .job import Job, each_config, names_of, refuse_early
from .project import read_models

PROGRAM = "yolo-cfgtool"
COMMANDS = {
    "prepare": "make a folder that is ready to train, from a stock config and any labels",
    "audit": "tell whether the trainer will start and load what the labels mean",
    "update": "fit anchors and write them into the config",
    "check": "tell whether the config's anchors still fit the labels; never writes",
    "lint": "tell whether the config is consistent; needs no labels",
    "show": "print the heads and anchors of a config, trained model or deployment setting",
    "compare": "tell whether a trained model, its config and its deployment settings agree",
    "decode": "turn dumped tensors into boxes, and tell why yours differ",
    "anchors": "fit anchors without a config",
}


def dispatch(argv: Sequence[str] | None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(
        prog=PROGRAM,
        allow_abbrev=False,
        description="Keep an anchor-based YOLO right, from its labels to its deployment.",
        epilog="Exit status: 0 fine; 1 something was found wrong; 2 could not do the job.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        own = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name in words:
            module = _add_flags(name, own)
            own.set_defaults(run=module.run, jobs_of=getattr(module, "jobs_of", each_config), actions=_long_flags(own))
    return copy_context().run(_run, parser.parse_args(words))


def _add_flags(command: str, parser: ArgumentParser) -> Any:
    parser.add_argument("--json", action="store_true", help="print one JSON object per line instead of the report")
    parser.add_argument("--quiet", action="store_true", help="hide progress bars and warnings")
    module = importlib.import_module(f"{__package__}.commands.{command}")
    module.add_flags(parser)
    return module


def _long_flags(parser: ArgumentParser) -> dict[str, argparse.Action]:
    actions = [action for action in parser._actions if action.dest != "help"]
    return {flag[2:]: action for action in actions for flag in action.option_strings[:1] if flag.startswith("--")}


def _is_flag(name: str) -> bool:
    """Of any command. The usual ones are known without importing every command."""
    usual = ("labels", "allow_missing_data", "ignore", "strict", *names_of(ConfigOptions, LabelOptions, FitOptions))
    parsers = ((command, ArgumentParser()) for command in COMMANDS)
    return name.replace("-", "_") in usual or any(
        _add_flags(command, own) and name in _long_flags(own) for command, own in parsers
    )


def _run(flags: Namespace) -> int:
    """Every config is tried, and the highest status wins."""
    console = Console(flags.json, flags.quiet)
    SPELL_FLAGS.set(True)
    cache: dict[object, Any] = {}
    flags.is_flag, flags.start = _is_flag, ""
    try:
        planned = flags.jobs_of(flags, read_models(_is_flag)) if "configs" in flags else [("", flags)]
        refuse_early(jobs := [Job(path, own, console, cache) for path, own in planned])
    except CfgToolError as error:
        console.fail(None, error)
        return FAILED
    if not jobs:
        console.note(f"the project file lists nothing to {flags.command}")
    return max(map(_attempt, jobs), default=FINE)


def _attempt(job: Job) -> int:
    job.console.as_json, job.console.quiet = job.flags.json, job.flags.quiet
    WATCHER.set(job.console.watcher())
    try:
        return int(job.flags.run(job))
    except CfgToolError as error:
        job.console.fail(job.path or None, error)
        return FAILED
