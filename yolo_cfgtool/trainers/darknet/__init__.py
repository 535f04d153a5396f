"""The three forks of darknet."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...core import codes
from ...core.placement import fit_inside, fit_inside_floored, fit_longer_side
from ..trainer import STOPS, Damage, Outcome, Trainer
from .dialects import ALEXEYAB_CFG, HANK_AI_CFG, PJREDDIE_CFG, Dialect

_COCO_FOLDERS = ("train2014", "val2014", "train2017", "val2017")
_LABEL_FOLDERS = [(f"/images/{name}/", f"/labels/{name}/") for name in _COCO_FOLDERS] + [("/JPEGImages/", "/labels/")]
_LABEL_FOLDERS += [(old.replace("/", "\\"), new.replace("/", "\\")) for old, new in _LABEL_FOLDERS]
_SUFFIXES = {"jpg", "jpeg", "png", "bmp", "ppm", "tiff", "JPG", "JPEG", "PNG", "BMP", "PPM", "TIFF"}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Darknet(Trainer):
    """A fork of darknet."""

    dialect: Dialect
    trains_single_images: bool  # it accepts batch=1
    channels: tuple[int, ...]  # that it can train with
    fixed_layers: tuple[str, ...]  # that cannot follow when `random` changes the input's size
    random_is_square: bool  # `random` takes squares of its own. Else it scales the cfg's shape
    most_boxes: Callable[[str], int]  # that it loads of one image by default, given the kind of head


def _alexeyab_label(image: str) -> str:
    if "mages" in image:  # most paths have none of these folders
        for old, new in _LABEL_FOLDERS:
            image = image.replace(old, new, 1)
    stem, _, suffix = image.strip().rpartition(".")
    return f"{stem}.txt" if suffix in _SUFFIXES else image


def _hank_ai_label(image: str) -> str:
    return (image.rpartition(".")[0] or image) + ".txt"


def _pjreddie_label(image: str) -> str:
    # These words are replaced wherever they stand, even inside another word.
    for word in ("images", "JPEGImages", "raw"):
        image = image.replace(word, "labels", 1)
    for suffix in (".jpg", ".png", ".JPG", ".JPEG"):
        image = image.replace(suffix, ".txt", 1)
    return image


def _crashes_or_misses(damage: Damage, image_format: str, split: str) -> str:
    return "crashes" if split == "train" else "goes on, and counts the image's boxes as missed, which lowers the mAP"


_OUTCOMES = {
    codes.ACTIVATION: Outcome("uses ReLU"),
    codes.UNKNOWN_KEY: Outcome("ignores it", None),
    codes.MISSPELT_KEY: Outcome("ignores it", None),
    codes.LIST_BOM: Outcome("cannot open its first image"),
    codes.LIST_CRLF: None,
    codes.VALIDATION_LIST: None,
    codes.LAYER_SETTINGS: STOPS,
    codes.UNSUITED_LAYER: None,
    codes.CUTMIX: Outcome("ignores it here", "warning"),
    codes.ENCODING: None,
    codes.LIST_BLANK: STOPS,
    codes.MISSING_LABEL: STOPS,
    codes.LABEL_BOM: Outcome("finds no boxes there"),
    codes.REAL_CLASS: Outcome("shifts every field after it"),
    codes.POLYGON: Outcome("takes the first four numbers for a box"),
    codes.EMPTY_BOX: Outcome("drops it"),
    codes.DUPLICATE_ROW: Outcome("loads the box twice", "warning"),
    codes.MIXED_ROWS: None,
    codes.OUTSIDE: None,
    codes.BLANK_LINE: None,
    codes.EMPTY_LINE: None,
}

ALEXEYAB = Darknet(
    name="alexeyab",
    title="AlexeyAB's darknet",
    dialect=ALEXEYAB_CFG,
    outcomes={
        **_OUTCOMES,
        codes.LIST_BLANK: None,
        codes.MISSING_LABEL: Outcome("takes it for background", "warning"),
        codes.CLASS_RANGE: Outcome("drops the box"),
    },
    metric="iou",
    resize="stretch",
    training_letterbox=fit_inside,
    inference_letterbox=fit_inside_floored,
    aligns_corners=True,
    padding_grey=0.5,
    validation=(0.005, 0.45),
    command=("darknet", "detector", "train", "{data}", "{config}", "{weights}", "-map", "-dont_show"),
    label_path=_alexeyab_label,
    smallest_box=lambda size: (1 / size[0], 1 / size[1]),
    most_boxes=lambda head_kind: 200,
    image_formats=("JPEG", "PNG", "BMP", "TIFF", "WebP", "PNM"),
    with_bad_image=_crashes_or_misses,
    random_is_square=False,
    trains_single_images=False,
    channels=(1, 3),
    fixed_layers=("activation", "connected", "empty", "gru", "history", "implicit", "local", "lstm", "rnn", "softmax"),
)

HANK_AI = replace(
    ALEXEYAB,
    name="hank-ai",
    title="hank-ai's darknet",
    dialect=HANK_AI_CFG,
    outcomes={
        **_OUTCOMES,
        codes.ACTIVATION: STOPS,
        codes.UNKNOWN_KEY: STOPS,
        codes.MISSPELT_KEY: STOPS,
        codes.UNKNOWN_LAYER: STOPS,
        codes.DUPLICATE_KEY: STOPS,
        codes.CONFLICTING_KEY: STOPS,
        codes.HEADER_COMMENT: None,
        codes.CUTMIX: STOPS,
        codes.UNSUITED_LAYER: STOPS,
        codes.VALIDATION_LIST: Outcome("stops when it first measures the mAP"),
        codes.EMPTY_BOX: STOPS,
        codes.CLASS_RANGE: STOPS,
    },
    aligns_corners=False,
    label_path=_hank_ai_label,
    with_bad_image=lambda damage, image_format, split: "stops",
)

PJREDDIE = replace(
    HANK_AI,
    name="pjreddie",
    title="pjreddie's darknet",
    dialect=PJREDDIE_CFG,
    outcomes={
        **_OUTCOMES,
        codes.LIST_CRLF: Outcome("cannot open its images"),
        codes.NAMES: Outcome("", "warning"),  # it does not read them in training
        codes.CLASS_RANGE: Outcome("trains another slot's entries"),
    },
    resize="letterbox",
    training_letterbox=fit_longer_side,
    aligns_corners=True,
    command=("darknet", "detector", "train", "{data}", "{config}", "{weights}"),
    validates=False,
    label_path=_pjreddie_label,
    smallest_box=lambda size: (0.001, 0.001),
    most_boxes=lambda head_kind: 30 if head_kind == "region" else 90,
    image_formats=("JPEG", "PNG", "BMP", "GIF", "PNM"),
    turns_photos=False,
    loads_cut_jpegs=False,
    random_is_square=True,
    trains_single_images=True,
    channels=(3,),
    fixed_layers=(*ALEXEYAB.fixed_layers, "batchnorm", "crnn", "deconvolutional", "dropout", "l2norm", "logistic"),
)

FORKS = (ALEXEYAB, HANK_AI, PJREDDIE)
