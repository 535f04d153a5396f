"""The three forks of darknet."""

from dataclasses import replace

from ..rules import Fault, Lint, Rule
from .dialects import ALEXEYAB_CFG, HANK_AI_CFG, PJREDDIE_CFG
from .trainer import STOPS, Outcome, Trainer

_MIRRORED = [
    (f"/images/{split}{year}/", f"/labels/{split}{year}/") for year in (2014, 2017) for split in ("train", "val")
]
_MIRRORED += [("/JPEGImages/", "/labels/")]
_MIRRORED += [(old.replace("/", "\\"), new.replace("/", "\\")) for old, new in _MIRRORED]
_TRAIN = ("darknet", "detector", "train", "{data}", "{config}")
_SUFFIXES = {spell(name) for name in ("jpg", "jpeg", "png", "bmp", "ppm", "tiff") for spell in (str.lower, str.upper)}


def _alexeyab_label(image: str) -> str:
    for old, new in _MIRRORED if "mages" in image else ():
        image = image.replace(old, new, 1)
    stem, _, suffix = image.strip().rpartition(".")
    return f"{stem}.txt" if suffix in _SUFFIXES else image


def _pjreddie_label(image: str) -> str:
    """These are replaced wherever they stand, even inside a word."""
    for old in ("images", "JPEGImages", "raw"):
        image = image.replace(old, "labels", 1)
    for old in (".jpg", ".png", ".JPG", ".JPEG"):
        image = image.replace(old, ".txt", 1)
    return image


_OUTCOMES: dict[Rule, Outcome | None] = {
    Lint.ACTIVATION: Outcome("uses ReLU"),
    Lint.UNKNOWN_KEY: Outcome("ignores it", "warning"),
    Fault.LIST_BOM: Outcome("cannot open its first image"),
    Fault.LIST_CRLF: None,
    Fault.LIST_BLANK: STOPS,
    Fault.BAD_IMAGE: STOPS,
    Fault.TRUNCATED_IMAGE: Outcome("trains on boxes over the missing part"),
    Fault.MISSING_LABEL: STOPS,
    Fault.LABEL_BOM: Outcome("finds no boxes there"),
    Fault.REAL_CLASS: Outcome("shifts every field after it"),
    Fault.POLYGON: Outcome("takes the first four numbers for a box"),
    Fault.EMPTY_BOX: Outcome("drops it"),
    Fault.DUPLICATE_ROW: Outcome("loads the box twice", "warning"),
    **dict.fromkeys((Fault.MIXED_ROWS, Fault.OUTSIDE, Fault.BLANK_LINE, Fault.EMPTY_LINE)),
}

ALEXEYAB = Trainer(
    "alexeyab",
    "AlexeyAB's darknet",
    "darknet",
    _OUTCOMES
    | {
        Fault.LIST_BLANK: None,
        Fault.MISSING_LABEL: Outcome("takes it for background", "warning"),
        Fault.CLASS_RANGE: Outcome("drops the box"),
    },
    metric="iou",
    resize="stretch",
    letterbox_scale=lambda images, size: (size / images).min(1),
    floors_letterbox=True,
    dialect=ALEXEYAB_CFG,
    command=(*_TRAIN, "-map", "-dont_show"),
    label_path=_alexeyab_label,
    smallest_box=lambda size: (1 / size[0], 1 / size[1]),
    most_boxes=lambda in_cells: 200,
)
HANK_AI = replace(
    ALEXEYAB,
    name="hank-ai",
    title="hank-ai's darknet",
    outcomes={
        **_OUTCOMES,
        **dict.fromkeys((Lint.ACTIVATION, Lint.UNKNOWN_KEY, Lint.UNKNOWN_LAYER, Lint.DUPLICATE_KEY), STOPS),
        **dict.fromkeys((Fault.EMPTY_BOX, Fault.CLASS_RANGE), STOPS),
        Lint.HEADER_COMMENT: None,
    },
    dialect=HANK_AI_CFG,
    label_path=lambda image: (image.rpartition(".")[0] or image) + ".txt",
)
PJREDDIE = replace(
    ALEXEYAB,
    name="pjreddie",
    title="pjreddie's darknet",
    outcomes=_OUTCOMES
    | {
        Fault.LIST_CRLF: Outcome("cannot open its images"),
        Fault.TRUNCATED_IMAGE: STOPS,
        Fault.CLASS_RANGE: Outcome("trains another slot's entries"),
    },
    resize="letterbox",
    letterbox_scale=lambda images, size: size[images.argmax(1)] / images.max(1),
    dialect=PJREDDIE_CFG,
    command=_TRAIN,
    label_path=_pjreddie_label,
    image_formats=("JPEG", "PNG", "BMP", "GIF", "PNM"),
    turned_orientations=(),
    loads_cut_jpegs=False,
    smallest_box=lambda size: (0.001, 0.001),
    most_boxes=lambda in_cells: 30 if in_cells else 90,
    trains_single_images=True,
    validates=False,
)
