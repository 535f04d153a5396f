"""What `compare` and `update --from` print."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from ...core.shell import command_line
from ...dataset.text import split_lines
from .phrases import as_operand, flag_words
from .show_report import place_lines, show_report

if TYPE_CHECKING:
    from ...commands.compare import Comparison
    from ...commands.rewrite import Rewrite


def compare_report(comparison: Comparison, flags: Mapping[str, object]) -> list[str]:
    """Say on what two files agree, or how to make them."""
    lines = place_lines(comparison.places)
    if comparison.agrees:
        agreed = f"{comparison.path}: agrees with {comparison.reference} on {_in_words(comparison.checked)}."
        return [f"{agreed} Not checked: {_in_words(comparison.unchecked)}.", *lines]
    words = ["yolo-cfgtool", "update", as_operand(comparison.path), "--from", as_operand(comparison.reference)]
    return (
        [*lines, "To fix it:", f"    {command_line([*words, *flag_words(flags)])}"] if comparison.is_fixable else lines
    )


def _in_words(aspects: Sequence[str]) -> str:
    *others, last = ("the weights' length" if aspect == "weights" else aspect for aspect in aspects)
    return f"{', '.join(others)} and {last}" if others else last


def copy_report(rewrite: Rewrite, reference: str, written_to: str | None) -> list[str]:
    """Say what `update --from` wrote."""
    before, after = rewrite.config, rewrite.after
    if not rewrite.changed:
        state = (
            "differs only in what must be changed by hand"
            if rewrite.problems
            else f"has the values of {reference} already"
        )
        return [f"{before.path}: {state}. " + (f"Wrote {written_to}." if written_to else "Nothing to write.")]
    changes = {
        "anchors": [head.anchors for head in before.heads] != [head.anchors for head in after.heads],
        f"class count ({after.class_count})": before.class_count != after.class_count,
        "class names": before.names != after.names,
    }
    parts = _in_words([part for part, is_changed in changes.items() if is_changed] or ["values"])
    lines = [*(show_report(after) if after.heads else []), f"Wrote the {parts} of {reference} to {written_to}:"]
    new_lines = split_lines(after.text)
    for change, _, _, start, end in SequenceMatcher(None, split_lines(before.text), new_lines).get_opcodes():
        if change != "equal":
            lines += [f"    {written_to}:{index + 1}: {new_lines[index].strip()[:200]}" for index in range(start, end)]
    return lines
