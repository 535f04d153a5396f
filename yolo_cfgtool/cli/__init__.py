"""The command line."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import CfgToolError
from ..progress import watched_by
from .commands import COMMANDS
from .console import Console
from .parser import build_parser
from .run import FAILED, Run


def main(argv: Sequence[str] | None = None) -> int:
    flags = build_parser().parse_args(argv)
    console = Console(flags.json, flags.quiet)
    try:
        with watched_by(console.watcher()):
            return COMMANDS[flags.command](Run(flags, console))
    except CfgToolError as error:
        console.fail(None, error)
        return FAILED
