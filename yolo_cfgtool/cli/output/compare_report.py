"""What `compare` and `update --from` print."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...core.shell import command_line
from .phrases import changed_parts
from .shell import as_operand, flag_words
from .show_report import show_report

if TYPE_CHECKING:
    from ...commands.compare import Comparison
    from ...commands.rewrite import Rewrite


def compare_report(comparison: Comparison, flags: Mapping[str, object]) -> list[str]:
    if comparison.agrees:
        return [f"{comparison.path}: agrees with {comparison.reference}"]
    words = [
        "yolo-cfgtool",
        "update",
        as_operand(comparison.path),
        "--from",
        as_operand(comparison.reference),
        *flag_words(flags),
    ]
    return ["To fix it:", f"    {command_line(words)}"] if comparison.mendable else []


def copy_report(rewrite: Rewrite, reference: str, written_to: str | None) -> list[str]:
    if not rewrite.changed:
        return [
            f"{rewrite.config.path}: agrees with {reference} already. "
            + (f"Wrote {written_to}." if written_to else "Nothing to write.")
        ]
    return [
        *show_report(rewrite.after),
        f"Wrote {changed_parts(rewrite, 'the anchors')} of {reference} to {written_to}.",
    ]
