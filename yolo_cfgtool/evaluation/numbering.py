"""Which class a prediction is of: by its name, or by the numbering under which well-placed boxes agree with labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core import codes
from ..core.errors import ResultsError
from ..core.options import Numbering
from ..core.problems import Problem
from ..core.types import Ints
from ..core.wording import excerpt, option
from ..dataset.model import BoxTable, Dataset
from ..dataset.paths import file_key
from .evidence import find_placed, is_clearly_better
from .matching import NOTHING
from .results import Results

TITLES: dict[Numbering, str] = {
    "from-0": "from 0",
    "from-1": "from 1",
    "categories": "by the ids of the labels' categories",
    "coco-91": "by COCO's ids from 1 to 90",
}

_COCO_GAPS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)  # the ids from 1 to 90 that COCO does not use


class ClassMatch(NamedTuple):
    """The class of each prediction. One that the labels lack has a number outside theirs."""

    class_id: Ints
    numbering: Numbering | None  # None where names decided
    how: str  # completes "Classes are ..."
    problems: tuple[Problem, ...] = ()


def match_classes(results: Results, boxes: BoxTable, dataset: Dataset, asked: Numbering | None) -> ClassMatch:
    """Find the class of each prediction, given its box.

    Raises:
        ResultsError: The labels have none of the names, or it is not clear how the classes are numbered.
    """
    ids, which = np.unique(results.class_id, return_inverse=True)
    if results.has_only_names:
        match = _match_names(ids, results, dataset)
    elif asked:
        match = ClassMatch(renumber(ids, asked, dataset), asked, f"counted {TITLES[asked]}, as was asked")
    elif len(results.numberings) > 1:
        match = _choose_numbering(ids, which, results, boxes, dataset)
    else:
        match = _match_ids_or_names(ids, results, dataset)
    return match._replace(class_id=match.class_id[which])


def renumber(ids: Ints, numbering: Numbering, dataset: Dataset) -> Ints:
    """Return the class that each id stands for under a numbering. It is negative for an id that this cannot have."""
    match numbering:
        case "from-1":
            return ids - 1
        case "categories":
            return _find_names(ids, dataset.categories, dataset)
        case "coco-91":
            closed_up = ids - 1 - np.searchsorted(_COCO_GAPS, ids)
            return np.where(np.isin(ids, _COCO_GAPS) | (ids > 90), -1, closed_up)
    return ids


def _choose_numbering(ids: Ints, which: Ints, results: Results, boxes: BoxTable, dataset: Dataset) -> ClassMatch:
    options = _distinct_numberings(ids, results, dataset)
    if len(options) == 1:
        ((numbering, classes),) = options.items()
        return ClassMatch(classes, numbering, f"counted {TITLES[numbering]}, as their ids show")
    placed = find_placed(boxes, dataset)
    labelled = dataset.boxes.class_id[placed != NOTHING]
    predicted = which[placed[placed != NOTHING]]
    votes = {numbering: classes[predicted] for numbering, classes in options.items()}
    left = [name for name in options if not any(_beats(other, votes[name], labelled) for other in votes.values())]
    reason = "as {} well-placed boxes show"
    if len(left) > 1:
        complete = [name for name in left if (options[name] >= 0).all()]
        left = complete or left
        reason = "since only then do the labels have every id ({} well-placed boxes agree)"
    if len(left) != 1:
        ways = " or ".join(TITLES[name] for name in left or options)
        what = f"This may count its classes {ways}, and its boxes do not show which."
        flags = " or ".join(option("numbering", name) for name in left or options)
        raise ResultsError(f"{what} Pass {flags}.", results.path)
    agreeing = f"{int((votes[left[0]] == labelled).sum()):,} of {len(labelled):,}"
    return ClassMatch(options[left[0]], left[0], f"counted {TITLES[left[0]]}, {reason.format(agreeing)}")


def _distinct_numberings(ids: Ints, results: Results, dataset: Dataset) -> dict[Numbering, Ints]:
    """Return the classes of the ids under each numbering that can have them all. -1 is a class that labels lack."""
    options: dict[Numbering, Ints] = {}
    for numbering in results.numberings:
        classes = renumber(ids, numbering, dataset)
        is_known = (classes >= 0) & (classes < dataset.class_count)
        is_possible = (classes >= 0).all() and (numbering == "from-0" or is_known.any())
        classes = np.where(is_known, classes, -1)
        if is_possible and not any(np.array_equal(classes, other) for other in options.values()):
            options[numbering] = classes
    return options


def _beats(one: Ints, other: Ints, labelled: Ints) -> bool:
    """Tell whether one numbering is right for most boxes on which two differ, and clearly more often than the other."""
    is_right = one == labelled
    differs = one != other
    return 2 * is_right[differs].sum() > differs.sum() and is_clearly_better(is_right, other == labelled)


def _match_names(ids: Ints, results: Results, dataset: Dataset) -> ClassMatch:
    names = results.names or {}
    classes = _find_names(ids, names, dataset)
    written = [names[key] for key in ids.tolist()]
    is_known = classes < dataset.class_count
    if not is_known.all() and all(name.isdecimal() and len(name) < 8 for name in written):
        return ClassMatch(np.array(list(map(int, written)), int), "from-0", "counted from 0")
    if len(ids) and not is_known.any():
        what = f"This has the class {excerpt(written[0])}, and none that the labels name."
        raise ResultsError(f"{what} Give {option('labels')} a source with the same class names.", results.path)
    return ClassMatch(classes, None, "matched by name")


def _match_ids_or_names(ids: Ints, results: Results, dataset: Dataset) -> ClassMatch:
    """Go by the ids, unless the results have the labels' names in another order."""
    names = results.names or {}
    own = set(map(_plain, names.values()))
    labelled = set(map(_plain, dataset.class_names))
    by_name = _find_names(ids, names, dataset)
    count = dataset.class_count
    shares_names = own and (own <= labelled or labelled <= own)
    if not shares_names or np.array_equal(np.minimum(by_name, count), np.minimum(ids, count)):
        return ClassMatch(ids, "from-0", "counted from 0")
    what = "This numbers its classes otherwise than the labels do, so they are matched by name."
    problem = codes.CLASS_ORDER.at(results.path, None, what, "Code that goes by ids will mix them up.")
    return ClassMatch(by_name, None, "matched by name", (problem,))


def _find_names(ids: Ints, names: Mapping[Any, str], dataset: Dataset) -> Ints:
    """Find each id's name among the data set's, exactly or else in any case. Others get numbers past its classes."""
    exact = {name: index for index, name in enumerate(dataset.class_names)}
    alike = {_plain(name): index for name, index in exact.items()}
    classes = []
    for key in ids.tolist():
        name = names.get(key, "")
        classes.append(exact.get(name, alike.get(_plain(name), dataset.class_count + key)))
    return np.array(classes, int)


def _plain(name: str) -> str:
    return file_key(name.strip())
