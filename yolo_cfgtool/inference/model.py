"""A trained model that is ready to run, with all that its trainer does around the network."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import ResultsError
from ..core.placement import Placement
from ..core.types import Resize, Size
from ..core.wording import option
from ..decoding.detections import Detections
from ..models import as_config
from ..models.model import Config
from ..trainers import HANK_AI, YOLOV5, Trainer
from .layouts import Layout, find_layout
from .network import Network
from .pixels import Pixels, fill_input
from .readers import BoxesAndScores, UnreadableError


@dataclass(frozen=True, eq=False)
class Model:
    """A network, and how images go into it and boxes come out."""

    network: Network
    layout: Layout
    size: Size
    resize: Resize
    trainer: Trainer
    names: tuple[str, ...] | None
    config: Config | None  # at `size`

    @property
    def nms_power(self) -> float | None:
        """The power of the distance term in its trainer's NMS, if that has one."""
        return self.config.heads[-1].decoding.nms_power if self.config else None

    def place(self, images: ArrayLike) -> Placement:
        """Return where images of some sizes lie in the input."""
        placement = self.trainer.place_for_inference(images, self.size, self.resize)
        if self.trainer.aligns_corners:
            return placement  # darknet takes half a pixel of padding off its boxes where the padding is odd
        return placement.in_whole_pixels()

    def run(self, photo: Pixels, placement: Placement, lowest: float) -> Detections:
        """Return the boxes that score `lowest` or more, in pixels of the photo. None is suppressed or clipped."""
        outputs = self.network.run(fill_input(photo, placement, self.size, self.trainer))
        try:
            found = self.layout.read(outputs, lowest)
        except UnreadableError as error:
            raise self.network.refuse(str(error)) from None
        xywh = placement.to_image(found.xywh.astype(np.float64))
        return replace(found, xywh=xywh, image_size=(photo.shape[1], photo.shape[0]), nms_power=self.nms_power)


def load_model(path: str, config: Config | None, size: Size | None, resize: Resize | None) -> Model:
    """Load an ONNX file.

    Args:
        path: The file.
        config: What it was trained from, which only raw heads need.
        size: Its input, where the file leaves that free.
        resize: How an image is brought to that size. By default as its trainer does.
    """
    network = Network(path)
    size = network.size or size or (config.traced_size if config else None)
    if size is None:
        raise ResultsError(f"This model runs at any size. Pass {option('size')}, such as 640.", path)
    if config:
        config = as_config(config, size)
    layout = find_layout(network, size, config)
    if config:
        trainer = config.trainer_record
        usual_resize = config.resize
    else:
        trainer = HANK_AI if isinstance(layout.read, BoxesAndScores) else YOLOV5
        usual_resize = layout.resize
    return Model(
        network=network,
        layout=layout,
        size=size,
        resize=resize or usual_resize,
        trainer=trainer,
        names=network.names,
        config=config,
    )
