"""A head's section as a Head."""

from ...core import codes, limits
from ...core.head_kinds import CFG_HEADS, NEW_COORDS, Decoding, HeadKind
from ...core.model import Head
from ...core.types import Pair, Size
from ...core.wording import counted, excerpt
from ..sizes import grid_at
from ..source import Source
from .layers import Layer
from .syntax import Item, Section, squeeze

_REFIT = "`yolo-cfgtool update` writes a correct list."
_CENTRE_SHIFTS = {"left_top": 0.5, "right_bottom": -0.5}


def read_head(layer: Layer, stride: Pair | None, size: Size, source: Source) -> Head:
    """Read a head's section, and note what is wrong with it in `source`."""
    section = layer.section
    kind = CFG_HEADS[section.name]
    num = section.integer("num", 1)
    classes = section.integer("classes", 20)
    source.limit_anchors(num, section.line_of("num"))
    if not 0 <= classes <= limits.CLASSES:
        source.refuse(
            codes.SYNTAX,
            section.line_of("classes"),
            f"classes={classes} is out of range.",
            "Give the number of classes.",
        )

    known = len(source.problems)
    values = _read_values(section, num, source)
    mask = _read_mask(section, num, source)
    return Head(
        layer=layer.number,
        kind=section.name,
        line=section.line,
        grid=layer.output.known_size or grid_at(size, stride),
        stride=stride,
        classes=classes,
        mask=mask,
        listed=tuple(zip(values[::2], values[1::2], strict=False)),
        decoding=_read_decoding(section, kind),
        in_cells=kind.in_cells,
        iou_thresh=section.real("iou_thresh", 1),
        fault=next((problem.what for problem in source.problems[known:]), None),
        key_lines={key: section.line_of(key) for key in ("anchors", "classes", "mask")},
    )


def _read_values(section: Section, num: int, source: Source) -> list[float]:
    option = section.get("anchors")
    items = section.items("anchors")
    if option is None or not option.value or not items:
        source.report(codes.ANCHOR_COUNT, section.line_of("anchors"), f"[{section.name}] has no anchors.", _REFIT)
        return []
    if section.dialect.counts_every_comma and len(option.items(past_comment=True)) > 2 * num == sum(
        bool(i.text) for i in items
    ):
        what = "This fork counts every comma, also a last one or one in a comment, and writes past its list of anchors."
        source.report(codes.ANCHOR_COUNT, option.line, what, "Delete that comma.")
    if not items[-1].text:
        items.pop()  # a trailing comma
    source.limit_anchors(len(items) // 2, option.line)
    for item in items:
        if item.text != item.number or abs(item.real) > limits.PIXELS**2:
            what = f"{excerpt(item.text)} in `anchors` is not a size."
            source.refuse(codes.ANCHOR_VALUE, option.line, what, "Write numbers with commas between them.")
            return []
    values = [item.real for item in items]
    if len(values) != 2 * num:
        source.report(codes.ANCHOR_COUNT, option.line, *_miscount(items, num))
    if min(values) <= 0:
        source.report(codes.ANCHOR_VALUE, option.line, f"An anchor has a side of {min(values):g}.", _REFIT)
    return values


def _miscount(items: list[Item], num: int) -> tuple[str, str]:
    what = f"num={num} needs {2 * num} anchor values, but darknet reads {len(items)}"
    if joined := next((item.text for item in items if item.text != squeeze(item.text)), None):
        return f"{what}, taking {excerpt(joined)} for one.", "Add the missing comma."
    if len(items) % 2:
        return f"{what}.", "Give a width and a height for each anchor."
    return f"{what}.", f"Set num={len(items) // 2}, or list {counted(max(num, 1), 'anchor')}."


def _read_mask(section: Section, num: int, source: Source) -> tuple[int, ...]:
    option = section.get("mask")
    if option is None:
        if num < 1:
            what = f"num={num} leaves no anchors."
            source.refuse(codes.ANCHOR_COUNT, section.line_of("num"), what, "Give their number.")
        return tuple(range(num))
    written = section.items("mask")  # darknet reads an empty one, even after a trailing comma, as 0
    items = section.items("mask", past_comment=section.dialect.counts_every_comma)
    if not (option.value and items) or any(
        squeeze(item.text) != item.number or item.real != item.integer for item in written
    ):
        what = f"The mask {excerpt(option.value)} is not a list of numbers."
        source.refuse(codes.MASK_RANGE, option.line, what, "Write indices with commas, as in 0,1,2.")
        return ()
    source.limit_anchors(len(items), option.line)
    if outside := [item.integer for item in items if not 0 <= item.integer < num]:
        what = f"The mask names anchor {outside[0]}, but num={num}."
        source.report(codes.MASK_RANGE, option.line, what, "Use indices from 0 to num - 1.")
    return tuple(item.integer for item in items)


def _read_decoding(section: Section, kind: HeadKind) -> Decoding:
    coords = section.integer("coords", kind.decoding.box_entries)
    scale = section.real("scale_x_y", 1)
    refusals = {
        "`tree` makes its scores a hierarchical softmax": section.get("tree"),
        "`background` turns its objectness into a class": section.integer("background", 0),
        f"coords={coords} leaves no room for a box": coords < 4,
        f"scale_x_y={scale:g} is not a usable scale": not 0 < scale < limits.PIXELS,
    }
    return Decoding(
        formula=NEW_COORDS if section.integer("new_coords", 0) else kind.decoding.formula,
        scale_x_y=scale if 0 < scale < limits.PIXELS else 1,
        softmax=bool(section.integer("softmax", 0)),
        centre_shift=_CENTRE_SHIFTS.get(section.word("yolo_point"), 0.0),
        box_entries=coords,
        nms_power={"greedynms": 0.6, "diounms": section.real("beta_nms", 0.6)}.get(section.word("nms_kind")),
        refusal=next((reason for reason, applies in refusals.items() if applies), None),
    )
