"""CVAT's XML, "for images" and "for video": one file for many images."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from lxml import etree

from ...core import limits
from ...core.errors import LabelError
from ...core.wording import excerpt
from ..model import SPLITS, Dataset
from ..paths import splits_among
from . import FormatSettings
from .pixel_boxes import PixelBoxes, pixels, usable_size
from .shapes import around_ellipse, around_points, around_rectangle, is_box
from .text_rows import TextRows
from .xml import line_of, read_xml, stream_xml

TITLE = "CVAT XML"
PER_IMAGE = False

_NO_BOXES = ("polyline", "points", "skeleton")
_MOST_FRAMES = 1_000_000


def detect(path: str, first_text: str) -> bool:
    return bool(re.search(r"<annotations[\s>]", first_text) and re.search(r"<(meta|image|track)[\s>]", first_text))


def read(files: Sequence[str], settings: FormatSettings) -> Iterator[Dataset]:
    for path in files:
        export = _CvatFile(path)
        for element in stream_xml(read_xml(path, limits.JSON_BYTES), path, ("meta", "image", "track")):
            export.add(element)
        yield export.finish()


class _CvatFile:
    """One file, while its elements pass."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._boxes = PixelBoxes(per_image=False)
        self._plain_boxes = TextRows(self._boxes)
        self._names: list[str] = []
        self._subsets: list[str] = []  # of each image
        self._with_shapes: set[int] = set()
        self._video_sizes: dict[str | None, tuple[float, float] | None] = {}  # by task id
        self._video_frames = range(0)
        self._frames: dict[tuple[str, int], int] = {}  # the image of each subset and frame

    def add(self, element: etree._Element) -> None:
        if element.tag == "meta":
            self._read_meta(element)
        elif element.tag == "image":
            size = usable_size(element.get("width"), element.get("height"))
            image = self._add_image(element.get("name", ""), element.get("subset", ""), size)
            for shape in element:
                self._add_shape(shape, shape.get("label"), shape.get("group_id"), image)
        else:
            self._read_track(element)

    def finish(self) -> Dataset:
        if not (self._subsets or self._names):
            raise LabelError("This XML has none of CVAT's labels, images or tracks. Export it again.", self._path)
        subsets = {subset for subset, _ in self._frames}
        if len(subsets) == 1:
            for frame in self._video_frames:
                self._frame_image(min(subsets), frame, None)
        self._plain_boxes.flush()
        dataset = self._boxes.finish(self._names)
        dataset = dataset.with_images(is_unlabelled=~np.isin(np.arange(len(dataset)), list(self._with_shapes)))
        if set(self._subsets) <= {"", "default"}:
            return dataset
        # A project's export keeps the images of each subset in a folder of that name.
        names = zip(self._subsets, dataset.images.stated_paths, strict=True)
        dataset = dataset.with_images(stated_paths=[f"{subset}/{name}" if subset else name for subset, name in names])
        splits = splits_among({*self._subsets, "train"} if "default" in self._subsets else set(self._subsets))
        return dataset.in_splits(np.array([SPLITS.index(splits.get(subset, "train")) for subset in self._subsets]))

    def _read_meta(self, meta: etree._Element) -> None:
        # The points of a skeleton are labels too, with the skeleton as their parent.
        labels = [label for label in meta.iterfind(".//labels/label") if label.find("parent") is None]
        self._names = [label.findtext("name") or "" for label in labels if label.findtext("type") != "tag"]
        for size in meta.iterfind(".//original_size"):
            task_id = next((owner.findtext("id") for owner in size.iterancestors("task")), None)
            self._video_sizes[task_id] = usable_size(size.findtext("width"), size.findtext("height"))
        for task in (*meta.findall("task"), *meta.findall("job")):
            first, last = task.findtext("start_frame") or "", task.findtext("stop_frame") or ""
            step = re.search(r"step\s*=\s*([1-9]\d*)", task.findtext("frame_filter") or "")
            if first.isdecimal() and last.isdecimal():
                self._video_frames = range(int(first), int(last) + 1, int(step[1]) if step else 1)[:_MOST_FRAMES]

    def _read_track(self, track: etree._Element) -> None:
        label = track.get("label")
        subset = track.get("subset", "")
        task_id = track.get("task_id")
        for shape in track:
            frame = shape.get("frame", "")
            if not (frame.isdecimal() and len(frame) < 10):
                what = f"A shape of a track has the frame {excerpt(frame)}."
                self._boxes.refuse_box(None, self._path, line_of(shape), what, "Export the task again.")
            elif shape.get("outside") != "1":  # which marks where the object has left the picture
                self._add_shape(shape, label, track.get("group_id"), self._frame_image(subset, int(frame), task_id))

    def _frame_image(self, subset: str, frame: int, task_id: str | None) -> int:
        if (subset, frame) not in self._frames:
            sizes = self._video_sizes
            size = next(iter(sizes.values())) if len(sizes) == 1 else sizes.get(task_id)
            self._frames[subset, frame] = self._add_image(f"frame_{frame:06}", subset, size)
        return self._frames[subset, frame]

    def _add_image(self, name: str, subset: str, size: tuple[float, float] | None) -> int:
        self._subsets.append(subset)
        return self._boxes.add_image(self._path, name, size)

    def _add_shape(self, shape: etree._Element, label: str | None, group: str | None, image: int) -> None:
        tag = shape.tag
        get = shape.get
        self._with_shapes.add(image)
        if tag in ("polygon", "mask"):
            self._boxes.more_than_boxes = "outlines"
        if tag in _NO_BOXES:
            self._boxes.leave_out("ignored")
        elif tag not in ("box", "polygon", "ellipse", "mask", "cuboid"):
            return  # such as a tag, which is said of the whole image
        elif not label:
            self._boxes.refuse_box(image, self._path, line_of(shape), f"A <{tag}> has no label.", "Give it one.")
        elif tag == "box" and get("rotation") is None and not group:
            corners = get("xtl", ""), get("ytl", ""), get("xbr", ""), get("ybr", "")
            self._plain_boxes.add(image, line_of(shape), label, corners)
        elif not is_box(box := _box_around(shape)):
            what = f"A coordinate of this <{tag}> is missing, or is not a number."
            self._boxes.refuse_box(image, self._path, line_of(shape), what, "Export the task again.")
        elif group and group != "0":
            self._boxes.add_piece(image, label, group, box, tag == "box")
        else:
            self._boxes.add_box(image, label, box, line_of(shape))


def _box_around(shape: etree._Element) -> Sequence[float]:
    def numbers(*names: str) -> list[float]:
        return [pixels(shape.get(name)) for name in names]

    degrees = pixels(shape.get("rotation", 0))
    if shape.tag == "polygon":
        return around_points(point.split(",") for point in shape.get("points", "").strip("; ").split(";"))
    if shape.tag == "cuboid":
        corners = (f"{corner}{face}" for corner in ("tl", "bl", "tr", "br") for face in (1, 2))
        return around_points(numbers(f"x{corner}", f"y{corner}") for corner in corners)
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, radius_x, radius_y, degrees)
    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
    return around_rectangle((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, degrees)
