"""What `audit` prints."""

import itertools
from collections import Counter

from ...anchors.visibility import Visibility
from ...commands.audit import Audit
from ...core.shell import command_line
from ...core.types import Size
from ...core.wording import counted, format_number, format_size, option
from ...trainers import TRAINERS
from .head_phrases import cost_text, listed, unneeded_heads
from .phrases import as_operand, flag_words, table

_CLASSES_SHOWN = 20


def audit_report(audit: Audit, fixable: list[str]) -> list[str]:
    """Sum an audit up, below its problems."""
    verdict = [f"{audit.path}: {problem_counts(audit)}. {outcome_of(audit)}", *fixable]
    if audit.config and not audit.config.options.trainer:
        verdict.append(f"If you use another trainer, pass {option('trainer')}.")
    rows = [
        [name, f"{split.images:,}", f"{split.boxes:,}", f"{split.loaded:,}"] for name, split in audit.splits.items()
    ]
    parts = [
        verdict,
        table([["split", "images", "boxes", "loaded"], *rows]) if rows else [],
        _classes(audit),
        visibility_lines(audit.visibility, audit.config.size) if audit.visibility and audit.config else [],
        _alternatives(audit),
        unneeded_heads(audit.config, audit.needed_strides) if audit.config else [],
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


def problem_counts(audit: Audit) -> str:
    counts = Counter(problem.severity for problem in audit.problems)
    return " and ".join(counted(counts[severity], severity) for severity in ("error", "warning"))


def outcome_of(audit: Audit) -> str:
    """Say what the trainer will do."""
    title = TRAINERS[audit.trainer].title
    if not audit.passed:
        return f"{title} will stop, or lose or misread something."
    return f"{title} will start and load what the labels mean." if audit.splits else "Only the config was audited."


def _classes(audit: Audit) -> list[str]:
    titles = {index: f"{index} {name}" for index, name in enumerate(audit.names or []) if name != str(index)}
    by_class = itertools.zip_longest(*(split.classes for split in audit.splits.values()), fillvalue=0)
    rows = [
        (counts, [titles.get(index, str(index)), *(f"{count:,}" for count in counts)])
        for index, counts in enumerate(by_class)
    ]
    if not any(any(counts) for counts, _ in rows):
        return []
    if len(rows) <= _CLASSES_SHOWN:
        return table([["class", *audit.splits], *(row for _, row in rows)])
    rarest = [row for _, row in sorted(rows, key=lambda row: row[0])[:_CLASSES_SHOWN]]
    return [
        *table([["class", *audit.splits], *rarest]),
        f"These are the rarest of {len(rows):,} classes; --json lists all.",
    ]


def visibility_lines(seen: Visibility, size: Size) -> list[str]:
    shares = {
        f"are smaller than the finest stride ({format_number(seen.stride or 0, 2)} pixels)": seen.under_stride,
        "match no anchor": seen.unmatched,
        "lose their cell and slot to another box": seen.overwritten,
    }
    lines = [f"  {share:6.1%} {what}" for what, share in shares.items() if share is not None]
    return [f"Of the boxes loaded for training at {format_size(size)}:", *lines] if lines else []


def _alternatives(audit: Audit) -> list[str]:
    if not (audit.alternatives and audit.config):
        return []
    present, config = audit.alternatives[0], audit.config
    rows = [["input", "heads", "too small", "cost", "command"]]
    for choice in audit.alternatives:
        flags: dict[str, object] = {"labels": [audit.data], "trainer": config.options.trainer}
        flags["heads"] = None if choice.heads == present.heads else tuple(choice.heads)
        if choice.size == present.size:
            words = ["update", as_operand(audit.path), *flag_words(flags | {"size": config.options.size})]
        else:  # `update` never changes the size that training uses
            words = ["prepare", as_operand(audit.path), *flag_words(flags | {"size": choice.size}), "-o", "larger"]
        command = "(as it is)" if choice is present else command_line(["yolo-cfgtool", *words])
        rows.append(
            [format_size(choice.size), listed(choice.heads), f"{choice.too_small:.1%}", cost_text(choice.cost), command]
        )
    return [*table(rows), "Neither a finer head nor a larger input is sure to raise mAP."] if len(rows) > 2 else []
