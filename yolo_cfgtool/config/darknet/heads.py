"""One [region], [yolo] or [Gaussian_yolo] section as a Head."""

from __future__ import annotations

import re

from ... import limits
from ...errors import counted, excerpt
from ...model import Decoding, Head, Size
from ..findings import Findings
from .shapes import Shape
from .syntax import Option, Section, parse_real, squeeze

_MASK_ITEM = re.compile(r"([+-]?[0-9]{1,9}(\.0*)?)?")
_REFIT = "`yolo-cfgtool update` writes a sound list"


def read_head(section: Section, layer: int, shape: Shape, size: Size, findings: Findings) -> Head:
    num = section.integer("num", 1)
    findings.limit_anchors(num, section.line_of("num"))
    classes = section.integer("classes", 20)
    if not 0 <= classes <= limits.CLASSES:
        findings.refuse(section.line_of("classes"), "syntax", f"classes={classes} cannot be; give the class count")

    known = len(findings.problems)
    values = _read_values(section, num, findings)
    mask = _read_mask(section, num, findings)
    faults = findings.problems[known:]
    return Head(
        layer=layer,
        kind=section.name,
        line=section.line,
        grid=shape.size,
        stride=(size[0] / shape.size[0], size[1] / shape.size[1]) if shape.size else None,
        classes=classes,
        mask=mask,
        listed=tuple(zip(values[::2], values[1::2], strict=False)),
        decoding=_read_decoding(section),
        fault=faults[0].message.partition("; ")[0] if faults else None,
    )


def _read_values(section: Section, num: int, findings: Findings) -> list[float]:
    option = section.get("anchors")
    if option is None or not option.value:
        findings.error(section.line_of("anchors"), "anchor-count", f"[{section.name}] has no anchors; {_REFIT}")
        return []
    items = [text for text, _ in option.items()]
    if not items[-1]:
        items.pop()  # a trailing comma
    findings.limit_anchors(len(items) // 2, option.line)
    values = []
    for item in items:
        value = parse_real(item or "0")
        if value is None or abs(value) > limits.PIXELS**2:
            message = f"{excerpt(item)} in `anchors` is not a size; write numbers with commas between them"
            findings.refuse(option.line, "anchor-value", message)
            return []
        values.append(value)
    if len(values) != 2 * num:
        findings.error(option.line, "anchor-count", _miscount(items, num))
    if min(values) <= 0:
        findings.error(option.line, "anchor-value", f"an anchor has a side of {min(values):g}; {_REFIT}")
    return values


def _miscount(items: list[str], num: int) -> str:
    what = f"num={num} needs {2 * num} anchor values, but darknet reads {len(items)}"
    if joined := next((item for item in items if item != squeeze(item)), None):
        return f"{what}, taking {excerpt(joined)} for one; add the missing comma"
    if len(items) % 2:
        return f"{what}; give a width and a height for each anchor"
    return f"{what}; set num={len(items) // 2}, or list {counted(max(num, 1), 'anchor')}"


def _read_mask(section: Section, num: int, findings: Findings) -> tuple[int, ...]:
    option = None if section.name == "region" else section.get("mask")
    if option is None:
        if num < 1:
            findings.refuse(section.line_of("num"), "anchor-count", f"num={num} leaves no anchors; give their number")
        return tuple(range(num))
    mask = _mask_items(option)
    if not mask:
        message = f"mask {excerpt(option.value)} is not a list of numbers; write indices with commas, as in 0,1,2"
        findings.refuse(option.line, "mask-range", message)
    findings.limit_anchors(len(mask), option.line)
    if outside := [index for index in mask if not 0 <= index < num]:
        message = f"the mask names anchor {outside[0]}, but num={num}; use indices from 0 to num - 1"
        findings.error(option.line, "mask-range", message)
    return mask


def _mask_items(option: Option) -> tuple[int, ...]:
    """Darknet reads an empty item, even after a trailing comma, as 0."""
    items = [text for text, _ in option.items()]
    return tuple(int(float(item or 0)) for item in items) if all(map(_MASK_ITEM.fullmatch, items)) else ()


def _read_decoding(section: Section) -> Decoding:
    if section.name == "region":
        coords = section.integer("coords", 4)
        refusal = None
        if section.get("tree"):
            refusal = "`tree` makes its scores a hierarchical softmax"
        elif section.integer("background", 0):
            refusal = "`background` turns its objectness into a class"
        elif coords < 4:
            refusal = f"coords={coords} leaves no room for a box"
        return Decoding("region", softmax=bool(section.integer("softmax", 0)), box_entries=coords, refusal=refusal)
    scale, refusal = section.real("scale_x_y", 1), None
    if not 0 < scale < limits.PIXELS:
        scale, refusal = 1, f"scale_x_y={scale:g} is no usable scale"
    if section.name == "Gaussian_yolo":
        point = section.get("yolo_point")
        shift = {"left_top": 0.5, "right_bottom": -0.5}.get(squeeze(point.rest or "") if point else "", 0.0)
        return Decoding("gaussian", scale, centre_shift=shift, box_entries=8, refusal=refusal)
    return Decoding("new_coords" if section.integer("new_coords", 0) else "yolo", scale, refusal=refusal)
