"""What `audit` prints."""

import itertools

from ..anchors.visibility import Visibility
from ..commands.heads import strides_of
from ..commands.shaping import auto_for
from ..core.project_file import read_models_of_labels
from ..core.shell import command_line
from ..core.types import Size
from ..core.wording import counted, format_number, format_size, option
from ..models.model import Config
from ..report.audit_words import outcome_of, problem_counts
from ..rules.summary import Alternative, Audit
from .head_phrases import HOW_TO_CHECK, cost_text, listed, unneeded_heads
from .phrases import as_operand, flag_words, table

_CLASSES_SHOWN = 20


def audit_report(audit: Audit, fixable: list[str], is_trainer_named: bool) -> list[str]:
    """Sum an audit up, below its problems."""
    verdict = [f"{audit.path or audit.data}: {problem_counts(audit)}. {outcome_of(audit)}", *fixable]
    if not is_trainer_named:
        verdict.append(f"If you use another trainer, pass {option('trainer')}.")
    rows = [
        [name, f"{split.images:,}", f"{split.boxes:,}", f"{split.loaded:,}"] for name, split in audit.splits.items()
    ]
    parts = [
        verdict,
        table([["split", "images", "boxes", "loaded"], *rows]) if rows else [],
        _classes(audit),
        visibility_lines(audit.visibility, audit.size) if audit.visibility and audit.size else [],
        _alternatives(audit),
        unneeded_heads(audit.config, audit.needed_strides) if audit.config else [],
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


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
    """Say which shares of the boxes the network cannot see well."""
    shares = {
        f"are smaller than the finest stride ({format_number(seen.stride or 0, 2)} pixels)": seen.under_stride,
        "match no anchor": seen.unmatched,
        "lose their cell and slot to another box": seen.overwritten,
    }
    lines = [f"  {share:6.1%} {what}" for what, share in shares.items() if share is not None]
    return [f"Of the boxes loaded for training at {format_size(size)}:", *lines] if lines else []


def _alternatives(audit: Audit) -> list[str]:
    if len(audit.alternatives) < 2 or audit.config is None:
        return []
    rows = [["input", "heads", "too small", "cost", "command"]]
    for choice in audit.alternatives:
        command = _command_for(choice, audit, audit.config)
        size = format_size(choice.size)
        if choice.tiles:
            size += f", {counted(choice.tiles, 'tile')}"
        rows.append([size, listed(choice.heads), f"{choice.too_small:.1%}", cost_text(choice.cost), command])
    lines = [*table(rows), f"None of these is sure to raise mAP. {HOW_TO_CHECK}"]
    if audit.alternatives[-1].tiles and read_models_of_labels(audit.data):
        lines.append("If `prepare` left boxes out of this folder as too small, cut the labels that it was made from.")
    return lines


def _command_for(choice: Alternative, audit: Audit, config: Config) -> str:
    heads = None if choice.heads == strides_of(config) else tuple(choice.heads)
    flags = {"labels": [audit.data], "trainer": config.options.trainer, "heads": heads}
    if choice.tiles:
        words = ["prepare", *flag_words(flags | {"size": config.options.size, "tile": True}), "-o", "tiled"]
    elif choice.size == config.size and not heads:
        return "(as it is)"
    elif choice.size == config.size:
        words = ["update", *flag_words(flags | {"size": config.options.size})]
    elif choice is audit.alternatives[0] and config.trainer_record.trains_on_squares:  # a yaml holds no size
        words = ["prepare", *flag_words(flags | {"size": auto_for(config)}), "-o", "reshaped"]
    elif choice is audit.alternatives[0]:
        words = ["update", *flag_words(flags | {"size": auto_for(config)})]
    else:  # `update` writes no size that it did not choose
        words = ["prepare", *flag_words(flags | {"size": choice.size}), "-o", "larger"]
    return command_line(["yolo-cfgtool", words[0], as_operand(audit.path), *words[1:]])
