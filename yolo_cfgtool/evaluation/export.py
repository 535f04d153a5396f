"""Runs an ONNX export on a data set's images, as its trainer would."""

import ast
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..core import limits
from ..core.boxes import from_corners, unsuppressed
from ..core.errors import LabelError, ResultsError
from ..core.extras import required
from ..core.files import read_first_bytes
from ..core.options import DecodeOptions
from ..core.progress import track
from ..core.types import Floats, Ints, Resize, Size
from ..core.wording import SPELLING, format_size, option
from ..dataset.headers import UNDECODABLE, open_photo, unlimited_pixels
from ..dataset.model import Dataset
from ..decoding.decoding import detections_of, head_values
from ..models import read_config
from ..models.model import Config
from .predictions import Predictions, Results, in_rows

# These are as YOLOv5's val.py has them.
LOWEST_SCORE = 0.001
NMS_IOU = 0.6

_MOST_KEPT = 300  # of one image, as in val.py
_MOST_CANDIDATES = 30_000
_GREY = 114
_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}


class RawBoxes(NamedTuple):
    """Predictions, with a row for each box and class."""

    xywh: Floats
    class_id: Ints
    scores: Floats


class Export:
    """A detector in an ONNX file.

    Args:
        path: The file.
        config: What it was trained from, which only raw heads need.
        size: Its input, where the file leaves that free.
        resize: How an image is brought to that size. By default as the config's trainer does, or else letterboxed.
    """

    def __init__(self, path: str, config: Config | None, size: Size | None, resize: Resize | None) -> None:
        self.path = path
        self._session = _session_of(path)
        self._metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._input = self._session.get_inputs()[0]
        shape = self._image_shape()
        self._batch = shape[0] or 1
        self._has_channels_last = shape[1] not in (1, 3)
        height, width, self._channels = shape[1:] if self._has_channels_last else (*shape[2:], shape[1])
        fixed = (width, height) if width and height else size or (config and config.traced_size)
        if not fixed:
            raise ResultsError(f"This model runs at any size. Pass {option('size')}, such as 640.", path)
        self.size: Size = fixed
        self.resize: Resize = resize or (config.resize if config else "letterbox")
        self._config = config and read_config(config.path, config.options.but(size=fixed), config.text or None)
        self.names = self._names()
        self.has_nms = False  # which only its output shows

    def _image_shape(self) -> list[int | None]:
        """Return the shape of the input, with None for a free side. Refuse a model of another task."""
        shape = [side if isinstance(side, int) and side > 0 else None for side in self._input.shape]
        is_image = len(shape) == 4 and {shape[1], shape[3]} & {1, 3} and self._input.type in _INPUT_TYPES
        if not is_image or len(self._session.get_inputs()) > 1:
            raise self._no_detector(f"It takes {self._input.type} of shape {self._input.shape}, not one image.")
        if self._metadata.get("task") in ("classify", "obb"):
            raise self._no_detector(f"Its task is {self._metadata['task']}.")
        return shape

    def _names(self) -> dict[int, str] | None:
        names = self._stated("names")
        names = list(names.values()) if isinstance(names, dict) else names
        return dict(enumerate(map(str, names))) if isinstance(names, list) else None

    def run(self, dataset: Dataset) -> Predictions:
        """Return the predictions on every image."""
        most = max(_MOST_KEPT, 2 * int(dataset.box_counts.max()))
        # One image is decoded while another is run.
        with unlimited_pixels(), ThreadPoolExecutor(2, initializer=SPELLING.set, initargs=(SPELLING.get(),)) as pool:
            found = pool.map(lambda row: self._predict(_photo(dataset, row), most), range(len(dataset)))
            try:
                parts = [next(found) for _ in track(range(len(dataset)), "Running the model")]
            finally:
                pool.shutdown(cancel_futures=True)
        rows = np.arange(len(dataset))
        image_of_box = rows.repeat([len(part.scores) for part in parts])
        xywh, class_id, scores = map(np.concatenate, zip(*parts, strict=True))
        results = Results(self.path, (), image_of_box, class_id, xywh, scores.astype(float), names=self.names)
        return replace(in_rows(results, dataset, rows, []), is_uncut=not self.has_nms)

    def _predict(self, photo: Image.Image, most: int) -> RawBoxes:
        pixels, corner, inner = placed_photo(photo, self.size, self.resize)
        outputs = self._outputs(pixels.convert("L") if self._channels == 1 else pixels)
        found = self._suppressed_inside(outputs[0])
        self.has_nms = found is not None
        found = found or _best(*self._candidates(outputs), most)
        centres = (found.xywh[:, :2] - corner) / inner
        half = found.xywh[:, 2:] / inner / 2
        return found._replace(xywh=from_corners(np.column_stack([centres - half, centres + half]).clip(0, 1)))

    def _outputs(self, image: Image.Image) -> list[Floats]:
        pixels = np.asarray(image).reshape(1, image.height, image.width, -1)
        batch = np.ascontiguousarray(pixels if self._has_channels_last else pixels.transpose(0, 3, 1, 2))
        if self._input.type != "tensor(uint8)":
            batch = (batch / np.float32(255)).astype(_INPUT_TYPES[self._input.type], copy=False)
        try:
            outputs = self._session.run(None, {self._input.name: batch.repeat(self._batch, 0)})
        except Exception as error:  # onnxruntime's errors share no other base
            what = f"This cannot be run at {format_size(self.size)} ({_reason(error)})."
            raise ResultsError(f"{what} Give a size that is a multiple of its coarsest stride.", self.path) from None
        if not all(isinstance(output, np.ndarray) and output.dtype.kind == "f" for output in outputs):
            raise self._no_detector("An output holds no real numbers. Export it with outputs of float.")
        if any(output.size and np.isnan(output.max()) for output in outputs):
            raise ResultsError("The model's output holds NaN. Check the weights, and export it again.", self.path)
        return [np.asarray(output, np.float32) for output in outputs]

    def _suppressed_inside(self, output: Floats) -> RawBoxes | None:
        """Read the output of a model that does its own NMS, if it is one."""
        if output.ndim == 2 and output.shape[1] == 7 and (output[:, [0, 5]] % 1 == 0).all():  # YOLOv7's
            rows = output[output[:, 0] == 0][:, [1, 2, 3, 4, 6, 5]]
        elif output.ndim == 3 and self._has_own_nms(output[0]):
            rows = output[0]
        else:
            return None
        rows = rows[rows[:, 4] > LOWEST_SCORE]
        return RawBoxes(from_corners(rows[:, :4]), rows[:, 5].astype(int), rows[:, 4])

    def _has_own_nms(self, rows: Floats) -> bool:
        if "task" in self._metadata:  # the ultralytics package says so
            arguments = self._stated("args")
            if self._stated("end2end") is True or (isinstance(arguments, dict) and arguments.get("nms")):
                return True
        return rows.shape[1] == 6 and bool((rows[:, 5] % 1 == 0).all() and (rows[:, 2:4] >= rows[:, :2]).all())

    def _candidates(self, outputs: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Return the boxes in pixels of the input, and each one's score for every class."""
        if outputs[0].ndim > 3:
            if self._config is None:
                what = "This puts out raw heads, which only its anchors turn into boxes."
                raise ResultsError(f"{what} Pass {option('config')} with its cfg, yaml or checkpoint.", self.path)
            options = DecodeOptions(resize="stretch")
            heads = [output[:1] for output in outputs]
            found = detections_of(head_values(heads, self._config, options), self._config, options)
            return found.xywh, found.scores
        if outputs[0].ndim < 3 or min(outputs[0].shape[1:]) < 5:
            raise self._no_detector(f"Its output has the shape {outputs[0].shape}, which holds no boxes.")
        masks = outputs[1].shape[1] if len(outputs) == 2 and outputs[1].ndim == 4 else 0
        return self._decoded(outputs[0][0], masks)

    def _decoded(self, rows: Floats, masks: int) -> tuple[Floats, Floats]:
        """Read rows that the model has decoded itself. They may end with the coefficients of so many masks."""
        is_anchor_free = "task" in self._metadata or len(rows) < rows.shape[1]
        rows, first = (rows.T, 4) if is_anchor_free else (rows, 5)
        end = min(first + len(self.names), rows.shape[1]) if self.names else rows.shape[1] - masks
        if not is_anchor_free:
            rows = rows[rows[:, 4] > LOWEST_SCORE]
        if _is_quantised_whole(rows[:, :4], rows[:, 4:end]):
            rows = rows[:0]
        scores = rows[:, first:end]
        if len(rows) and (not scores.size or scores.min() < -0.02 or scores.max() > 1.02 or rows[:, :4].max() <= 2):
            raise self._no_detector("Its output does not hold boxes in pixels, with scores from 0 to 1.")
        if is_anchor_free:
            return rows[:, :4], scores
        # YOLOv7 trains no score for a single class. Its exports are those without names.
        is_objectness = self._config.trainer_record.one_class_is_objectness if self._config else not self.names
        return rows[:, :4], rows[:, 4:5] if is_objectness and end == 6 else scores * rows[:, 4:5]

    def _stated(self, key: str) -> object:
        """Return a value of the metadata, which exporters write as Python literals."""
        with suppress(KeyError, ValueError, SyntaxError, TypeError, RecursionError):
            return ast.literal_eval(self._metadata[key][: limits.MB])
        return None

    def _no_detector(self, why: str) -> ResultsError:
        return ResultsError(f"This is no detector that can be scored. {why}", self.path)


def _session_of(path: str) -> Any:
    first_bytes = read_first_bytes(path, 64, ResultsError)
    if first_bytes.startswith(b"version https://git-lfs"):
        raise ResultsError("This is a Git LFS pointer, not the model. Run `git lfs pull`.", path)
    onnxruntime = required("onnxruntime", "running an export")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would hold the cores
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise ResultsError(f"onnxruntime cannot load this ({_reason(error)}). Export it again.", path) from None
    if not session.get_inputs():
        raise ResultsError("This model takes no image, so it is no detector.", path)
    return session


def _reason(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[-200:].rstrip(".")


def _photo(dataset: Dataset, row: int) -> Image.Image:
    images = dataset.images
    assert images.headers is not None
    if not images.paths[row]:
        what = "The model must see this label's image, which is not here."
        raise LabelError(f"{what} Name the images' folder with {option('images')}.", dataset.name_of(row))
    try:
        return open_photo(images.paths[row], int(images.headers["orientation"][row]))
    except UNDECODABLE:
        raise LabelError("This image is damaged. Replace it, or remove it from the set.", images.paths[row]) from None


def placed_photo(photo: Image.Image, size: Size, resize: Resize) -> tuple[Image.Image, Size, Size]:
    """Return the network's input, and the corner and size of the photo in it."""
    scale = min(size[0] / photo.width, size[1] / photo.height)
    inner = size if resize == "stretch" else (max(round(photo.width * scale), 1), max(round(photo.height * scale), 1))
    if inner != photo.size:
        # This samples as OpenCV does. Pillow's `resize` antialiases, which moves the score.
        matrix = photo.width / inner[0], 0, 0, 0, photo.height / inner[1], 0
        photo = photo.transform(inner, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
    corner = (size[0] - inner[0]) // 2, (size[1] - inner[1]) // 2
    canvas = Image.new("RGB", size, (_GREY,) * 3)
    canvas.paste(photo, corner)
    return canvas, corner, inner


def _is_quantised_whole(xywh: Floats, scores: Floats) -> bool:
    """Tell whether the scores come in the steps of the boxes' pixels, which leaves nothing of them."""
    step = scores[scores > 0].min(initial=np.inf)
    return bool(0.1 < step < np.inf and len(xywh) and np.allclose(xywh / step, np.round(xywh / step), atol=1e-3))


def _best(xywh: Floats, scores: Floats, most: int) -> RawBoxes:
    """Take every class of a box that scores enough, and suppress within each class."""
    rows, classes = np.nonzero(scores > LOWEST_SCORE)
    order = np.argsort(-scores[rows, classes], kind="stable")[:_MOST_CANDIDATES]
    rows = rows[order]
    classes = classes[order]
    kept = unsuppressed(xywh[rows], classes, NMS_IOU, most=most)
    return RawBoxes(xywh[rows[kept]], classes[kept], scores[rows[kept], classes[kept]])
