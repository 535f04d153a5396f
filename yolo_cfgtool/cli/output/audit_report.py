"""What `audit` prints."""

import itertools
import math
from collections import Counter

from ...anchors.visibility import Visibility
from ...commands.audit import Audit
from ...core.types import Size
from ...core.wording import counted, format_number, format_size
from ...trainers import TRAINERS
from .phrases import table
from .records import Record

_CLASSES_SHOWN = 20


def audit_report(audit: Audit, fixable: list[str]) -> list[str]:
    """Sum an audit up, below its problems."""
    counts, title = Counter(problem.severity for problem in audit.problems), TRAINERS[audit.trainer].title
    found = " and ".join(counted(counts[severity], severity) for severity in ("error", "warning"))
    outcome = f"{title} will start and load what the labels mean."
    if not audit.passed:
        outcome = f"{title} will stop, or lose or misread something."
    elif audit.warnings:
        outcome = "Only the config was audited."
    verdict = [f"{audit.path}: {found}. {outcome}", *fixable]
    if audit.config and not audit.config.options.trainer:
        verdict.append("If you use another trainer, pass --trainer.")
    rows = [
        [name, f"{split.images:,}", f"{split.boxes:,}", f"{split.loaded:,}"] for name, split in audit.splits.items()
    ]
    parts = [
        verdict,
        table([["split", "images", "boxes", "loaded"], *rows]) if rows else [],
        _classes(audit),
        visibility_lines(audit.visibility, audit.config.size) if audit.visibility and audit.config else [],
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
    shares = {
        f"are smaller than the finest stride ({format_number(seen.stride or 0, 2)} pixels)": seen.under_stride,
        "match no anchor": seen.unmatched,
        "lose their cell and slot to another box": seen.overwritten,
    }
    lines = [f"  {share:6.1%} {what}" for what, share in shares.items() if share is not None]
    if seen.enough_size:
        cost = math.prod(seen.enough_size) / math.prod(size)
        lines.append(
            f"At {format_size(seen.enough_size)}, under a tenth would be that small, for {cost:.1f} times the pixels."
        )
    return [f"Of the boxes loaded for training at {format_size(size)}:", *lines] if lines else []


def audit_record(audit: Audit) -> Record:
    return {
        "config": audit.path,
        "warnings": [warning.to_dict() for warning in audit.warnings],
        "trainer": audit.trainer,
        "splits": {name: split._asdict() for name, split in audit.splits.items()},
        "visibility": audit.visibility and audit.visibility._asdict(),
        "problems": [problem.to_dict() for problem in audit.problems],
    }
