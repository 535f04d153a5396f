"""Runs a model on the images of a data set, as its trainer validates it."""

import numpy as np

from ..core.errors import ImageError, LabelError
from ..core.threads import map_in_threads
from ..core.types import Floats
from ..core.wording import option
from ..dataset.model import BoxTable, Dataset
from ..dataset.photos import unlimited_pixels
from ..inference.detector import Detector
from ..inference.photos import opened
from ..inference.readers import FinalBoxes
from ..inference.selection import tabulate
from .results import Results

_MOST_KEPT = 300  # of one image, as in YOLOv5's val.py


def run_model(detector: Detector, dataset: Dataset) -> Results:
    """Return the predictions on every image, tied to the data set's rows."""
    most = max(_MOST_KEPT, 2 * int(dataset.box_counts.max()))

    def predict(row: int) -> BoxTable:
        path = dataset.images.paths[row]
        if not path:
            what = "The model must see this label's image, which is not here."
            raise LabelError(f"{what} Name the images' folder with {option('images')}.", dataset.name_of(row))
        try:
            with opened(path) as photo:
                return tabulate(detector.detect_for_scoring(photo, most), row)
        except ImageError as error:
            raise LabelError(error.message, path) from None

    with unlimited_pixels():
        boxes = BoxTable.concatenate(list(map_in_threads(predict, range(len(dataset)), "Running the model")))
    return Results(
        path=detector.model.network.path,
        images=dataset.images.paths,
        image_index=boxes.image_index,
        class_id=boxes.class_id,
        numbers=boxes.xywh,
        scores=boxes.scores.astype(float),
        names=dict(enumerate(detector.names or ())),
        is_uncut=not isinstance(detector.model.layout.read, FinalBoxes),
    )


def measure_seen_sizes(detector: Detector, photos: Floats) -> Floats:
    """Return the sizes of photos at the finest scale at which a model sees them, which is that of their tiles."""
    views = photos
    if detector.tiling:
        views = np.minimum(photos, detector.tiling.size)
    return photos / detector.model.place(views).scale


def describe_run(detector: Detector) -> str:
    """Say how a model is run."""
    model = detector.model
    lowest, nms = model.trainer.validation
    suppression = f"NMS at {nms}"
    if model.layout.is_final:
        suppression = "no further NMS"
    return f"Ran {detector.describe()}, with scores from {lowest} and {suppression}. It puts out {model.layout.title}."
