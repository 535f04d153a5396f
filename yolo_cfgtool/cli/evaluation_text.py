"""What `evaluate` prints."""

from ..evaluation.summary import Evaluation
from ..report.evaluation_words import (
    class_rows,
    comparison,
    describe_heads,
    describe_sizes,
    explain_thresholds,
    headline,
    rank_errors,
    what_was_scored,
)
from .phrases import table

_LONG_TABLE = 20  # classes
_WORST_CLASSES = 10


def evaluation_report(result: Evaluation) -> list[str]:
    """Return the lines that `evaluate` prints."""
    parts = [
        [f"{result.results}: {headline(result)}", what_was_scored(result), *result.how],
        comparison(result.against) if result.against else [],
        _class_table(result) + explain_thresholds(result),
        describe_sizes(result) + describe_heads(result),
        _errors(result),
    ]
    return [line for part in parts if part for line in ("", *part)][1:]


def _class_table(result: Evaluation) -> list[str]:
    scored = [entry for entry in result.classes if entry.boxes]
    if len(scored) <= _LONG_TABLE:
        return table(class_rows(result, scored))
    worst = sorted(scored, key=lambda entry: entry.ap or 0)[:_WORST_CLASSES]
    note = f"These are the {_WORST_CLASSES} worst of {len(scored):,} classes. --json and --report have them all."
    return [*table(class_rows(result, worst)), note]


def _errors(result: Evaluation) -> list[str]:
    rows = [f"  {cost:.3f}  {words}" for words, cost in rank_errors(result).items()]
    return ["What each kind of error costs in mAP50, the most costly first:", *rows] if rows else []
