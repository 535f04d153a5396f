"""The words for an audit that the page and the console share."""

from collections import Counter

from ..core.wording import counted
from ..rules.summary import Audit
from ..trainers import TRAINERS


def problem_counts(audit: Audit) -> str:
    """Say how many errors and warnings there are."""
    counts = Counter(problem.severity for problem in audit.problems)
    return " and ".join(counted(counts[severity], severity) for severity in ("error", "warning"))


def outcome_of(audit: Audit) -> str:
    """Say what the trainer will do."""
    title = TRAINERS[audit.trainer].title
    if not audit.passed:
        return f"{title} will stop, or lose or misread something."
    if audit.splits and audit.path and not audit.config:
        return f"{title} will load what the labels mean. The model is anchor-free, and its layers were not checked."
    if audit.splits:
        return f"{title} will start and load what the labels mean."
    return "Only the config was audited." if audit.config else "Nothing was audited."
