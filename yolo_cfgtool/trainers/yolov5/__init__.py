"""YOLOv5, and YOLOv7, which descends from it."""

import os
import re
from collections.abc import Mapping, Sequence

from ...core import codes
from ...core.problems import Code
from ...core.types import Floats, MetricName, Resize
from ..trainer import STOPS, Damage, Loader, Outcome, Trainer, Writer

_IMAGES, _LABELS = f"{os.sep}images{os.sep}", f"{os.sep}labels{os.sep}"
_SKIPS = Outcome("skips the image")


class YoloV5(Trainer):
    name = "yolov5"
    title = "YOLOv5"
    family = "yolov5"
    outcomes: Mapping[Code, Outcome | None] = {
        codes.LIST_CRLF: None,
        codes.ENCODING: None,
        codes.LIST_BLANK: None,
        codes.REAL_CLASS: None,
        codes.POLYGON: None,
        codes.EMPTY_LINE: None,
        codes.LABEL_BOM: _SKIPS,
        codes.OUTSIDE: _SKIPS,
        codes.BLANK_LINE: _SKIPS,
        codes.LIST_BOM: Outcome("skips its first image"),
        codes.MISSING_LABEL: Outcome("takes it for background", "warning"),
        codes.MIXED_ROWS: Outcome("takes each box for two points"),
        codes.EMPTY_BOX: Outcome("drops it"),
        codes.DUPLICATE_ROW: Outcome("drops the copy", "warning"),
        codes.CLASS_RANGE: STOPS,
    }
    metric: MetricName = "fitness"
    resize: Resize = "letterbox"
    equal_heads = True
    drops_unmatched = True
    autoanchor = True
    command = ("python", "{script}", "--data", "{data}", "--cfg", "{config}", "--weights=", "--img", "{side}")
    weights_advice = "To start from trained weights, give them to --weights."
    size_flag = "--img"
    config_flag = "--cfg"
    image_formats = ("JPEG", "PNG", "BMP", "TIFF", "WebP")
    opens_ansi_paths = False
    exports_rows = True
    most_heads = 5
    cuts_weights = False
    smallest_image = 10
    most_pixels = 178_956_970  # Pillow's limit
    loads_cut_jpegs = False
    resaves_jpegs = True

    trusts_cache = False  # it loads a label cache without checking that it is up to date
    loads_arrays = True  # it loads a .npy file beside an image in place of the image

    # How it builds a model
    own_modules = "C3.*|BottleneckCSP|GhostBottleneck|DWConvTranspose2d|Segment"  # a pattern; no other fork has them
    torch_conv2d = True  # the arguments of nn.Conv2d start with the input channels
    orders_by_one_anchor = False  # its order check compares the first and the last anchor, not whole rows

    def loader(self) -> Loader:
        from .load import DataRules, YamlLoader

        rules = DataRules(
            polygon_columns=6, strict_rows=False, roots_paths=True, needs_class_count=False, replaces_every_dot=False
        )
        return YamlLoader(self.title, rules)

    def writer(self) -> Writer:
        from .export import YamlWriter

        return YamlWriter(self)

    def label_path(self, image: str) -> str:
        return _LABELS.join(image.rsplit(_IMAGES, 1)).rsplit(".", 1)[0] + ".txt"

    def with_bad_image(self, damage: Damage, image_format: str, split: str) -> str:
        if damage == "cut" and image_format == "JPEG" and self.loads_cut_jpegs:
            return f"{'trains on' if split == 'train' else 'scores'} boxes over the missing part"
        # Its first check, with Pillow, passes these. Then OpenCV fails on them.
        passes_check = damage == "undecodable" or (damage == "cut" and image_format in ("TIFF", "BMP"))
        return "crashes when it comes to the image" if passes_check else "skips the image"

    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        scales: Floats = size.max() / images.max(axis=1)
        return scales


class YoloV7(YoloV5):
    name = "yolov7"
    title = "YOLOv7"
    outcomes: Mapping[Code, Outcome | None] = {
        **YoloV5.outcomes,
        codes.EMPTY_LINE: _SKIPS,
        codes.ENCODING: STOPS,
        codes.DUPLICATE_ROW: _SKIPS,
    }
    one_class_is_objectness = True
    unsure_turns = ("TIFF",)
    loads_cut_jpegs = True
    resaves_jpegs = False
    trusts_cache = True
    loads_arrays = False
    own_modules = (
        "I(Aux)?Detect|IBin|IKeypoint|MP|SP|ReOrg|Chuncat|Shortcut|Foldcut|DownC|Ghost|(Ghost)?(Stem|SPPCSPC)"
        "|(Rep)?ResX?|RepBottleneck|RepConv(_OREPA)?|RobustConv2?|SwinTransformer2?Block|.*CSP[ABC]"
    )
    torch_conv2d = False
    orders_by_one_anchor = True

    def loader(self) -> Loader:
        from .load import DataRules, YamlLoader

        rules = DataRules(
            polygon_columns=8, strict_rows=True, roots_paths=False, needs_class_count=True, replaces_every_dot=True
        )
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
