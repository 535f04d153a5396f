"""Which image a prediction is for. The writer's own naming is applied to the labels' paths, and never undone."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile

import numpy as np

from ..core.errors import ResultsError
from ..core.types import Bools, Ints
from ..core.wording import counted, excerpt, option
from ..dataset.model import Dataset, are_mostly_gone
from ..dataset.paths import ALL_IMAGE_SUFFIXES, file_key, split_mentioned, stem_of, subject_of, suffix_of
from .evidence import find_placed, is_clearly_better
from .matching import NOTHING
from .results import NO_ROW, Naming, Results

TITLES: dict[Naming, str] = {
    "path": "file name",
    "joined": "their folders and file name, joined with _",
    "first-dot": "file name, up to its first dot",
    "number": "file name, with digits as a number",
    "leading-number": "the number that their file name starts with",
    "id": "the ids of the COCO labels",
}

_COMPARED_FILES = 20

Candidates = Sequence[int]  # the rows of the images that have one name


@dataclass(frozen=True, eq=False)
class ImageMatch:
    """The images of some results, under one naming."""

    naming: Naming
    rows: Ints  # in the data set, or NO_ROW
    is_shared: Bools  # several images have the name
    clash: tuple[int | str, Candidates] | None  # the first such name, with those images

    @property
    def count(self) -> int:
        """How many of the names it explains."""
        return int((self.rows != NO_ROW).sum())


def match_images(results: Results, dataset: Dataset) -> ImageMatch:
    """Find the row of each image that the results name.

    Raises:
        ResultsError: Most of them are not in the data set, or it is not clear which images they are.
    """
    names = _ImageNames(dataset)
    matches = [_match(results, naming, names) for naming in results.namings]
    match = _choose(matches, results, dataset)
    if match.clash:
        key, (one, other, *_) = match.clash
        what = f"The image {excerpt(key)} may be {dataset.name_of(one)} or {dataset.name_of(other)}."
        hint = "The program that wrote this gives them one name. Rename one, or give the model itself to be run here."
        raise ResultsError(f"{what} {hint}", results.path)
    if are_mostly_gone(len(match.rows) - match.count, len(match.rows)):
        raise ResultsError(" ".join(describe_other_images(match, results, dataset)), results.path)
    _require_one_each(match, results, dataset)
    _require_same_files(match, results, dataset)
    return match


def describe_other_images(match: ImageMatch, results: Results, dataset: Dataset) -> tuple[str, str]:
    """Say that some images of the results are not scored, and what to do."""
    others = np.flatnonzero(match.rows == NO_ROW)
    first = results.images[others[0]]
    what = f"{len(others):,} of its {counted(len(match.rows), 'image')} are not among those that are scored"
    what += f" (first: {excerpt(first)}, while the labels have {dataset.name_of(0)})."
    return what, f"Check {option('labels')} and {option('split')}."


class _ImageNames:
    """Finds the images of a data set by what each kind of program calls them."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._paths = [dataset.name_of(row).replace("\\", "/") for row in range(len(dataset))]
        self._parts = [_parts_of(stem_of(path) if suffix_of(path) else path) for path in self._paths]
        self._subjects: Callable[[tuple[str, ...]], tuple[str, ...]] = cache(_subjects_of)

    def finder(self, naming: Naming) -> Callable[[int | str], Candidates]:
        """Return what finds the images that have a name."""
        if naming == "path":
            return self._find_by_path
        exact = defaultdict(list)
        folded = defaultdict(list)
        for row, name in enumerate(self._names(naming)):
            exact[name].append(row)
            folded[file_key(str(name))].append(row)
        return lambda key: exact.get(key) or folded.get(file_key(str(key)), ())

    def _names(self, naming: Naming) -> Sequence[int | str]:
        stems = [parts[-1] for parts in self._parts]
        match naming:
            case "joined":
                return ["_".join(parts) for parts in self._whole_paths]
            case "first-dot":
                return [stem.partition(".")[0] for stem in stems]
            case "number":
                return [int(stem) if stem.isdecimal() else stem for stem in stems]
            case "leading-number":  # as C's atoi reads it
                return [int(re.split(r"[^0-9]", stem)[0] or 0) for stem in stems]
        return self._dataset.images.ids or ()

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[int]]:
        """The rows by each ending of their paths. An ending is listed only if the one before it fits several."""
        endings: dict[tuple[str, ...], list[int]] = {}
        keys = [self._key_of(parts) for parts in self._parts]
        rows: Sequence[int] = range(len(keys))
        depth = 1
        while rows:
            for row in rows:
                endings.setdefault(keys[row][-depth:], []).append(row)
            rows = [row for row in rows if len(keys[row]) > depth and len(endings[keys[row][-depth:]]) > 1]
            depth += 1
        return endings

    def _key_of(self, parts: tuple[str, ...]) -> tuple[str, ...]:
        return *self._subjects(parts[:-1]), file_key(parts[-1])

    def _find_by_path(self, key: int | str) -> Candidates:
        """Find the images whose paths share the longest ending with this one."""
        path = str(key).replace("\\", "/")
        parts = _parts_of(path)
        if (file_key(parts[-1]),) not in self._by_ending and suffix_of(path) in ALL_IMAGE_SUFFIXES:
            parts = _parts_of(stem_of(path))
        wanted = self._key_of(parts)
        rows: Candidates = ()
        for depth in range(1, len(wanted) + 1):
            if wanted[-depth:] not in self._by_ending:
                break
            rows = self._by_ending[wanted[-depth:]]
        if len(rows) > 1:
            rows = self._narrow(rows, path, parts)
        if rows and _name_other_splits(wanted, self._key_of(self._parts[rows[0]])):
            return ()
        return rows

    def _narrow(self, rows: Candidates, path: str, parts: tuple[str, ...]) -> Candidates:
        """Choose among images whose paths differ only in their suffix, their case, or words such as `images`."""
        if len(rows) > _COMPARED_FILES:
            return rows
        whole = [row for row in rows if self._parts[row][-len(parts) :] == parts]
        rows = whole or rows
        by_name = [row for row in rows if self._paths[row].rpartition("/")[2] == path.rpartition("/")[2]]
        return by_name or rows

    def find_whole_path(self, key: int | str) -> Candidates:
        """Find the image that has this path below the folder which all images share."""
        return self._by_whole_path.get(_parts_of(str(key)), ())

    @cached_property
    def _whole_paths(self) -> list[tuple[str, ...]]:
        """Each image's path below the folder that all share."""
        levels = zip(*{parts[:-1] for parts in self._parts}, strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        return [parts[shared:] for parts in self._parts]

    @cached_property
    def _by_whole_path(self) -> dict[tuple[str, ...], list[int]]:
        rows = defaultdict(list)
        for row, parts in enumerate(self._whole_paths):
            rows[parts].append(row)
        return rows


def _parts_of(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.replace("\\", "/").split("/") if part not in ("", ".")) or ("",)


def _subjects_of(folders: tuple[str, ...]) -> tuple[str, ...]:
    """Drop folders such as `images` and `labels`, which stand for each other."""
    return tuple(file_key(name) for name in folders if subject_of(name))


def _name_other_splits(one: Sequence[str], other: Sequence[str]) -> bool:
    """Tell whether two paths, read from their ends, first differ in folders that are named for different splits."""
    for ours, theirs in zip(reversed(one), reversed(other), strict=False):
        if ours != theirs:
            splits = {split_mentioned(ours), split_mentioned(theirs)}
            return len(splits) == 2 and None not in splits
    return False


def _match(results: Results, naming: Naming, names: _ImageNames) -> ImageMatch:
    find = names.finder(naming)
    found = [find(key) for key in results.images]
    if naming == "path" and any("/" in str(key).replace("\\", "/") for key in results.images):
        # The results keep folders, so a name without one is for an image at the top.
        found = [_prefer_whole_path(key, rows, names) for key, rows in zip(results.images, found, strict=True)]
    clashes = ((key, rows) for key, rows in zip(results.images, found, strict=True) if len(rows) > 1)
    rows = np.array([rows[0] if rows else NO_ROW for rows in found], int)
    return ImageMatch(naming, rows, np.array([len(each) > 1 for each in found], bool), next(clashes, None))


def _prefer_whole_path(key: int | str, rows: Candidates, names: _ImageNames) -> Candidates:
    if len(rows) < 2:
        return rows
    return names.find_whole_path(key) or rows


def _choose(matches: Sequence[ImageMatch], results: Results, dataset: Dataset) -> ImageMatch:
    """Take the naming that explains the most names. Where others explain them differently, the boxes decide.

    Of equals, one with a clash is taken, since nothing then shows that the program could tell those images apart.
    """
    best = max(matches, key=lambda match: (match.count, bool(match.clash)))
    rivals = [match for match in matches if _contradicts(match, best)]
    if rivals:
        return _choose_by_boxes([best, *rivals], results, dataset)
    return best


def _contradicts(match: ImageMatch, best: ImageMatch) -> bool:
    """Tell whether a naming explains most names too, and takes some for other images than `best` can mean."""
    if are_mostly_gone(len(match.rows) - match.count, len(match.rows)):
        return False
    is_comparable = (match.rows != NO_ROW) & ~match.is_shared & ~best.is_shared
    return bool((is_comparable & (match.rows != best.rows)).any())


def _choose_by_boxes(matches: Sequence[ImageMatch], results: Results, dataset: Dataset) -> ImageMatch:
    placed = [find_placed(results.on_rows(match.rows).to_boxes(dataset), dataset) != NOTHING for match in matches]
    winner = int(np.argmax([marks.sum() for marks in placed]))
    for index, match in enumerate(matches):
        is_alike = np.array_equal(match.rows, matches[winner].rows)
        if not is_alike and not is_clearly_better(placed[winner], placed[index]):
            what = f"This may name the images by {TITLES[matches[winner].naming]}, or by {TITLES[match.naming]},"
            what += " and its boxes do not show which."
            raise ResultsError(f"{what} Give the labels that its program read, or save it as txt files.", results.path)
    return matches[winner]


def _require_one_each(match: ImageMatch, results: Results, dataset: Dataset) -> None:
    counts = np.bincount(match.rows[match.rows != NO_ROW])
    if counts.max(initial=0) > 1:
        row = int(counts.argmax())
        one, other = np.flatnonzero(match.rows == row)[:2].tolist()
        what = f"Both {excerpt(results.images[one])} and {excerpt(results.images[other])} would be"
        hint = f"Give the results of one run on one split, and check {option('split')}."
        raise ResultsError(f"{what} {dataset.name_of(row)}. {hint}", results.path)


def _require_same_files(match: ImageMatch, results: Results, dataset: Dataset) -> None:
    """Where the results name files that are here, those must be the scored images, or copies of them."""
    step = len(match.rows) // _COMPARED_FILES + 1
    pairs = []
    for key, row in zip(results.images[::step], match.rows[::step].tolist(), strict=True):
        has_folder = bool(os.path.dirname(str(key)))
        if has_folder and row != NO_ROW and dataset.images.paths[row] and os.path.isfile(str(key)):
            pairs.append((str(key), dataset.images.paths[row]))
    differing = [pair for pair in pairs if not filecmp.cmp(*pair, shallow=False)]
    if are_mostly_gone(len(differing), len(pairs)):
        what = f"This is for {differing[0][0]}, which is another file than the scored {differing[0][1]}."
        raise ResultsError(f"{what} Check {option('labels')} and {option('split')}.", results.path)
