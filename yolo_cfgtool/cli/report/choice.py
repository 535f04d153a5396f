"""Chooses the images and boxes that the report shows. Their number does not depend on the size of the data set."""

import itertools
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.problems import Problem
from ...core.types import Floats, Ints
from ...dataset.model import Dataset

_WITH_PROBLEMS = 90
_OF_EACH_EXTREME = 12
_CARDS = 200
_FEWEST_RANDOM = 48
_MORE_IMAGES = 90  # that only crops come from
_CLASSES = 80
_CROPS = 640
_CROPS_OF_A_CLASS = 22
_SMALL_BOXES = 22
_SMALL_SIDE = 32  # pixels at the input


class Card(NamedTuple):
    """An image that is shown whole."""

    image: int
    why: str
    problems: Sequence[Problem] = ()


class Choice(NamedTuple):
    """What is shown. Boxes are given by their rows in the data set."""

    cards: list[Card]
    crops: dict[int, list[int]]  # by class
    small: list[int]


def choose(dataset: Dataset, problems: Sequence[Problem], sizes: Floats) -> Choice:
    """Choose what to show. `sizes` are those of the boxes at the network's input."""
    image_of_box, areas = dataset.boxes.image_index, sizes[:, 0] * sizes[:, 1]
    cards = {card.image: card for card in _with_problems(dataset, problems)}
    counts = np.bincount(image_of_box, minlength=len(dataset))
    by_area = np.argsort(areas, kind="stable")
    extremes = {
        "smallest box": _first_images(image_of_box[by_area]),
        "largest box": _first_images(image_of_box[by_area[::-1]]),
        "most boxes": [
            image for image in np.argsort(-counts, kind="stable")[:_OF_EACH_EXTREME].tolist() if counts[image] > 1
        ],
    }
    per_extreme = min(_OF_EACH_EXTREME, max(len(dataset) // 10, 1))
    for why, images in extremes.items():
        for image in images[:per_extreme]:
            cards.setdefault(image, Card(image, why))
    random = np.random.default_rng(0)
    sample = (image for image in random.permutation(len(dataset))[: 2 * _CARDS].tolist() if image not in cards)
    room = min(_CARDS - len(cards), 2 * _FEWEST_RANDOM)
    cards |= {image: Card(image, "random") for image in itertools.islice(sample, room)}

    is_shown = np.zeros(len(dataset), bool)
    is_shown[list(cards)] = True
    small = by_area[is_shown[image_of_box[by_area]] & (areas[by_area] < _SMALL_SIDE**2)]
    small = small[np.sort(np.unique(image_of_box[small], return_index=True)[1])][:_SMALL_BOXES]
    return Choice(list(cards.values()), _crops(dataset, is_shown, random), small.tolist())


def _first_images(image_of_box: Ints) -> list[int]:
    return list(dict.fromkeys(image_of_box[:10_000].tolist()))[:_OF_EACH_EXTREME]


def _with_problems(dataset: Dataset, problems: Sequence[Problem]) -> list[Card]:
    """Errors come first, and the kinds of problem take turns, so that a common one does not hide a rare one."""
    here, images = os.path.join(os.getcwd(), ""), dataset.images
    by_path: dict[str, list[Problem]] = defaultdict(list)
    for problem in problems:
        by_path[problem.path.removeprefix(here)].append(problem)
    kinds: dict[tuple[str, str], list[Card]] = defaultdict(list)
    if problems:
        for image, (path, label) in enumerate(zip(images.paths, images.label_paths, strict=True)):
            found = by_path.get(path.removeprefix(here), [])
            if label and images.has_own_label[image]:
                found = found + by_path.get(label.removeprefix(here), [])
            if found:
                worst = min(found, key=lambda problem: problem.severity)
                kinds[worst.severity, worst.code].append(Card(image, worst.code, found))
            elif images.is_bad[image]:  # its problem stands at a list, or in a file of many images
                kinds["error", ""].append(Card(image, "not loaded"))
    cards: list[Card] = []
    for severity in ("error", "warning"):
        turns = itertools.zip_longest(*(found for (kind, _), found in kinds.items() if kind == severity))
        cards += itertools.islice(filter(None, itertools.chain.from_iterable(turns)), _WITH_PROBLEMS)
    return cards[:_WITH_PROBLEMS]


def _crops(dataset: Dataset, is_shown: Ints, random: np.random.Generator) -> dict[int, list[int]]:
    """Take boxes from the images that are shown anyway, and from a few more for the classes that those lack."""
    boxes, room = dataset.boxes, _MORE_IMAGES
    classes, counts = np.unique(boxes.class_id, return_counts=True)
    classes = classes[np.argsort(counts, kind="stable")][:_CLASSES].tolist()
    wanted = min(_CROPS_OF_A_CLASS, _CROPS // max(len(classes), 1))
    crops = {}
    for done, class_id in enumerate(classes):
        rows = np.flatnonzero(boxes.class_id == class_id)
        chosen = random.permutation(rows[is_shown[boxes.image_index[rows]]])[:wanted].tolist()
        more = min(wanted - len(chosen), -(-room // (len(classes) - done)))
        others = rows[~is_shown[boxes.image_index[rows]]]
        added = random.choice(others, min(more, len(others)), replace=False).tolist()
        crops[class_id], room = chosen + added, room - len(added)
    return dict(sorted(crops.items()))
