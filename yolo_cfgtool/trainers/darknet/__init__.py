"""The three forks of darknet."""

from collections.abc import Mapping

from ...core import codes
from ...core.problems import Code
from ...core.types import Floats, MetricName, Pair, Resize, Size
from ..trainer import STOPS, Damage, Loader, Outcome, Trainer, Writer
from .dialects import ALEXEYAB_CFG, HANK_AI_CFG, PJREDDIE_CFG, Dialect

_COCO_FOLDERS = ("train2014", "val2014", "train2017", "val2017")
_LABEL_FOLDERS = [(f"/images/{name}/", f"/labels/{name}/") for name in _COCO_FOLDERS] + [("/JPEGImages/", "/labels/")]
_LABEL_FOLDERS += [(old.replace("/", "\\"), new.replace("/", "\\")) for old, new in _LABEL_FOLDERS]
_SUFFIXES = {"jpg", "jpeg", "png", "bmp", "ppm", "tiff", "JPG", "JPEG", "PNG", "BMP", "PPM", "TIFF"}


class Darknet(Trainer):
    """What the forks have in common. Where they differ, the defaults are those of the two newer forks."""

    family = "darknet"
    outcomes: Mapping[Code, Outcome | None] = {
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
    metric: MetricName = "iou"
    resize: Resize = "stretch"
    floors_letterbox = True
    command: tuple[str, ...] = ("darknet", "detector", "train", "{data}", "{config}", "-map", "-dont_show")
    image_formats: tuple[str, ...] = ("JPEG", "PNG", "BMP", "TIFF", "WebP", "PNM")
    unsure_turns = ("TIFF", "WebP")

    # Weights hold the number of batches that they were trained for. Without -clear, training goes on from there.
    weights_advice = "To start from trained weights, put them after the cfg, and add -clear."

    dialect: Dialect
    trains_single_images = False  # it accepts batch=1
    channels: tuple[int, ...] = (1, 3)  # that it can train with
    # The layers that cannot follow when `random` changes the input's size.
    fixed_layers: tuple[str, ...] = (
        "activation",
        "connected",
        "empty",
        "gru",
        "history",
        "implicit",
        "local",
        "lstm",
        "rnn",
        "softmax",
    )

    def loader(self) -> Loader:
        from .load import DarknetLoader

        return DarknetLoader(self.title, self.dialect)

    def writer(self) -> Writer:
        from .export import DarknetWriter

        return DarknetWriter(self)

    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        scales: Floats = (size / images).min(axis=1)
        return scales

    def with_bad_image(self, damage: Damage, image_format: str, split: str) -> str:
        if damage == "cut" and image_format == "JPEG" and self.loads_cut_jpegs:
            return f"{'trains on' if split == 'train' else 'scores'} boxes over the missing part"
        return "stops"

    def smallest_box(self, size: Size) -> Pair:
        return 1 / size[0], 1 / size[1]

    def most_boxes(self, head_kind: str) -> int:
        """Return the default of `max`, which is the number of boxes that it loads of one image."""
        return 200


class AlexeyAB(Darknet):
    name = "alexeyab"
    title = "AlexeyAB's darknet"
    dialect = ALEXEYAB_CFG
    outcomes: Mapping[Code, Outcome | None] = {
        **Darknet.outcomes,
        codes.LIST_BLANK: None,
        codes.MISSING_LABEL: Outcome("takes it for background", "warning"),
        codes.CLASS_RANGE: Outcome("drops the box"),
    }

    def with_bad_image(self, damage: Damage, image_format: str, split: str) -> str:
        if damage == "cut" and image_format == "JPEG":
            return super().with_bad_image(damage, image_format, split)
        return (
            "crashes" if split == "train" else "goes on, and counts the image's boxes as missed, which lowers the mAP"
        )

    def label_path(self, image: str) -> str:
        if "mages" in image:  # most paths have none of these folders
            for old, new in _LABEL_FOLDERS:
                image = image.replace(old, new, 1)
        stem, _, suffix = image.strip().rpartition(".")
        return f"{stem}.txt" if suffix in _SUFFIXES else image


class HankAi(Darknet):
    name = "hank-ai"
    title = "hank-ai's darknet"
    dialect = HANK_AI_CFG
    outcomes: Mapping[Code, Outcome | None] = {
        **Darknet.outcomes,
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
    }

    def label_path(self, image: str) -> str:
        return (image.rpartition(".")[0] or image) + ".txt"


class Pjreddie(Darknet):
    name = "pjreddie"
    title = "pjreddie's darknet"
    dialect = PJREDDIE_CFG
    outcomes: Mapping[Code, Outcome | None] = {
        **Darknet.outcomes,
        codes.LIST_CRLF: Outcome("cannot open its images"),
        codes.NAMES: Outcome("", "warning"),  # it does not read them in training
        codes.CLASS_RANGE: Outcome("trains another slot's entries"),
    }
    resize = "letterbox"
    command = ("darknet", "detector", "train", "{data}", "{config}")
    validates = False
    image_formats = ("JPEG", "PNG", "BMP", "GIF", "PNM")
    turns_photos = False
    loads_cut_jpegs = False
    trains_single_images = True
    channels = (3,)
    fixed_layers = (*Darknet.fixed_layers, "batchnorm", "crnn", "deconvolutional", "dropout", "l2norm", "logistic")

    def label_path(self, image: str) -> str:
        # These words are replaced wherever they stand, even inside another word.
        for word in ("images", "JPEGImages", "raw"):
            image = image.replace(word, "labels", 1)
        for suffix in (".jpg", ".png", ".JPG", ".JPEG"):
            image = image.replace(suffix, ".txt", 1)
        return image

    def letterbox_scale(self, images: Floats, size: Floats) -> Floats:
        scales: Floats = size[images.argmax(axis=1)] / images.max(axis=1)
        return scales

    def smallest_box(self, size: Size) -> Pair:
        return 0.001, 0.001

    def most_boxes(self, head_kind: str) -> int:
        return 30 if head_kind == "region" else 90


ALEXEYAB, HANK_AI, PJREDDIE = AlexeyAB(), HankAi(), Pjreddie()
FORKS = (ALEXEYAB, HANK_AI, PJREDDIE)
