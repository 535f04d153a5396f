"""YOLOv5, and YOLOv7, which descends from it."""

import os
import re
from collections.abc import Mapping, Sequence

from ...core.rules import Fault, Rule
from ...core.types import Floats, MetricName, Resize
from ..trainer import STOPS, Loader, Outcome, Trainer, Writer

_IMAGES, _LABELS = f"{os.sep}images{os.sep}", f"{os.sep}labels{os.sep}"
_SKIPS = Outcome("skips the image")


class YoloV5(Trainer):
    name = "yolov5"
    title = "YOLOv5"
    family = "yolov5"
    outcomes: Mapping[Rule, Outcome | None] = {
        Fault.LIST_CRLF: None,
        Fault.LIST_BLANK: None,
        Fault.REAL_CLASS: None,
        Fault.POLYGON: None,
        Fault.EMPTY_LINE: None,
        Fault.BAD_IMAGE: _SKIPS,
        Fault.TRUNCATED_IMAGE: _SKIPS,
        Fault.LABEL_BOM: _SKIPS,
        Fault.OUTSIDE: _SKIPS,
        Fault.BLANK_LINE: _SKIPS,
        Fault.LIST_BOM: Outcome("skips its first image"),
        Fault.MISSING_LABEL: Outcome("takes it for background", "warning"),
        Fault.MIXED_ROWS: Outcome("takes each box for two points"),
        Fault.EMPTY_BOX: Outcome("drops it"),
        Fault.DUPLICATE_ROW: Outcome("drops the copy", "warning"),
        Fault.CLASS_RANGE: STOPS,
    }
    metric: MetricName = "fitness"
    resize: Resize = "letterbox"
    equal_heads = True
    drops_unmatched = True
    autoanchor = True
    command = ("python", "{script}", "--data", "{data}", "--cfg", "{config}", "--weights", "", "--img", "{side}")
    size_flag = "--img"
    config_flag = "--cfg"
    image_formats = ("JPEG", "PNG", "BMP", "TIFF", "WebP")
    turned_orientations = (6, 8)
    smallest_image = 10
    loads_cut_jpegs = False

    # How it builds a model
    own_modules = "C3.*|BottleneckCSP|GhostBottleneck|DWConvTranspose2d|Segment"  # a pattern; no other fork has them
    torch_conv2d = True  # the arguments of nn.Conv2d start with the input channels
    orders_by_one_anchor = False  # its order check compares the first and the last anchor, not whole rows

    def loader(self) -> Loader:
        from .load import DataRules, YamlLoader

        rules = DataRules(polygon_columns=6, strict_rows=False, roots_paths=True, needs_class_count=False)
        return YamlLoader(self.title, rules)

    def writer(self) -> Writer:
        from .export import YamlWriter

        return YamlWriter(self)

    def label_path(self, image: str) -> str:
        return _LABELS.join(image.rsplit(_IMAGES, 1)).rsplit(".", 1)[0] + ".txt"

    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        scales: Floats = size.max() / images.max(axis=1)
        return scales


class YoloV7(YoloV5):
    name = "yolov7"
    title = "YOLOv7"
    outcomes: Mapping[Rule, Outcome | None] = {
        **YoloV5.outcomes,
        Fault.EMPTY_LINE: _SKIPS,
        Fault.DUPLICATE_ROW: _SKIPS,
        Fault.TRUNCATED_IMAGE: Outcome("trains on boxes over the missing part"),
    }
    one_class_is_objectness = True
    loads_cut_jpegs = True
    own_modules = (
        "I(Aux)?Detect|IBin|IKeypoint|MP|SP|ReOrg|Chuncat|Shortcut|Foldcut|DownC|Ghost|(Ghost)?(Stem|SPPCSPC)"
        "|(Rep)?ResX?|RepBottleneck|RepConv(_OREPA)?|RobustConv2?|SwinTransformer2?Block|.*CSP[ABC]"
    )
    torch_conv2d = False
    orders_by_one_anchor = True

    def loader(self) -> Loader:
        from .load import DataRules, YamlLoader

        rules = DataRules(polygon_columns=8, strict_rows=True, roots_paths=False, needs_class_count=True)
        return YamlLoader(self.title, rules)

    def label_path(self, image: str) -> str:
        return image.replace(_IMAGES, _LABELS, 1).rsplit(".", 1)[0] + ".txt"


YOLOV5, YOLOV7 = YoloV5(), YoloV7()


def module_owner(module: str) -> YoloV5 | None:
    """Return the trainer that has this module of a model yaml, if only one of them has it."""
    return next((trainer for trainer in (YOLOV5, YOLOV7) if re.fullmatch(trainer.own_modules, module)), None)


def likely_trainer(modules: Sequence[str]) -> YoloV5:
    """Guess the trainer of a model from its head, which is the last module, or else from its other modules."""
    if owner := module_owner(modules[-1]):
        return owner
    owners = {owner for module in set(modules) if (owner := module_owner(module))}
    return owners.pop() if len(owners) == 1 else YOLOV5
