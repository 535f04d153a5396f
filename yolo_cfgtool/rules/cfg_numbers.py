"""Numbers that darknet reads otherwise than they look. It takes what a value starts with, and 0 if that is nothing."""

import re
from collections.abc import Iterator

from ..core import codes
from ..core.problems import Problem
from ..core.wording import excerpt, format_number
from ..models.darknet.config import DarknetConfig
from ..models.darknet.syntax import LIST_KEYS, CfgEntry, Item, Section, squeeze

_WORDS = """activation iou_loss iou_thresh_kind lstm_activation map nms_kind policy tree type weights_normalization
    weights_type yolo_point"""
_WHOLE = """batch batch_normalize burn_in channels classes dilation filters flip from group_id groups height layers
    letter_box max max_batches mixup mosaic num pad padding size step steps stopbackward stride stride_x stride_y
    subdivisions width"""
_WORD_KEYS = set(_WORDS.split())
_WHOLE_KEYS = set(_WHOLE.split())
_CHECKED_LISTS = ("from", "layers", "scales", "steps")  # anchors and masks have rules of their own


def check(config: DarknetConfig) -> Iterator[Problem]:
    """Find the misread numbers of a cfg. A fork that stops at them has `syntax` problems instead."""
    reported = {problem.line for problem in config.problems if problem.severity == "error"}
    for section in config.cfg.sections:
        for entry in section.options:
            is_read = section.name in section.dialect.keys and section.get(entry.key) is entry
            if is_read and entry.key not in _WORD_KEYS and entry.line not in reported:
                yield from _check_entry(entry, section)


def _check_entry(entry: CfgEntry, section: Section) -> Iterator[Problem]:
    key = entry.key
    items = entry.items()
    if key in LIST_KEYS and key not in _CHECKED_LISTS:
        return
    if section.dialect.strict and key not in LIST_KEYS and not re.fullmatch(r"[-.0-9]+", entry.value):
        return
    values = [item.integer if key in _WHOLE_KEYS else item.real for item in items]
    if key in LIST_KEYS:
        is_misread = any(map(_differs, items, values)) or (key == "scales" and 0 in values)
    else:
        is_misread = _differs(items[0], values[0]) or any(item.text for item in items[1:])
        values = values[:1]
    if is_misread:
        what = f"Darknet reads {key}={excerpt(entry.value)} as {','.join(map(format_number, values))}."
        yield codes.NUMBER.on_line(entry.line, what, _advice(key))


def _advice(key: str) -> str:
    if key == "steps":
        return "Write whole numbers of batches."
    if key in _WHOLE_KEYS:
        return "Write whole numbers, in plain digits."
    return "Write plain digits, with a point before the decimals."


def _differs(item: Item, value: float) -> bool:
    """Tell whether a value is not what its text looks like. C's suffix f and a remark in words change nothing."""
    rest = item.text[len(item.number) :]
    if not item.number:
        return bool(squeeze(item.text)) and item.text.lower() not in ("false", "no", "off")
    return value != item.real or not re.fullmatch(r"f?|\s*//.*|\s+[(A-Za-z]{2}.*", rest)
