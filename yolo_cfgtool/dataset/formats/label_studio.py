"""Label Studio's JSON and JSON-MIN: a list of tasks, with coordinates in percent of the image."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from ...core import codes
from ...core.errors import LabelError
from ...core.progress import track
from ...core.types import Pair
from ...core.wording import counted, excerpt
from ..model import Count, Dataset
from ..paths import ALL_IMAGE_SUFFIXES, suffix_of
from . import FormatSettings
from .json_file import load_json
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .shapes import NO_BOX, around_ellipse, around_points, is_box

TITLE = "Label Studio"
PER_IMAGE = False

_LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
_SHAPE_KEYS = {"x", "points", "rle", "vertices", "sequence"}  # a result with none of them is said of the whole image

_URLS = (
    r"(?:\w+://[^/]*)?/data/local-files/\?d=(.*)",
    r"(?:\w+://[^/]*)?/data/upload/(?:.*/)?(.*)",
    r"\w+://[^/]*/([^?]*)",
)

Task = dict[str, Any]
Region = dict[str, Any]  # the values of all results that share an id, with the image's size


def detect(path: str, first_text: str) -> bool:
    marks = r'"(was_cancelled|original_width|annotation_id|from_name|cancelled_annotations)"\s*:'
    return bool(re.search(marks, first_text)) and not re.search(r'"(images|categories)"\s*:\s*\[\s*\{', first_text)


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for path in files:
        records = load_json(path, object, "")
        records = [records] if isinstance(records, dict) else records
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise LabelError("This is not a list of Label Studio's tasks. Export the project as JSON.", path)
        boxes = PixelBoxes(per_image=False)
        unlabelled = []
        for task in track(_tasks_of(records), "Reading labels"):
            regions = _regions_of(task, boxes)
            if regions is None:
                unlabelled.append(next(iter(_images_of(task).values()), ""))
            else:
                _add_task(task, regions, path, boxes)
        if unlabelled:
            what = (
                f"Left out {counted(len(unlabelled), 'task')} without a submitted annotation (first: {unlabelled[0]})."
            )
            boxes.warn(
                codes.UNLABELLED_IMAGES.notice(what, "To train on one as background, submit it without regions.")
            )
        yield boxes.finish(are_normalised=True).with_left_out("ignored", Count(len(unlabelled)))


def _tasks_of(records: list[Task]) -> list[Task]:
    """Bring JSON-MIN into the full form. It has a record for each annotation, and in that a list for each control."""
    tasks: dict[object, Task] = {}
    for number, record in enumerate(records):
        if {"data", "annotations", "completions"} & record.keys():
            tasks[number] = record
            continue
        values = [value for values in record.values() for value in _dicts(values) if _SHAPE_KEYS & value.keys()]
        task: Task = {"id": record.get("id"), "data": record, "annotations": []}
        task = tasks.setdefault((str(record.get("id", number)), *_images_of(task).values()), task)
        if values or record.get("annotation_id"):
            task["annotations"].append(record | {"result": [value | {"id": "", "value": value} for value in values]})
    return list(tasks.values())


def _images_of(task: Task) -> dict[str, str]:
    """Return the path of each image of a task, by its name there."""
    urls = _texts_by_name(task["data"] if isinstance(task.get("data"), dict) else task)
    paths = {name: _path_of(url) for name, url in urls.items()}
    images = {name: path for name, path in paths.items() if suffix_of(path) in ALL_IMAGE_SUFFIXES}
    # A bare name beside a URL is a caption.
    with_urls = {name: path for name, path in images.items() if "/" in urls[name]}
    return with_urls or images or {"image": paths.get("image") or next(iter(paths.values()), "")}


def _texts_by_name(data: dict[str, Any]) -> dict[str, str]:
    """Return the texts in a task's data. The items of a list get their index added to its name."""
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    for name, values in data.items():
        if isinstance(values, list):
            texts |= {f"{name} {index}": url for index, url in enumerate(values) if isinstance(url, str)}
    return texts


def _path_of(url: str) -> str:
    for pattern in _URLS:
        if match := re.match(pattern, url):
            return unquote(match[1])
    return url


