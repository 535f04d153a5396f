"""Runs a model on the images of a data set, as its trainer validates it."""

import numpy as np

from ..core.errors import LabelError
from ..core.threads import map_in_threads
from ..core.wording import format_size, option
from ..dataset.model import BoxTable, Dataset
from ..dataset.photos import UNDECODABLE, open_photo, unlimited_pixels
from ..inference.model import Model
from ..inference.readers import FinalBoxes
from ..inference.selection import select_every_class
from .results import Results

_MOST_KEPT = 300  # of one image, as in YOLOv5's val.py


def run_model(model: Model, dataset: Dataset) -> Results:
    """Return the predictions on every image, tied to the data set's rows."""
    most = max(_MOST_KEPT, 2 * int(dataset.box_counts.max()))

    def predict(row: int) -> BoxTable:
        photo = _read_photo(dataset, row, model.network.channels)
        size = photo.shape[1], photo.shape[0]
        lowest, nms = model.trainer.validation
        found = model.run(photo, model.place(size), lowest)
        found = select_every_class(found, lowest, None if model.layout.is_final else nms, most).clip()
        count = len(found)
        xywh = found.xywh / np.tile(size, 2)
        return BoxTable(np.full(count, row), found.class_ids, xywh, np.zeros(count, int), score=found.best_scores)

    with unlimited_pixels():
        boxes = BoxTable.concatenate(list(map_in_threads(predict, range(len(dataset)), "Running the model")))
    return Results(
        path=model.network.path,
        images=dataset.images.paths,
        image_index=boxes.image_index,
        class_id=boxes.class_id,
        numbers=boxes.xywh,
        scores=boxes.scores.astype(float),
        names=dict(enumerate(model.names or ())),
        is_uncut=not isinstance(model.layout.read, FinalBoxes),
    )


def describe_run(model: Model) -> str:
    """Say how a model is run."""
    lowest, nms = model.trainer.validation
    suppression = "no further NMS" if model.layout.is_final else f"NMS at {nms}"
    how = f"Ran {model.network.path} at {format_size(model.size)}, {model.resize}"
    return f"{how}, with scores from {lowest} and {suppression}. It puts out {model.layout.title}."


def _read_photo(dataset: Dataset, row: int, channels: int) -> np.ndarray:
    images = dataset.images
    assert images.headers is not None
    if not images.paths[row]:
        what = "The model must see this label's image, which is not here."
        raise LabelError(f"{what} Name the images' folder with {option('images')}.", dataset.name_of(row))
    try:
        photo = open_photo(
            images.paths[row], int(images.headers["orientation"][row]), mode="L" if channels == 1 else "RGB"
        )
    except UNDECODABLE:
        raise LabelError("This image is damaged. Replace it, or remove it from the set.", images.paths[row]) from None
    return np.atleast_3d(np.asarray(photo))
