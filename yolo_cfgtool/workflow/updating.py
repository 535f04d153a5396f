"""`update`: decide on the anchors, put them into the config's text, and verify the result."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace

import numpy as np

from .. import defaults, limits
from ..anchors.assign import Plan, mended, present_anchors, spread
from ..anchors.scoring import score, shares
from ..anchors.search import anchor_count
from ..arguments import PathArgument, SizeArgument, whole_number
from ..config import parse_config, rewrite, to_bytes
from ..errors import ConfigError, LabelError, counted
from ..files import write_atomically
from ..head_rules import finest_first
from ..labels import Labels
from ..model import Config, Fit, Notice
from .diff import unified_diff
from .staleness import Criteria, Judge, Verdict
from .verify import verify


@dataclass(frozen=True, eq=False)
class Change(Verdict):
    """A verified new text for the config. Nothing is on disk until `write`."""

    text: str = field(repr=False)
    action: str  # what became of the anchors: kept, mended or fitted
    result: Fit  # of the anchors in `text`
    unevolved: Fit | None = field(repr=False)  # what the genetic method started from
    shares: tuple[float, ...] = field(repr=False)  # per head, of the boxes that match it best

    @property
    def changed(self) -> bool:
        return self.text != self.config.text

    def diff(self) -> str:
        return unified_diff(self.config.text, self.text, self.config.path)

    def write(self, path: PathArgument | None = None) -> bool:
        """Write in place if anything changed, or to `path` in any case. Returns whether a file was written."""
        if path is None and not self.changed:
            return False
        target = self.config.path if path is None else os.fspath(path)
        in_place = os.path.realpath(target) == os.path.realpath(self.config.path)
        write_atomically(target, to_bytes(self.text), replacing=to_bytes(self.config.text) if in_place else None)
        return True


def update(
    config: Config,
    labels: Labels,
    *,
    resize: str | None = None,
    image_size: SizeArgument | None = None,
    metric: str | None = None,
    anchor_t: float = defaults.ANCHOR_T,
    assign: str = "stride",
    min_size: float = defaults.MIN_SIZE,
    decimals: int = 0,
    tolerance: float = defaults.TOLERANCE,
    method: str = "best",
    seed: int = 0,
    generations: int = defaults.GENERATIONS,
    tol: float = defaults.TOL,
    force: bool = False,
    num: int | None = None,
    classes: int | None = None,
) -> Change:
    """Fit anchors if the present ones are stale, or if `force`, `num` or another `method` asks. Writes nothing."""
    asked_counts = None if num is None else _counts(config, num)
    classes = None if classes is None else whole_number("--classes", classes, 1, limits.CLASSES)
    judge = Judge(config, labels, Criteria(resize, image_size, metric, anchor_t, assign, min_size, decimals, tolerance))
    search = replace(judge.search, method=method, seed=seed, generations=generations, tol=tol)
    fitted = judge.plan(search, asked_counts or judge.counts, judge.present)
    try:
        rival = judge.best_plan(judge.present)
    except LabelError:  # too few sizes for the present count, which --num is there to change
        rival = fitted

    plan: Plan | None
    if force or num is not None or method != "best":
        action, plan = "fitted", fitted
    elif not judge.reasons(judge.present, judge.current, rival):
        action, plan = "kept", None
    elif (plan := mended(config.heads)) and judge.accepts(plan):
        action = "mended"
    else:
        action, plan = "fitted", fitted if judge.accepts(fitted) else rival

    text = rewrite(config, plan.anchors if plan else None, classes)
    after = config if text == config.text else parse_config(text, config.path, config.size)
    verify(config, after, plan.anchors if plan else None, classes)
    verdict = judge.verdict(fitted, rival, after)
    if plan and method != "best" and not judge.accepts(plan):
        what = f"`check` compares with the best search, and will call these {method} anchors stale"
        notice = Notice("still-stale", f"{what}; give it a larger --tolerance, or leave out --method")
        verdict = replace(verdict, warnings=(*verdict.warnings, notice))
    final = plan or Plan([own for own in present_anchors(after.heads) if own is not None])
    return Change(
        **vars(verdict),
        text=text,
        action=action,
        result=judge.current if judge.current and not plan else judge.fit_of(final),
        unevolved=_unevolved(fitted, judge),
        shares=tuple(shares(final.anchors, judge.boxes.sizes, search.metric)),
    )


def _unevolved(plan: Plan, judge: Judge) -> Fit | None:
    starts = [found.unevolved for found in plan.searches if found.unevolved is not None]
    if not starts:
        return None
    anchors = np.concatenate([*starts, *(plan.anchors[head] for head in plan.idle)])
    return score(anchors, judge.boxes.sizes, judge.search.metric.anchor_t)


def _counts(config: Config, num: int) -> list[int]:
    heads = len(config.heads)
    if anchor_count(num) < heads:
        raise ConfigError(f"--num {num} leaves some of its {heads} heads no anchor; give {heads} or more", config.path)
    if config.format == "yaml" and num % heads:
        what = f"YOLOv5 needs as many anchors on each of its {counted(heads, 'head')}"
        raise ConfigError(f"{what}, which --num {num} cannot give; use a multiple of {heads}", config.path)
    return spread(num, finest_first(config.heads))
