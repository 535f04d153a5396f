"""What `prepare` prints."""

import os
import textwrap

from ...commands.prepare import Prepared
from ...core.wording import counted
from .phrases import assumptions, table
from .records import Record
from .shell import as_operand, command_line


def prepare_report(prepared: Prepared) -> list[str]:
    config, trainer = prepared.config, prepared.config.program
    rows = [[name, f"{split.images:,}", f"{split.loaded:,}"] for name, split in prepared.splits.items()]
    names = textwrap.shorten(", ".join(prepared.names), 100, placeholder=" ...")
    dropped = sum(split.boxes - split.loaded for split in prepared.splits.values())
    enter = f"{command_line(['cd', as_operand(prepared.folder)])} && " * prepared.starts_inside
    return [
        f"{prepared.folder}: {assumptions(config, config.resize)}",
        f"{counted(len(prepared.names), 'class')}: {names}",
        *[f"Left out {counted(dropped, 'box')}: empty, repeated, or too small for {trainer.title}."] * bool(dropped),
        "",
        *table([["split", "images", "boxes"], *rows]),
        "",
        *textwrap.wrap(f"Changed in {os.path.basename(config.path)}: {', '.join(prepared.changes) or 'nothing'}.", 110),
        "To train from scratch" + ("" if prepared.starts_inside else f", in {trainer.title}'s folder") + ":",
        f"    {enter}{command_line(prepared.command)}",
    ]


def prepare_record(prepared: Prepared) -> Record:
    return {
        "config": prepared.config.path,
        "trainer": prepared.config.trainer,
        "folder": prepared.folder,
        "names": prepared.names,
        "splits": {name: split._asdict() for name, split in prepared.splits.items()},
        "changes": prepared.changes,
        "command": prepared.command,
        "warnings": [notice._asdict() for notice in prepared.warnings],
    }
