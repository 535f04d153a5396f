"""A trained model that is ready to run, with all that its trainer does around the network."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ..core import limits
from ..core.errors import ResultsError
from ..core.options import ConfigOptions
from ..core.placement import Placement
from ..core.tiles import Tiling
from ..core.types import PathArgument, Resize, Size
from ..core.wording import option
from ..core.wrong_kind import is_darknet_weights, refuse_other_kinds
from ..decoding.detections import Detections
from ..exporting.files import find_darknet_model, read_names_for
from ..exporting.graph import build_graph
from ..models import as_config, read_config_with_anchors
from ..models.model import Config
from ..models.trained import class_names
from ..models.trained.export_record import ExportRecord, read_record
from ..trainers import HANK_AI, YOLOV5, Trainer
from .layouts import Layout, find_layout
from .network import Network
from .pixels import fill_input
from .readers import BoxesAndScores, DecodedRows, RawHeads, UnreadableError


class ModelSettings(NamedTuple):
    """What the caller says about a model. None leaves it to the model's own files."""

    config: Config | PathArgument | None
    options: ConfigOptions  # its trainer and size
    names: str | None
    resize: Resize | None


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
    tiling: Tiling | None = None  # that it was trained on
    cfg: str | None = None  # the path of the cfg that darknet's weights were read with

    @property
    def nms_power(self) -> float | None:
        """The power of the distance term in its trainer's NMS, if that has one."""
        if self.config is None:
            return None
        return self.config.heads[-1].decoding.nms_power

    def place(self, images: ArrayLike, origin: ArrayLike = (0, 0)) -> Placement:
        """Return where images of some sizes lie in the input. With an `origin`, they are tiles that start there."""
        placement = self.trainer.place_for_inference(images, self.size, self.resize)
        placement = placement._replace(origin=np.asarray(origin, float))
        if self.trainer.aligns_corners:
            return placement  # darknet takes half a pixel of padding off its boxes where the padding is odd
        return placement.in_whole_pixels()

    def run(self, photo: Image.Image, placement: Placement, lowest: float) -> Detections:
        """Return the boxes that score `lowest` or more, in pixels of the photo. None is suppressed or clipped."""
        outputs = self.network.run(fill_input(photo, placement, self.size, self.trainer))
        try:
            found = self.layout.read(outputs, lowest)
        except UnreadableError as error:
            raise self.network.refuse(str(error)) from None
        xywh = found.xywh.astype(np.float64).clip(-limits.PIXELS, limits.PIXELS)  # a size may overflow
        return replace(found, xywh=placement.to_image(xywh), image_size=photo.size, nms_power=self.nms_power)


def load_model(path: str, settings: ModelSettings, threads: int) -> Model:
    """Load an ONNX file or darknet's weights, which so many `threads` will run at once."""
    refuse_other_kinds(path, "a model to run", ["onnx", "weights"], ResultsError)
    if is_darknet_weights(path):
        found = find_darknet_model(path, config=settings.config, options=settings.options, names=settings.names)
        network = Network(path, build_graph(found).content, threads=threads)
        record = read_record(network.metadata, path)
        assert record is not None
        model = replace(_load_own_export(network, record), cfg=found.config.path)
    else:
        network = Network(path, threads=threads)
        if record := read_record(network.metadata, path):
            model = _load_own_export(network, record)
        else:
            model = _load_other_export(network, settings)
        if settings.names is not None:
            model = replace(model, names=read_names_for(settings.names, model.layout.classes))
    return replace(model, resize=settings.resize or model.resize)


def _load_own_export(network: Network, record: ExportRecord) -> Model:
    config = record.to_config(network.path, network.names)
    layout = Layout("rows with objectness", DecodedRows(has_objectness=True, classes=record.classes), record.classes)
    if record.raw:
        layout = Layout("raw heads", RawHeads(config), record.classes)
    return Model(
        network=network,
        layout=layout,
        size=config.size,
        resize=config.resize,
        trainer=config.trainer_record,
        names=config.names,
        config=config,
        tiling=record.tiling,
    )


def _load_other_export(network: Network, settings: ModelSettings) -> Model:
    config = read_config_with_anchors(settings.config, settings.options.trainer)
    if config and config.format == "cfg" and "stride" in network.metadata:
        config = None  # YOLOv5 or ultralytics wrote this, so the cfg is that of the model that it is compared with
    size = network.size or settings.options.size
    if size is None and config:
        size = config.traced_size
    if size is None:
        raise ResultsError(f"This model runs at any size. Pass {option('size')}, such as 640.", network.path)
    if config:
        config = as_config(config, size)
    layout = find_layout(network, size, config)
    trainer: Trainer = YOLOV5
    resize = layout.resize
    if config:
        trainer = config.trainer_record
        resize = config.resize
    elif isinstance(layout.read, BoxesAndScores):
        trainer = HANK_AI
    return Model(
        network=network,
        layout=layout,
        size=size,
        resize=resize,
        trainer=trainer,
        names=class_names(network.names),
        config=config,
    )
