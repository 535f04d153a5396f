"""Stops at bad labels and at doubts about a whole set, unless the user has said what to do about them."""

from collections.abc import Collection
from dataclasses import replace

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted, option, place
from .context import label_error, offer_option
from .model import Dataset


def settle_problems(dataset: Dataset, *, skip_bad: bool, ignored: Collection[str]) -> Dataset:
    """Return the data set without its bad images, or raise an error that lists every problem.

    With `skip_bad` a whole image goes, because an object whose box is missing would be trained as background.
    """
    bad = sorted(set(dataset.diagnostics), key=lambda problem: (problem.path, problem.line or 0, problem.what))
    stops = []
    if bad and not skip_bad:
        stops = _offer_to_skip(bad)
    for doubt in dict.fromkeys(dataset.doubts):
        if doubt.code not in ignored:
            effect = "train on it" if doubt.is_of(codes.UNKNOWN_SPLIT) else "go on as it is"
            stops.append(offer_option(doubt, option("ignore", [doubt.code]), effect))
    if stops:
        raise label_error(stops)
    if bad:
        is_bad = dataset.images.is_bad
        what = f"Left out {counted(int(is_bad.sum()), 'image')} because of {counted(len(bad), 'problem')}."
        hint = f"The first is {place(bad[0].path, bad[0].line)}: {bad[0].message}"
        dataset = dataset.without_images(is_bad, "bad-label")
        dataset = dataset.with_warnings(codes.BAD_LABELS.notice(what, hint))
    return replace(dataset, diagnostics=(), doubts=())


def _offer_to_skip(bad: list[Problem]) -> list[Problem]:
    """Add the option to the first problem of each cause. Where two labels claim an image, other advice loses less."""
    offered = []
    causes = set()
    for problem in bad:
        is_first = (problem.code, problem.hint) not in causes
        causes.add((problem.code, problem.hint))
        if is_first and not problem.is_of(codes.AMBIGUOUS_IMAGE):
            problem = offer_option(problem, option("skip_bad", True), "leave out every image that has such a problem")
        offered.append(problem)
    return offered
