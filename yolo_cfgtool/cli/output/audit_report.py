"""What `audit` prints."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from ...anchors.visibility import Visibility
from ...commands.audit import Audit
from ...core.rules import FileProblem
from ...core.types import Size
from ...core.wording import counted, format_number, format_size
from ...trainers import TRAINERS
from .phrases import problem_line, table
from .records import Record

_PLACES_SHOWN = 3
_CLASSES_SHOWN = 20


def audit_report(audit: Audit, path: str) -> list[str]:
    counts = Counter(problem.severity for problem in audit.problems)
    outcome = "will start and load what the labels mean" if audit.passed else "will stop, or lose or misread something"
    found = " and ".join(counted(counts[severity], severity) for severity in ("error", "warning"))
    verdict = f"{path}: {found}. {TRAINERS[audit.trainer].title} {outcome}."
    if audit.config and not audit.config.options.trainer:
        verdict += " Pass --trainer if you use another."
    rows = [[name, *(f"{count:,}" for count in split[:3])] for name, split in audit.splits.items()]
    parts = [
        folded(audit.problems),
        [verdict],
        table([["split", "images", "boxes", "loaded"], *rows]) if rows else [],
        _classes(audit),
        visibility_lines(audit.visibility, audit.config.size) if audit.visibility and audit.config else [],
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


def folded(problems: Iterable[FileProblem]) -> list[str]:
    """Errors first, and of each code only the first few places."""
    groups: dict[tuple[str, str], list[FileProblem]] = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: problem.severity):
        groups[problem.severity, problem.code].append(problem)
    lines: list[str] = []
    for (_, code), group in groups.items():
        lines += map(problem_line, group[:_PLACES_SHOWN])
        lines += [f"    and {len(group) - _PLACES_SHOWN:,} more of {code}; --json lists all"] * (
            len(group) > _PLACES_SHOWN
        )
    return lines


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


def audit_record(audit: Audit, path: str) -> Record:
    return {
        "config": path,
        "trainer": audit.trainer,
        "splits": {name: split._asdict() for name, split in audit.splits.items()},
        "visibility": audit.visibility and audit.visibility._asdict(),
        "problems": [problem._asdict() for problem in audit.problems],
    }
