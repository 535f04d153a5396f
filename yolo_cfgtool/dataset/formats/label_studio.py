"""Label Studio's JSON and JSON-MIN: a list of tasks, with coordinates in percent of the image."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ...core import codes
from ...core.errors import LabelError
from ...core.progress import track
from ...core.types import Pair
from ...core.wording import counted, excerpt
from ..model import Count, Dataset
from ..paths import ALL_IMAGE_SUFFIXES, suffix_of
from ..reading import Reading
from .json_file import load_json
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .shapes import NO_BOX, around_ellipse, around_points, is_box

TITLE = "Label Studio"
PER_IMAGE = False

_LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
_SHAPE_KEYS = {"x", "points", "rle", "vertices", "sequence"}  # a result with none of them is said of the whole image
_UPLOAD = re.compile(r"[0-9a-f]{8}-(.+)")  # an uploaded file gets a random prefix

Region = dict[str, Any]  # the values of all results that share an id, with the image's size


def detect(path: str, opening: str) -> bool:
    marks = r'"(was_cancelled|original_width|annotation_id|from_name|cancelled_annotations)"\s*:'
    return bool(re.search(marks, opening)) and not re.search(r'"(images|categories)"\s*:\s*\[\s*\{', opening)


def read(files: Sequence[str], reading: Reading, in_folder: bool) -> Iterator[Dataset]:
    for path in files:
        tasks = load_json(path, object, "")
        tasks = [tasks] if isinstance(tasks, dict) else tasks
        if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise LabelError("This is not a list of Label Studio's tasks. Export the project as JSON.", path)
        boxes, unlabelled = PixelBoxes(reading, per_image=False), []
        for task in track(tasks, "Reading labels"):
            stated, regions = _image_of(task), _regions_of(task, boxes)
            if regions is None:
                unlabelled.append(stated)
            else:
                _add_regions(regions, stated, f"task {excerpt(task.get('id', stated))}", path, boxes)
        if unlabelled:
            what = (
                f"Left out {counted(len(unlabelled), 'task')} without a submitted annotation (first: {unlabelled[0]})."
            )
            reading.warn(
                codes.UNLABELLED_IMAGES.notice(what, "To train on one as background, submit it without regions.")
            )
        dataset = boxes.finish(are_normalised=True).counting("ignored", Count(len(unlabelled)))
        yield _with_original_names(dataset, reading)


def _image_of(task: dict[str, Any]) -> str:
    """Return the path in a task's URL."""
    data = task["data"] if isinstance(task.get("data"), dict) else task
    paths = []
    for url in (value for value in (data.get("image"), *data.values()) if isinstance(value, str)):
        if local := re.match(r"(?:\w+://[^/]*)?/data/local-files/\?d=(.*)", url):
            paths.append(unquote(local[1]))
        elif upload := re.match(r"(?:\w+://[^/]*)?/data/upload/(?:.*/)?(.*)", url):
            paths.append(unquote(upload[1]))
        elif remote := re.match(r"\w+://[^/]*/([^?]*)", url):
            paths.append(unquote(remote[1]))
        else:
            paths.append(url)
        if suffix_of(paths[-1]) in ALL_IMAGE_SUFFIXES:
            return paths[-1]
    return paths[0] if paths else ""


def _regions_of(task: dict[str, Any], boxes: PixelBoxes) -> list[Region] | None:
    """Return the regions of the one annotation that counts, or None if nobody has labelled the task."""
    annotations = task.get("annotations", task.get("completions"))
    if annotations is None and "data" not in task:  # JSON-MIN, which has the regions under the name of their control
        lists = [value for value in task.values() if isinstance(value, list)]
        regions = [region for values in lists for region in _dicts(values) if _SHAPE_KEYS & region.keys()]
        return regions if regions or task.get("annotation_id") else None
    submitted = []
    for annotation in _dicts(annotations):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            boxes.leave_out("ignored", len(_regions_in(annotation)))
        else:
            submitted.append(annotation)
    # Several people may have labelled the same objects. The ground truth counts, or else the newest.
    submitted.sort(
        key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at") or each.get("created_at")))
    )
    for annotation in submitted[:-1]:
        boxes.leave_out("repeated", len(_regions_in(annotation)))
    return _regions_in(submitted[-1]) if submitted else None


