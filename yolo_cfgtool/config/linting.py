"""`lint`: what a config alone shows to be wrong. The readers find the errors; the rules here add what looks amiss."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from ..arguments import PathArgument, choice
from ..errors import counted
from ..head_rules import mismatches, misordered, name_of
from ..model import Config, Head, Problem, format_size
from . import is_yaml, read_config, read_text
from .findings import AnchorFreeError, Findings, UnparsableError

CODES = (
    *("syntax", "filters", "anchor-count", "anchor-value", "mask-range", "row-length", "bom", "header-comment"),
    *("shape", "unused-anchor", "shared-anchor", "head-order", "head-mismatch", "lists-differ", "classes-differ"),
    *("units", "duplicate-key", "inline-comment", "input-size", "new-coords", "unknown-layer"),
)

_LineOf = Callable[[Head, str], int]  # the line of one of a head's keys
_MEND = "`yolo-cfgtool update --force` mends that, and needs retraining"


def lint(path: PathArgument, *, ignore: Iterable[str] = ()) -> list[Problem]:
    """A config's problems, by line. A file that is no config of an anchor-based detector has none."""
    return find_problems(os.fspath(path), [ignore] if isinstance(ignore, str) else ignore) or []


def find_problems(path: str, ignore: Iterable[str]) -> list[Problem] | None:
    """None for a file that is passed over."""
    ignored = {choice("--ignore", code, CODES) for code in ignore}
    text, findings = read_text(path), Findings(path)
    if not _is_detector(path, text):
        return None
    try:
        _apply_rules(read_config(text, None, findings), findings)
    except AnchorFreeError:
        return None
    except UnparsableError as error:
        findings.error(error.line or 1, "syntax", error.message)
    return sorted(problem for problem in set(findings.problems) if problem.code not in ignored)


def _is_detector(path: str, text: str) -> bool:
    """Judged by its lines, so that a config which no longer parses is not passed over."""
    lines = re.sub("[\0\ufeff\udcfe\udcff]", "", text).replace("\r", "\n").split("\n")
    if is_yaml(path, text):
        keys = {line.partition(":")[0].rstrip().strip("\"'") for line in lines if ":" in line}
        return {"anchors", "backbone", "head"} <= keys
    headers = {"".join(line.split()).partition("]")[0] for line in lines if "[" in line}
    if headers & {"[net", "[network"}:
        headers = {header.lower() for header in headers}
    return bool(headers & {"[yolo", "[region", "[Gaussian_yolo", "[gaussian_yolo"})


def _apply_rules(config: Config, findings: Findings) -> None:
    if config.format == "yaml":
        _check_heads(config, lambda head, key: head.line, findings)
        return
    from .darknet.rules import check_sections
    from .darknet.syntax import parse

    cfg = parse(config.text)
    check_sections(cfg, config, findings)
    _check_heads(config, lambda head, key: cfg.layers[head.layer].line_of(key), findings)


def _check_heads(config: Config, line_of: _LineOf, findings: Findings) -> None:
    heads = config.heads
    if pair := misordered(heads, [None if head.fault else head.anchors for head in heads]):
        what = f"{name_of(pair[0])} has larger anchors than {name_of(pair[1])}"
        findings.warn(line_of(pair[0], "mask"), "head-order", f"{what}; `yolo-cfgtool update` puts them in order")
    for head, message in mismatches(heads):
        findings.warn(line_of(head, "mask"), "head-mismatch", message)
    for head in heads:
        if head.classes != heads[0].classes:
            what = f"this head has {counted(head.classes, 'class')}, but the first has {heads[0].classes}"
            findings.warn(line_of(head, "classes"), "classes-differ", f"{what}; `update --classes N` sets all")
    sharing = [head for head in heads if head.kind != "region"]
    if sharing and not any(head.fault for head in sharing):
        _check_masks(sharing, line_of, findings)
    for head in heads if config.format == "cfg" else heads[:1]:
        if wrong := _wrong_unit(head, config):
            findings.warn(line_of(head, "anchors"), "units", wrong)


def _check_masks(heads: list[Head], line_of: _LineOf, findings: Findings) -> None:
    uses: Counter[int] = Counter()
    for head in heads:
        uses.update(head.mask)
        if shared := sorted({index for index in head.mask if uses[index] > 1}):
            what = f"{_anchors(shared)} masked more than once, so the same boxes train twice"
            findings.warn(line_of(head, "mask"), "shared-anchor", f"{what}; {_MEND}")
        if head.listed != heads[0].listed:
            what = f"this list differs from the one at line {line_of(heads[0], 'anchors')}"
            message = f"{what}, so heads disagree on a box's best anchor; give all the same list"
            findings.warn(line_of(head, "anchors"), "lists-differ", message)
    if unused := [index for index in range(len(heads[0].listed)) if index not in uses]:
        lowest = min(heads, key=lambda head: min(abs(index - unused[0]) for index in head.mask))
        what = f"{_anchors(unused)} in no mask, so boxes that match best there train nothing"
        findings.warn(line_of(lowest, "mask"), "unused-anchor", f"{what}; {_MEND}")


def _anchors(indices: list[int]) -> str:
    return f"anchor {indices[0]} is" if len(indices) == 1 else f"anchors {', '.join(map(str, indices))} are"


def _wrong_unit(head: Head, config: Config) -> str | None:
    values = np.array(head.listed).reshape(-1, 2)
    if head.kind == "region":
        if head.grid and head.stride and (values > 2 * np.array(head.grid)).any():
            what = f"these anchors look like pixels, but [region] counts in cells of its {format_size(head.grid)} grid"
            return f"{what}; divide them by the stride, {head.stride[0]:g}"
    elif (values < np.array(config.size) / 32).all() and (values % 1).any():
        unit, factor = ("shares of the image", "input size") if values.max() <= 1 else ("grid cells", "stride")
        return f"these anchors look like {unit}, but this head counts in input pixels; multiply them by the {factor}"
    return None
