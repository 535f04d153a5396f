"""From an image to its objects. `predict` and `evaluate` run models through this."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from ..core.options import ConfigOptions, FitOptions, NamesOptions, Thresholds, TileOptions
from ..core.tiles import choose_tiling
from ..core.types import PathArgument, Resize, Size, SizeArgument, TrainerName
from ..core.values import path_of, whole_number
from ..core.wording import counted, format_size
from ..dataset.photos import to_mode
from ..decoding.detections import Detections
from ..models.model import Config
from .merging import merge_views
from .model import ModelSettings, load_model
from .photos import ImageArgument, opened
from .selection import select_best_class, select_every_class


class Detector:
    """A trained model, to be called with one image at a time. It needs the `onnx` extra.

    Args:
        model: An ONNX file, or darknet's weights.
        config: The cfg of the weights, which by default is that of the same name or the project's. Or the config
            that decodes an export with raw heads.
        names: A file with the class names. By default the model's own, or the project's.
        size: The network's input, unless the model fixes it.
        resize: How an image is brought to that size. By default as the model's trainer does.
        trainer: The fork that trained darknet's weights. By default the project's, or else "alexeyab".
        threshold: The lowest score to keep.
        nms: The IoU above which a box gives way to a surer one of its class.
        tile: True to run on tiles of the input's size and on the whole image, another size for them, or False for
            the whole image alone. By default as the model was trained, where that is known.
        overlap: The share by which tiles overlap.
        threads: How many threads will call it at once. The cores are shared among them.

    Attributes:
        names: The class names in the order of their ids, or None if they are not known.
        size: The network's input, as width and height.

    Raises:
        ConfigError: Darknet's weights do not suit their cfg, or that holds something that cannot be computed.
        ResultsError: The model cannot be loaded, or is no detector.
    """

    def __init__(
        self,
        model: PathArgument,
        *,
        config: Config | PathArgument | None = None,
        names: PathArgument | None = None,
        size: SizeArgument | None = None,
        resize: Resize | None = None,
        trainer: TrainerName | None = None,
        threshold: float = Thresholds.threshold,
        nms: float = Thresholds.nms,
        tile: SizeArgument | bool | None = None,
        overlap: float | None = None,
        threads: int = 1,
    ) -> None:
        self.thresholds = Thresholds(threshold=threshold, nms=nms)
        tiles = TileOptions(tile=tile, overlap=overlap)
        settings = ModelSettings(
            config=config,
            options=ConfigOptions(size=size, trainer=trainer),
            names=NamesOptions(names=names).names,
            resize=FitOptions(resize=resize).resize,
        )
        self.model = load_model(path_of("model", model), settings, whole_number("threads", threads, 1, 1024))
        self.tiling = choose_tiling(tiles.tile, tiles.overlap, input_size=self.size, trained=self.model.tiling)

    def __repr__(self) -> str:
        return f"<Detector: {self.describe()}, {counted(self.model.layout.classes, 'class')}>"

    @property
    def names(self) -> tuple[str, ...] | None:
        """The class names in the order of their ids, or None if they are not known."""
        return self.model.names

    @property
    def size(self) -> Size:
        """The network's input, as width and height."""
        return self.model.size

    def __call__(self, image: ImageArgument) -> Detections:
        """Find the objects in an image.

        Args:
            image: A path, a Pillow image, or an array of uint8 with rows, columns and RGB.

        Returns:
            The boxes, the surest first. They are in pixels of the image as it is shown, and are clipped to it.

        Raises:
            ImageError: The image cannot be read.
        """
        with opened(image) as photo:
            return self.detect(photo)

    def detect(self, photo: Image.Image) -> Detections:
        """Find the objects in a photo that is upright already. Each has its best class."""
        nms = self._choose_nms(self.thresholds.nms)
        return self._run(photo, self.thresholds.threshold, nms, lambda found: select_best_class(found, nms))

    def detect_for_scoring(self, photo: Image.Image, most: int) -> Detections:
        """Find up to so many boxes as the trainer does to validate: down to a low score, and for every class."""
        lowest, usual_nms = self.model.trainer.validation
        nms = self._choose_nms(usual_nms)
        found = self._run(photo, lowest, nms, lambda found: select_every_class(found, lowest, nms, most))
        return found.take(np.arange(min(len(found), most)))

    def describe(self) -> str:
        """Say which model is run, and how images go into it."""
        model = self.model
        words = model.network.path
        if model.cfg:
            words += f" with {model.cfg}"
        words += f" at {format_size(model.size)}, {model.resize}"
        if self.tiling:
            words += f", on whole photos and on {self.tiling.describe()}"
        return words

    def _choose_nms(self, nms: float) -> float | None:
        if self.model.layout.is_final:
            return None
        return nms

    def _run(
        self, photo: Image.Image, lowest: float, nms: float | None, select: Callable[[Detections], Detections]
    ) -> Detections:
        if self.model.network.channels == 1:
            photo = to_mode(photo, "L")
        views = np.array([[0, 0, *photo.size]])
        if self.tiling:
            views = np.vstack([views, self.tiling.cut(photo.size)])
        parts = []
        for view in views:
            placement = self.model.place(view[2:] - view[:2], origin=view[:2])
            parts.append(select(self.model.run(photo, placement, lowest)).clip(view))
        if len(views) == 1:
            return parts[0]
        return merge_views(parts, views, nms)