def _dicts(values: object) -> list[dict[str, Any]]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _regions_in(annotation: dict[str, Any]) -> list[Region]:
    """A region can have several results: one for its shape, and one for its label or each attribute."""
    regions: dict[object, Region] = {}
    for number, result in enumerate(_dicts(annotation.get("result"))):
        value = result.get("value")
        if isinstance(value, dict) and not _SHAPE_KEYS.isdisjoint(value):
            value["original_width"], value["original_height"] = (
                result.get("original_width"),
                result.get("original_height"),
            )
            # Imported results may all have one id, so the place tells them apart too.
            key = (
                (str(result["id"]), str(value.get("x")), str(value.get("y")), str(value.get("points")))
                if "id" in result
                else number
            )
            regions[key] = regions[key] | value if key in regions else value
    return list(regions.values())


def _add_regions(regions: list[Region], stated: str, task: str, path: str, boxes: PixelBoxes) -> None:
    sizes = (usable_size(region.get("original_width"), region.get("original_height")) for region in regions)
    size = next(filter(None, sizes), None)
    image = boxes.add_image(path, stated, size)
    for region in regions:
        labels = next((region[key] for key in _LABEL_KEYS if region.get(key)), None)
        corners = _corners(region, size)
        if corners is None:
            boxes.leave_out("ignored")
        elif not is_box(corners):
            what = f"A region of {task} has a coordinate that is missing, or is not a number."
            boxes.refuse_box(image, path, None, what, "Draw it again.")
        elif not isinstance(labels, list):
            boxes.refuse_box(image, path, None, f"A region of {task} has no label.", "Give it one.")
        else:
            for label in labels:
                boxes.add_box(image, str(label), corners)


def _corners(region: Region, size: Pair | None) -> Sequence[float] | None:
    """Return a region's normalised box, or None for a key point, a brush stroke or an open line."""
    if "points" in region:
        return None if region.get("closed") is False else [side / 100 for side in around_points(region["points"] or ())]
    is_rectangle = "height" in region or "rectanglelabels" in region
    if not is_rectangle and "radiusX" not in region:
        return None
    keys = ("x", "y", "width", "height") if is_rectangle else ("x", "y", "radiusX", "radiusY")
    x, y, w, h = [pixels(region.get(key)) / 100 for key in keys]
    degrees = pixels(region.get("rotation") or 0)
    if not degrees:
        return (x, y, x + w, y + h) if is_rectangle else around_ellipse(x, y, w, h)
    if size is None:
        return NO_BOX
    # Angles hold in pixels. A rectangle turns clockwise about its top left corner, and an ellipse about its centre.
    x, y, w, h = x * size[0], y * size[1], w * size[0], h * size[1]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turned = [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx in (0, w) for dy in (0, h)]
    left, top, right, bottom = around_points(turned) if is_rectangle else around_ellipse(x, y, w, h, degrees)
    return left / size[0], top / size[1], right / size[0], bottom / size[1]


def _with_original_names(dataset: Dataset, reading: Reading) -> Dataset:
    """Look for uploaded images under the names that they had before, unless they are here under their new ones."""
    stated = dataset.images.stated_paths
    originals = [match[1] if (match := _UPLOAD.fullmatch(path)) else path for path in stated]
    if originals == stated or any((resolved := reading.resolver.resolve(dataset)).images.paths):
        return dataset if originals == stated else resolved
    uses = Counter(originals)  # two uploads of one name cannot be told apart
    originals = [original if uses[original] == 1 else path for original, path in zip(originals, stated, strict=True)]
    return replace(dataset, images=dataset.images._replace(stated_paths=originals))
