"""`predict`: runs a model on photos, draws what it finds, and drafts labels."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..core import codes
from ..core.errors import ImageError, OptionError
from ..core.new_folder import new_folder, require_empty_folder
from ..core.options import Thresholds
from ..core.problems import Problem
from ..core.threads import count_threads, map_in_threads
from ..core.types import PathArgument, Record, Resize, Size, SizeArgument, TrainerName
from ..core.values import path_of
from ..core.wording import counted, option
from ..dataset.labels import source_paths
from ..dataset.model import BoxTable
from ..dataset.paths import suffix_of
from ..dataset.photos import save_photo, unlimited_pixels
from ..decoding.detections import Detections
from ..inference.detector import Detector
from ..inference.photos import opened
from ..inference.selection import tabulate
from ..models.model import Config
from ..predicting.sources import Photo, list_photos
from .outputs import require_report


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """What a model found in one image.

    Attributes:
        image: The path of the image.
        size: Its width and height as it is shown.
        boxes: Its objects, the surest first, in pixels.
        names: The class name of each of those.
    """

    image: str
    size: Size
    boxes: Detections
    names: list[str]

    def __repr__(self) -> str:
        return f"<Prediction: {counted(len(self.boxes), 'object')} in {self.image}>"

    def to_dict(self) -> Record:
        """Return the line that `predict --json` prints for the image."""
        boxes = [box | {"name": name} for box, name in zip(self.boxes.to_dict()["boxes"], self.names, strict=True)]
        return {"image": self.image, "size": self.size, "boxes": boxes}


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """What `predict` found. Iterating and indexing give a `Prediction` for each image that was read.

    Attributes:
        counts: The number of objects by class name, the commonest first.
        problems: An error for each image that could not be read.
    """

    _images: list[Prediction]
    counts: dict[str, int]
    problems: list[Problem]

    def __repr__(self) -> str:
        return f"<Predictions: {counted(sum(self.counts.values()), 'object')} in {counted(len(self), 'image')}>"

    def __len__(self) -> int:
        return len(self._images)

    def __iter__(self) -> Iterator[Prediction]:
        return iter(self._images)

    def __getitem__(self, index: int) -> Prediction:
        return self._images[index]

    @property
    def passed(self) -> bool:
        """Whether every image was read."""
        return not self.problems

    def to_dict(self) -> Record:
        """Return the lines that `predict --json` prints, under "images", with the counts and the problems."""
        problems = [problem.to_dict() for problem in self.problems]
        return {"images": [each.to_dict() for each in self], "counts": self.counts, "problems": problems}


def predict(
    model: PathArgument,
    images: PathArgument | Iterable[PathArgument],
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
    draw: PathArgument | None = None,
    output: PathArgument | None = None,
    report: PathArgument | None = None,
) -> Predictions:
    """Run a model on photos, with all cores. This needs the `onnx` extra.

    Args:
        model: An ONNX file, or darknet's weights.
        images: One path or several. Each is an image, a folder with its subfolders, or a list of images.
        config: The cfg of the weights, or the config of an export with raw heads, as for `Detector`.
        names: A file with the class names. By default the model's own, or the project's.
        size: The network's input, unless the model fixes it.
        resize: How an image is brought to that size. By default as the model's trainer does.
        trainer: The fork that trained darknet's weights. By default the project's, or else "alexeyab".
        threshold: The lowest score to keep.
        nms: The IoU above which a box gives way to a surer one of its class.
        tile: True to run on tiles too, a size for them, or False. By default as the model was trained.
        overlap: The share by which tiles overlap.
        draw: A new or empty folder for the photos, with boxes and names drawn on them.
        output: A new or empty folder for draft labels. They are model-labelled, and need review.
        report: An HTML page to write, with the least certain images first.

    Returns:
        The objects of each image. An image that cannot be read is among its `problems`, and the others are done.

    Raises:
        ImageError: A path does not exist, or holds no images.
        ResultsError: The model cannot be loaded, or is no detector.
        WriteError: An output cannot be written. Its folder then stays as it was.
    """
    run = Run(images, draw=draw, output=output, report=report)
    detector = Detector(
        model,
        config=config,
        names=names,
        size=size,
        resize=resize,
        trainer=trainer,
        threshold=threshold,
        nms=nms,
        tile=tile,
        overlap=overlap,
        threads=run.threads,
    )
    found = [each for each in run.go(detector) if isinstance(each, Prediction)]
    return Predictions(found, dict(run.counts.most_common()), run.problems)


class _Drafts(NamedTuple):
    """The hidden folders that outputs are written into, until all is done."""

    pictures: str | None
    labels: str | None


class Run:
    """Some photos, and what is to be written of them. Nothing of an image is kept but what a report needs."""

    def __init__(
        self,
        images: PathArgument | Iterable[PathArgument],
        *,
        draw: PathArgument | None,
        output: PathArgument | None,
        report: PathArgument | None,
    ) -> None:
        self._draw = _check_folder("draw", draw)
        self._output = _check_folder("output", output)
        self._report = None
        if report is not None:
            self._report = path_of("report", report)
            require_report(self._report)
        if self._draw and self._output and _are_nested(self._draw, self._output):
            raise OptionError(f"{option('draw')} and the drafts need a folder each, and neither inside the other.")
        self._photos = list_photos(source_paths(images, "images"))
        self.threads = min(count_threads(), len(self._photos))
        self.counts: Counter[str] = Counter()
        self.problems: list[Problem] = []
        self._classes = 0

    def go(self, detector: Detector) -> Generator[Prediction | Problem, None, None]:
        """Yield what becomes of each image, in order. The outputs appear when the last is done."""
        self._classes = detector.model.layout.classes
        shown: dict[str, BoxTable] = {}
        with ExitStack() as stack:
            drafts = _Drafts(
                *(folder and stack.enter_context(new_folder(folder)) for folder in (self._draw, self._output))
            )
            if drafts.labels:
                from ..predicting.drafts import start_drafts

                start_drafts(drafts.labels)
            stack.enter_context(unlimited_pixels())
            results = map_in_threads(partial(_predict_one, detector, drafts), self._photos, "Running the model")
            for result in stack.enter_context(closing(results)):
                self._count(result)
                if self._report and isinstance(result, Prediction):
                    shown[result.image] = tabulate(result.boxes, len(shown))
                yield result
            names = list_names(detector, self._classes)
            if drafts.labels:
                from ..predicting.drafts import finish_drafts

                finish_drafts(drafts.labels, names)
        if self._report:
            from ..report.pages import write_predictions

            how = f"Ran {detector.describe()}."
            write_predictions(shown, self._report, names=names, how=how, problems=self.problems)

    def _count(self, result: Prediction | Problem) -> None:
        if isinstance(result, Problem):
            self.problems.append(result)
        else:
            self.counts.update(result.names)
            self._classes = max(self._classes, result.boxes.scores.shape[1])


def _check_folder(name: str, folder: PathArgument | None) -> str | None:
    if folder is None:
        return None
    path = path_of(name, folder)
    require_empty_folder(path)
    return path


def _are_nested(one: str, other: str) -> bool:
    first = Path(one).resolve()
    second = Path(other).resolve()
    return first.is_relative_to(second) or second.is_relative_to(first)


def list_names(detector: Detector, classes: int) -> Sequence[str]:
    """Return a name for each of so many classes. One that has none is called as YOLOv5 calls it."""
    names = detector.names or ()
    return [*names, *(f"class{class_id}" for class_id in range(len(names), classes))]


def _predict_one(detector: Detector, drafts: _Drafts, source: Photo) -> Prediction | Problem:
    try:
        with opened(source.path) as photo:
            found = detector.detect(photo)
            names = list_names(detector, found.scores.shape[1])
            if drafts.labels:
                from ..predicting.drafts import write_draft

                write_draft(drafts.labels, source, photo, found)
            if drafts.pictures:
                from ..predicting.drawing import draw_boxes

                draw_boxes(photo, found, names)
                suffix = ".png" if suffix_of(source.path) == ".png" else ".jpg"
                save_photo(photo, os.path.join(drafts.pictures, source.stem + suffix))
    except ImageError as error:
        return codes.BAD_IMAGE.at(source.path, None, error.message)
    return Prediction(source.path, photo.size, found, [names[class_id] for class_id in found.class_ids.tolist()])
