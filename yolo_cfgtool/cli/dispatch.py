"""The commands. Each has a module that follows `Command`, and only the one that is called is imported."""

import importlib
import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable, Sequence
from contextvars import copy_context
from typing import Protocol, cast

from .. import __version__
from ..core.errors import CfgToolError, OptionError
from ..core.progress import WATCHER
from ..core.project_file import ListedModel, read_models, read_models_below
from ..core.values import auto_size
from ..core.wording import SPELLING
from ..models.source import AnchorFreeError
from . import FAILED, FINE
from .console import Console
from .flags import add_flags, complete_tile_flag
from .job import Job, Shared, refuse_early
from .listed import each_config

PROGRAM = "yolo-cfgtool"
COMMANDS = {
    "prepare": "Make a folder that is ready to train, from any labels and a stock config, if any.",
    "audit": "Tell whether the trainer will start and load what the labels mean.",
    "evaluate": "Score a model, and tell whether it is better than another.",
    "predict": "Run a model on photos, draw its boxes, or draft labels.",
    "export": "Write darknet's weights as an ONNX model that computes the same.",
    "update": "Fit anchors and write them into the config.",
    "check": "Tell whether the config's anchors still fit the labels. Never writes.",
    "lint": "Tell whether the config is consistent. Needs no labels.",
    "show": "Print the heads and anchors of a config, trained model or deployment.",
    "compare": "Tell whether a trained model, its config and its deployment agree.",
    "decode": "Turn dumped tensors into boxes, and tell why yours differ.",
    "anchors": "Fit anchors without a config.",
}
_RUN_MODELS = ("evaluate", "export", "predict")  # their first argument is no config


class Command(Protocol):
    """What the module of a command provides.

    It may also have `jobs_of`, to replace `listed.each_config`, and `before_jobs`, for work that all its jobs share.
    """

    EXAMPLES: tuple[str, ...]  # the arguments of each

    def define(self, parser: ArgumentParser) -> None:
        """Add the command's arguments."""

    def run(self, job: Job) -> int:
        """Do one job, and return its exit status."""


def dispatch(argv: Sequence[str] | None) -> int:
    """Parse the arguments, run their command, and return the exit status."""
    words = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(
        prog=PROGRAM,
        allow_abbrev=False,
        description="From labels to a config, a training folder, a score and a model that runs anywhere.",
        epilog=f"`{PROGRAM} COMMAND --help` lists a command's flags, with examples. "
        "The exit status is 0 if all is well, 1 if something was found wrong, and 2 if the job could not be done.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        subparser = commands.add_parser(
            name, help=purpose, description=purpose, allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter
        )
        if name in words:
            command = _command(name)
            command.define(subparser)
            add_flags(subparser, "output", "json output_format quiet")
            subparser.epilog = "\n".join(
                ["examples:", *(f"  {PROGRAM} {name} {example}".rstrip() for example in command.EXAMPLES)]
            )
    if not words:
        parser.print_help(sys.stderr)
        return FAILED
    flags = parser.parse_args(complete_tile_flag(words))
    if os.name == "nt":
        for name in ("configs", "dumps", "labels", "val", "photos"):
            if paths := getattr(flags, name, None):
                setattr(flags, name, [match for path in paths for match in _matches(path)])
    return copy_context().run(_run, flags)


def _matches(pattern: str) -> list[str]:
    """Expand * and ?, which Windows' shells leave to the program. No file name there can hold them."""
    import glob

    return (
        sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern] if "*" in pattern or "?" in pattern else [pattern]
    )


def _command(name: str) -> Command:
    return cast("Command", importlib.import_module(f"{__package__}.{name}"))


def _run(flags: Namespace) -> int:
    """Try every config. The highest status wins."""
    command = _command(flags.command)
    console = Console(flags)
    shared = Shared()
    SPELLING.set("flags")
    WATCHER.set(console.watcher())
    flags.start = ""
    flags.is_listed = False  # the project file gave all of this job
    try:
        flags.auto = _take_auto(flags)
        planned: Iterable[tuple[str, Namespace]] = [("", flags)]
        if "configs" in flags:
            planned = getattr(command, "jobs_of", each_config)(flags, _read_project(flags))
        jobs = [Job(path, job_flags, console, shared) for path, job_flags in planned]
        refuse_early(jobs)
        getattr(command, "before_jobs", lambda jobs: None)(jobs)
    except CfgToolError as error:
        console.fail(None, error)
        return FAILED
    if not jobs:
        console.note(f"The project file lists nothing to {flags.command}.")
    return max((_attempt(command, job) for job in jobs), default=FINE)


def _read_project(flags: Namespace) -> list[ListedModel]:
    """Read the nearest project file. Without one, a command that is told nothing takes the prepared folders here."""
    names_config = flags.configs and flags.command not in _RUN_MODELS
    is_told = names_config or getattr(flags, "labels", None) or getattr(flags, "config", None)
    return read_models() or ([] if is_told else read_models_below())


def _take_auto(flags: Namespace) -> str | None:
    """Set `--size auto` apart, so that the project file still says which size the config has now."""
    if auto_size(getattr(flags, "size", None)) is None:
        return None
    if flags.command not in ("update", "prepare") or getattr(flags, "reference", None):
        raise OptionError("Only `prepare` and `update --labels` choose a size. Give --size a number here, such as 416.")
    auto = str(flags.size)
    flags.size = None
    return auto


def _attempt(command: Command, job: Job) -> int:
    job.console.follow(job.flags)
    WATCHER.set(job.console.watcher())
    if job.flags.is_listed:
        SPELLING.set("keys" if os.environ.get("PRE_COMMIT") else "flags and keys")
    else:
        SPELLING.set("flags")
    try:
        return command.run(job)
    except AnchorFreeError as error:
        if job.flags.configs or error.path != job.path:
            job.console.fail(job.path, error)
            return FAILED
        job.console.note(f"{job.path}: Passed over, because it is anchor-free.")
        return FINE
    except CfgToolError as error:
        job.console.fail(job.path or None, error)
        return FAILED