def _regions_of(task: Task, boxes: PixelBoxes) -> list[Region] | None:
    """Return the regions of the one annotation that counts, or None if nobody has labelled the task."""
    annotations = task.get("annotations", task.get("completions"))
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
        if not isinstance(value, dict) or _SHAPE_KEYS.isdisjoint(value):
            continue
        region = value | {
            key: result.get(key) for key in ("original_width", "original_height", "to_name", "item_index")
        }
        # Imported results may all have one id, and JSON-MIN has none. So the place tells them apart too.
        place = [region.get(key) for key in ("to_name", "item_index", "x", "y", "width", "height", "points")]
        key = repr([result["id"], *place]) if "id" in result else number
        earlier = regions.get(key, {})
        if any(name in earlier and name in region for name in _LABEL_KEYS):
            key, earlier = number, {}  # two objects in one place
        regions[key] = earlier | region
    return list(regions.values())


def _add_task(task: Task, regions: list[Region], path: str, boxes: PixelBoxes) -> None:
    images = _images_of(task)
    title = f"task {excerpt(task.get('id'))}"
    if len(set(images.values())) == 1:
        _add_regions(regions, next(iter(images.values())), title, path, boxes)
        return
    by_image = defaultdict(list)
    for region in regions:
        name = region["to_name"]
        index = region["item_index"]
        candidates = [key for key in images if key == name or key.endswith(f" {index}")]
        if len(candidates) != 1:
            what = f"The {title} has several images, and does not show which of them a region is on."
            boxes.refuse_file(
                path, None, what, "Export it as JSON, with each <Image> named like its field of the data."
            )
            return
        by_image[images[candidates[0]]].append(region)
    for stated, own in by_image.items():  # an image without regions may only have been shown beside the others
        _add_regions(own, stated, title, path, boxes)


def _add_regions(regions: list[Region], stated: str, task: str, path: str, boxes: PixelBoxes) -> None:
    sizes = (usable_size(region.get("original_width"), region.get("original_height")) for region in regions)
    size = next(filter(None, sizes), None)
    image = boxes.add_image(path, stated, size)
    boxed = [label for region in regions for key in _LABEL_KEYS for label in _texts(region.get(key))]
    for region in regions:
        corners = _corners(region, size)
        if "points" in region:
            boxes.more_than_boxes = "outlines"
        if "sequence" in region or any(label not in boxed for label in _texts(region.get("brushlabels"))):
            what = f"An object of {task} is marked with a brush or in a video, which is not read."
            boxes.refuse_box(image, path, None, what, "Draw a rectangle around it on an image.")
        elif corners is None:
            boxes.leave_out("ignored")
        elif not is_box(corners):
            what = f"A region of {task} has a coordinate that is missing, or is not a number."
            boxes.refuse_box(image, path, None, what, "Draw it again.")
        else:
            for label in _labels_of(region):
                boxes.add_box(image, label, corners)


def _labels_of(region: Region) -> list[str]:
    """Return a region's classes. One without any gets an empty name, which is refused later."""
    labels = next((region[key] for key in _LABEL_KEYS if region.get(key)), None)
    return _texts(labels) or [""]


def _texts(values: object) -> list[str]:
    return list(map(str, values)) if isinstance(values, list) else []


def _corners(region: Region, size: Pair | None) -> Sequence[float] | None:
    """Return a region's normalised box, or None for a key point, a brush stroke or an open line."""
    if "points" in region:
        if region.get("closed") is False:
            return None
        return [side / 100 for side in around_points(region["points"] or ())]
    is_rectangle = "height" in region or "rectanglelabels" in region
    if is_rectangle:
        keys = ("x", "y", "width", "height")
    elif "radiusX" in region:
        keys = ("x", "y", "radiusX", "radiusY")
    else:
        return None
    x, y, w, h = [pixels(region.get(key)) / 100 for key in keys]
    degrees = pixels(region.get("rotation") or 0)
    if degrees and size:
        return _around_turned((x, y, w, h), degrees, is_rectangle, size)
    if degrees:
        return NO_BOX
    if is_rectangle:
        return x, y, x + w, y + h
    return around_ellipse(x, y, w, h)


def _around_turned(shape: Sequence[float], degrees: float, is_rectangle: bool, size: Pair) -> Sequence[float]:
    """Angles hold in pixels. A rectangle turns clockwise about its top left corner, and an ellipse about its centre."""
    x, y, w, h = (value * side for value, side in zip(shape, size * 2, strict=True))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turned = [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx in (0, w) for dy in (0, h)]
    left, top, right, bottom = around_points(turned) if is_rectangle else around_ellipse(x, y, w, h, degrees)
    return left / size[0], top / size[1], right / size[0], bottom / size[1]
