"""The report's pictures with their boxes drawn: whole images, crops of each class, and small boxes."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...core.errors import LabelError
from ...core.files import read_opening
from ...core.progress import track
from ...core.types import Floats
from ...core.wording import counted
from ...dataset.formats.yolo_rows import is_number
from ...dataset.headers import unlimited_pixels
from ...dataset.model import SPLITS, Dataset
from .choice import Card, Choice
from .markup import Markup, fill, joined
from .pictures import Order, Picture, Pictures, pictures_of

COLOURS = 8
_MOST_BOXES = 30_000  # on the whole page
_FEWEST_BOXES = 20  # that an image may always have
_MOST_NAMED = 12
_MOST_NOTES = 2
_LONGEST_NAME = 40


def class_name(names: Sequence[str] | None, class_id: int) -> str:
    """Return a class's name, or else its id."""
    has_name = names and 0 <= class_id < len(names) and names[class_id]
    return names[class_id][:_LONGEST_NAME] if names and has_name else f"class {class_id}"


class Gallery:
    """Decodes the chosen images, and gives their markup."""

    def __init__(
        self, dataset: Dataset, names: Sequence[str] | None, choice: Choice, input_sizes: Floats, is_turned: bool
    ) -> None:
        """`input_sizes` holds each image's width and height at the network's input."""
        self._dataset, self._names, self._choice, self._input_sizes = dataset, names, choice, input_sizes
        self._room, boxes = _MOST_BOXES, dataset.boxes
        crops, small = defaultdict(list), defaultdict(list)
        for row in (row for rows in choice.crops.values() for row in rows):
            crops[int(boxes.image_index[row])].append(row)
        for row in choice.small:
            small[int(boxes.image_index[row])].append(row)
        whole = {card.image for card in choice.cards}
        orders = {
            image: Order(
                dataset.images.paths[image],
                int(dataset.images.headers["orientation"][image])
                if is_turned and dataset.images.headers is not None
                else 1,
                image in whole,
                list(boxes.xywh[crops[image]]),
                list(boxes.xywh[small[image]]),
                tuple(input_sizes[image].tolist()),
            )
            for image in sorted({*whole, *crops, *small})
        }
        with unlimited_pixels(), ThreadPoolExecutor(4) as pool:  # Pillow lets other threads run while it decodes
            waiting = [(image, pool.submit(pictures_of, order)) for image, order in orders.items()]
            self._pictures: dict[int, Pictures] = {image: job.result() for image, job in track(waiting, "Drawing")}
        self._crops: dict[int, Picture] = {}
        self._small: dict[int, Picture] = {}
        for image, made in self._pictures.items():
            self._crops.update(zip(crops[image], made.crops, strict=False))
            self._small.update(zip(small[image], made.small, strict=False))

    def cards(self) -> Markup:
        return joined(map(self._card, self._choice.cards))

    def classes(self) -> Markup:
        counts = np.bincount(self._dataset.boxes.class_id)
        return joined(
            fill(
                "class_row",
                class_id=class_id,
                colour=class_id % COLOURS,
                name=class_name(self._names, class_id),
                count=counted(int(counts[class_id]), "box"),
                crops=joined(self._crop(row, self._crops[row], "") for row in rows if row in self._crops),
            )
            for class_id, rows in self._choice.crops.items()
        )

    def small_boxes(self) -> Markup:
        crops = []
        for row in filter(self._small.__contains__, self._choice.small):
            boxes = self._dataset.boxes
            width, height = boxes.xywh[row, 2:] * self._input_sizes[boxes.image_index[row]]
            caption = f"{class_name(self._names, boxes.class_id[row])}, {width:.0f} by {height:.0f}"
            crops.append(self._crop(row, self._small[row], caption))
        return joined(crops) or fill("note", text="No box is that small.")

    def _path(self, image: int) -> str:
        return self._dataset.images.paths[image].removeprefix(os.path.join(os.getcwd(), ""))

    def _crop(self, row: int, picture: Picture, caption: str) -> Markup:
        boxes = self._dataset.boxes
        drawn = self._boxes(picture, np.c_[boxes.class_id[[row]], boxes.xywh[[row]]], "", is_named=False)
        path = self._path(boxes.image_index[row])
        return fill("crop", path=path, picture=_picture(picture, joined(drawn), path), caption=caption)

    def _card(self, card: Card) -> Markup:
        boxes, images, made = self._dataset.boxes, self._dataset.images, self._pictures[card.image]
        rows = np.flatnonzero(boxes.image_index == card.image)
        loaded = np.c_[boxes.class_id[rows], boxes.xywh[rows]]
        lost = self._lost_rows(card, loaded)
        notes = [
            f"Line {problem.line}: {problem.what}" if problem.line else problem.what
            for problem in card.problems[:_MOST_NOTES]
        ]
        if len(card.problems) > _MOST_NOTES:
            notes.append(f"It has {counted(len(card.problems) - _MOST_NOTES, 'more problem')}.")
        room = max(self._room // 4, _FEWEST_BOXES)
        if len(loaded) + len(lost) > room:
            notes.append(f"Only {room:,} of its boxes are drawn.")
        picture = fill("placeholder", text=made.failure)
        if made.whole:
            is_named = len(loaded) + len(lost) <= _MOST_NAMED
            drawn = [
                *self._boxes(made.whole, loaded[:room], "", is_named),
                *self._boxes(made.whole, lost[: max(room - len(loaded), 0)], "lost", is_named),
            ]
            picture = _picture(made.whole, joined(drawn), "The image with its boxes")
            self._room -= min(len(loaded) + len(lost), room)
        split = SPLITS[images.splits[card.image]]
        return fill(
            "card",
            classes=" ".join(f"{class_id:.0f}" for class_id in np.unique(np.r_[loaded[:, 0], lost[:, 0]])),
            split=split,
            codes=" ".join({problem.code: None for problem in card.problems} or [card.why.replace(" ", "-")]),
            picture=picture,
            severity=min(
                (problem.severity for problem in card.problems), default="error" if images.is_bad[card.image] else ""
            ),
            why=card.why,
            facts=f"{split}, {counted(len(loaded), 'box')}" + (f", {len(lost):,} not loaded" if len(lost) else ""),
            path=self._path(card.image),
            notes=joined(fill("note", text=note) for note in notes),
        )

    def _lost_rows(self, card: Card, loaded: Floats) -> Floats:
        """Read again the rows of a txt label that are not loaded, so that the user can see what they meant."""
        path, rows = self._dataset.images.label_paths[card.image], []
        if card.problems and path.endswith(".txt") and self._dataset.images.has_own_label[card.image]:
            try:
                text = read_opening(path, 2**20, LabelError).decode("utf-8-sig", "replace")
            except LabelError:
                text = ""
            lines = map(str.split, text.splitlines())
            rows = [fields for fields in lines if len(fields) == 5 and all(map(is_number, fields))]
        values = np.array(rows, float).reshape(-1, 5)
        is_loaded = np.array([(np.abs(loaded - row) < 1e-3).all(1).any() for row in values], bool)
        is_drawable = (np.abs(values) < 1e6).all(1) & (values[:, 3:] > 0).all(1)
        return values.compress(is_drawable & ~is_loaded, axis=0)

    def _boxes(self, picture: Picture, rows: Floats, state: str, is_named: bool) -> Iterator[Markup]:
        """Draw rows of class, centre and size, in a group for each class."""
        scale = np.divide((picture.width, picture.height), picture.window[2:])
        corners, sizes = (rows[:, 1:3] - rows[:, 3:] / 2 - picture.window[:2]) * scale, rows[:, 3:] * scale
        classes = rows[:, 0].astype(int)
        for class_id in np.unique(classes).tolist():
            shapes = []
            for x, y, width, height in np.c_[corners, sizes][classes == class_id].round(1).tolist():
                shapes.append(fill("box", x=x, y=y, width=abs(width), height=abs(height)))
                if is_named:
                    shapes.append(
                        fill("box_name", x=max(x, 0), y=max(y - 5, 20), name=class_name(self._names, class_id))
                    )
            yield fill("boxes", colour=class_id % COLOURS, state=state, class_id=class_id, shapes=joined(shapes))


def _picture(picture: Picture, boxes: Markup, label: str) -> Markup:
    return fill(
        "picture", width=picture.width, height=picture.height, source=Markup(picture.source), boxes=boxes, label=label
    )
