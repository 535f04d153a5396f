"""What `prepare` prints."""

import os
import textwrap

from ...commands.prepare import Prepared
from ...core.shell import command_line
from ...core.wording import counted, shortened
from ...dataset.model import Reason
from .head_phrases import changed_heads
from .phrases import as_operand, assumptions, table

_REASONS: dict[Reason, str] = {
    "no-image": "The image was not found.",
    "bad-label": "A row of the label, or the image itself, cannot be used.",
    "crowd": "COCO marks the box as a crowd.",
    "difficult": "Pascal VOC marks the object as difficult.",
    "ignored": "The shape is not an object's box, or no label or split includes the image.",
    "empty": "The box has no area inside its image.",
    "repeated": "The same image or box is there already, or a later label replaces it.",
    "too-small": "The trainer drops a box that small.",
    "dropped-class": "--drop names its class.",
}


def prepare_report(prepared: Prepared) -> list[str]:
    """Say what was written and left out, and how to train."""
    config = prepared.config
    rows = [[name, f"{split.images:,}", f"{split.loaded:,}"] for name, split in prepared.splits.items()]
    origin = f" (from {shortened(prepared.names_files)})" if prepared.names_files else ""
    lines = [
        f"{prepared.folder}: {counted(len(prepared.names), 'class')}{origin}: {shortened(prepared.names)}",
        assumptions(config, config.resize),
        "",
        *table([["split", "images", "boxes"], *rows]),
        *([prepared.grouping] if prepared.grouping else []),
        "",
    ]
    if prepared.left_out:
        rows = [
            [why, f"{count.images:,}", f"{count.boxes:,}", _REASONS[why]] for why, count in prepared.left_out.items()
        ]
        lines += [*table([["left out", "images", "boxes", "why"], *rows]), ""]
    lines += textwrap.wrap(
        f"Changed in {os.path.basename(config.path)}: {', '.join(prepared.changes) or 'nothing'}.", 100
    )
    lines += [*changed_heads(prepared.stock, config), config.program.weights_advice]
    if prepared.starts_inside:
        lines += ["To train from scratch:", f"    {command_line(['cd', as_operand(prepared.folder)])}"]
    else:
        lines.append(f"To train from scratch, in {config.program.title}'s folder:")
    return [*lines, f"    {command_line(prepared.command)}"]
