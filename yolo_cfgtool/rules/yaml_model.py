"""What YOLOv5 and YOLOv7 need of a model yaml to train it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..core import codes
from ..core.problems import Problem
from ..core.wording import counted
from ..dataset.text import not_utf_8
from ..trainers.loading import Loaded

if TYPE_CHECKING:
    from ..models.yolov5.config import YamlConfig


_AUXILIARY_HEADS = 4  # YOLOv7 measures the strides of this many, however many there are


def check(config: "YamlConfig") -> Iterator[Problem]:
    """Find what keeps the trainer from building the model."""
    title = config.trainer_record.title
    data = config.model.data
    yield from not_utf_8("", config.text)
    missing = [key for key in ("depth_multiple", "width_multiple") if type(data.get(key)) not in (int, float)]
    if missing:
        what = f"{title} needs a number as {' and '.join(f'`{key}`' for key in missing)}, and stops without it."
        yield codes.MODEL_KEY.on_line(
            1, what, f"Add the line `{missing[0]}: 1.0`, which leaves the layers as they are written."
        )
    for key in ("nc", "anchors"):
        if key not in data:
            yield codes.MODEL_KEY.on_line(
                1, f"{title} needs `{key}` at the top level, and stops without it.", "Add it."
            )
    head = config.heads[0]
    if head.kind == "IAuxDetect" and len(config.heads) != _AUXILIARY_HEADS:
        what = f"YOLOv7 builds IAuxDetect only with {_AUXILIARY_HEADS} heads, and this has {len(config.heads)}."
        yield codes.MODEL_KEY.on_line(config.model.head.line, what, "Use IDetect, without the auxiliary inputs.")


def check_classes(loaded: Loaded, config: "YamlConfig") -> Iterator[Problem]:
    """Find a class count in the head's own arguments that is not the data's."""
    if classes := loaded.project.classes:
        for entry in config.model.classes:
            if entry.key is None and entry.value != classes:
                what = f"The head has {counted(entry.value, 'class')} written into it, but the data has {classes}."
                yield codes.LITERAL_CLASSES.on_line(entry.line, what, "Write `nc` in place of the number.")
