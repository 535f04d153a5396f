"""Finds the image of each label, for every format and every command.

Labels that share a folder share the answer. So an image that is gone from its folder is gone, and is never replaced
by an image of the same name elsewhere.
"""

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core import codes
from ..core.problems import Problem
from ..core.wording import option, sentence
from .folders import Folders
from .image_folders import FolderClues, FolderSearch, ImageFolder
from .model import Dataset, ImageTable, are_mostly_gone
from .paths import ALL_IMAGE_SUFFIXES, file_key, folder_and_name, names_labels, stem_of, subject_of_file, suffix_of

Names = dict[int, str]  # what to look for, by row. A name without an image's suffix matches any suffix


_MOST_FOLDERS_NAMED = 12


class _Match(NamedTuple):
    paths: list[str]  # more than one makes it ambiguous
    rank: tuple[int, ...]  # where two labels match one image, the lower rank wins
    claim: object  # labels with equal claims may share an image, as two files of one folder do


class ImageResolver:
    """Finds images around their labels, or below `root` if the user says where they are."""

    def __init__(self, folders: Folders, root: str | None) -> None:
        self._folders = folders
        self._root = root
        self._search = FolderSearch(folders, root)
        self._by_stem: dict[int, dict[str, list[str]]] = {}  # by the identity of a listing, which links share

    def resolve(self, dataset: Dataset) -> Dataset:
        """Fill in the path of each image, or leave it empty. An image that could be one of two is marked as bad."""
        images = dataset.images
        if images.is_resolved.all():
            return dataset
        paths = list(images.paths)
        rows = np.flatnonzero(~images.is_resolved).tolist()
        if self._root is None:
            rows = self._check_listed(images, rows, paths)
        matches = self._match_all(images, rows)
        ambiguous = _settle(matches, images)
        for row in rows:
            paths[row] = ""
        for row, match in matches.items():
            paths[row] = match.paths[0]
        images = images._replace(paths=paths, is_resolved=np.ones(len(paths), bool))
        return replace(dataset, images=images).mark_bad(list(ambiguous), ambiguous.values())

    def _check_listed(self, images: ImageTable, rows: list[int], paths: list[str]) -> list[int]:
        """Settle the rows whose folder a list gives, and return the others. `paths` loses the images that are gone."""
        by_folder = defaultdict(list)
        others = []
        for row in rows:
            if path := images.paths[row]:
                by_folder[folder_and_name(path)[0]].append(row)
            else:
                others.append(row)
        for folder, listed in by_folder.items():
            present = set(self._folders.listing(folder).files)
            gone = [row for row in listed if paths[row][len(folder) :] not in present]
            gone = [row for row in gone if not os.path.isfile(paths[row])]  # it may be hidden, or in another case
            if len(gone) == len(listed):
                others += listed
                continue
            for row in gone:
                paths[row] = ""
        return others

    def _match_all(self, images: ImageTable, rows: list[int]) -> dict[int, _Match]:
        by_own_name, by_stated_path = _wanted_by(images, rows)
        matches = self._match_groups(by_own_name, images)
        # All rows take part, also those that are matched already, because together they choose the folder.
        stated_matches = self._match_groups(by_stated_path, images)
        for respelled in (_any_suffix, _before_upload):
            if not matches and not stated_matches:
                others = {clues: respelled(names) for clues, names in by_stated_path.items()}
                stated_matches = self._match_groups(others, images)
        for row, match in stated_matches.items():
            if not images.has_own_label[row]:
                matches[row] = match
            elif row in matches:
                in_both = [path for path in matches[row].paths if path in match.paths]
                if in_both:
                    matches[row] = matches[row]._replace(paths=in_both)
            elif not _has_own_label(match.paths[0], images.label_paths[row]):
                matches[row] = _Match(match.paths, (len(rows), *match.rank), claim=row)
        return matches

    def _match_groups(self, groups: Mapping[FolderClues, Names], images: ImageTable) -> dict[int, _Match]:
        result: dict[int, _Match] = {}
        found = []
        mirrored = set()  # the parents of label folders whose images lie in a folder of the same name
        for clues, names in groups.items():
            candidate, matches = self._match_group(clues, names, images)
            subjects = self._search.subjects(clues)
            found.append((subjects, candidate, matches))
            if matches and _has_own_subject(candidate, subjects):
                mirrored.add(subjects[:-1])
        for subjects, candidate, matches in found:
            # Where `v1/` is found under its own name, a `v2/` that is not is gone. Its images are not those above it.
            has_mirrored_sibling = bool(subjects) and subjects[:-1] in mirrored
            if _has_own_subject(candidate, subjects) or not has_mirrored_sibling:
                result.update(matches)
        return result

    def _match_group(
        self, clues: FolderClues, names: Names, images: ImageTable
    ) -> tuple[ImageFolder, dict[int, _Match]]:
        """Match labels where they say that their images are, or else in the most likely folders around them."""
        folder = os.path.normpath(os.path.join(clues.label_folder, clues.stated_folder))
        literal = ImageFolder(folder)
        if folder == os.curdir:
            literal = ImageFolder("")
        at_literal = {}
        if self._root is None:
            at_literal = self._match_in([literal], names)
        are_there = not are_mostly_gone(len(names) - len(at_literal), len(names))
        may_be_masks = names_labels(os.path.basename(os.path.abspath(folder))) and not clues.stated_folder
        if are_there and not may_be_masks:
            return literal, at_literal
        mirror = self._search.find_mirror(clues)
        if mirror and not at_literal and len(matches := self._match_in([mirror], names)) == len(names):
            return mirror, matches
        for tier in self._tiers(clues):
            matches = self._match_in(tier, names)
            is_vague = bool(tier[0].missing or tier[0].extras)
            if is_vague or at_literal:
                matches = {row: match for row, match in matches.items() if not self._is_taken(match, images, row)}
            if matches:
                return tier[0], at_literal | matches
        if at_literal or self._root is not None:
            return literal, at_literal
        if clues.stated_folder:  # it may count from the working directory
            return literal, self._match_in([ImageFolder(clues.stated_folder)], names)
        return literal, {}

    def _tiers(self, clues: FolderClues) -> Iterator[list[ImageFolder]]:
        """Yield the folders to try. Once a folder of images has the labels' own subject, no vaguer one can be meant."""
        subjects = self._search.subjects(clues)
        has_own_folder = False
        for tier in filter(None, self._search.tiers(clues)):
            if not (has_own_folder and subjects[-1] in tier[0].missing):
                yield tier
                has_own_folder = has_own_folder or any(self._stands_for(other, clues, subjects) for other in tier)

    def _stands_for(self, candidate: ImageFolder, clues: FolderClues, subjects: tuple[str, ...]) -> bool:
        """Tell whether a folder holds images, and has the labels' own subject."""
        if candidate.folder == clues.label_folder:
            return False
        return _has_own_subject(candidate, subjects) and bool(self._index(candidate.folder))

    def _is_taken(self, match: _Match, images: ImageTable, row: int) -> bool:
        """Tell whether a matched image has another label file of the same kind beside it."""
        if self._root is not None or not images.has_own_label[row] or not images.label_paths[row]:
            return False
        label = images.label_paths[row]
        beside = stem_of(match.paths[0]) + os.path.splitext(label)[1]
        return os.path.normpath(beside) != os.path.normpath(label) and os.path.isfile(beside)

    def _match_in(self, tier: Sequence[ImageFolder], names: Names) -> dict[int, _Match]:
        matches: dict[int, _Match] = {}
        with_images = [candidate for candidate in tier if self._index(candidate.folder)]
        if not with_images:
            return matches
        keys = {row: _key(name) for row, name in names.items()}
        for candidate in with_images:
            index = self._index(candidate.folder)
            prefix = os.path.join(candidate.folder, "")
            for row, key in keys.items():
                if key not in index:
                    continue
                files, is_exact = _closest(index[key], names[row])
                if not files:
                    continue
                paths = [prefix + file for file in files]
                if row in matches:
                    paths = matches[row].paths + paths
                rank = len(candidate.missing), candidate.extras, not is_exact
                matches[row] = _Match(paths, rank, candidate.missing)
        return matches

    def _index(self, folder: str) -> dict[str, list[str]]:
        files = self._folders.listing(folder).files
        if id(files) not in self._by_stem:
            index = self._by_stem[id(files)] = {}
            for name in files:
                cut = name.rfind(".")
                if name[cut:].lower() in ALL_IMAGE_SUFFIXES:
                    index.setdefault(file_key(name[:cut]), []).append(name)
        return self._by_stem[id(files)]

    def advice(self, images: ImageTable, row: int) -> str:
        """Say what to do about a label whose image was not found."""
        if namesake := self._namesake(images, row):
            folder = os.path.dirname(namesake) or os.curdir
            return f"If {namesake} is its image, pass {option('images', folder)}. Otherwise restore the image."
        return f"Restore the images, or name their folder with {option('images')}."

    def _namesake(self, images: ImageTable, row: int) -> str | None:
        """Find any image near a label that has the right name. It may not be the right image."""
        label = images.label_paths[row]
        name = images.stated_paths[row]
        if images.has_own_label[row]:
            name = stem_of(os.path.basename(label)) + "."
        key = _key(name.replace("\\", "/").rpartition("/")[2])
        level = [os.path.normpath(os.path.join(os.path.dirname(label), os.pardir))]
        for _ in range(3):
            for folder in level:
                if files := self._index(folder).get(key):
                    return os.path.normpath(os.path.join(folder, files[0]))
            level = [child for folder in level[:100] for child in self._folders.children(folder)]
        return None


def _has_own_subject(candidate: ImageFolder, subjects: tuple[str, ...]) -> bool:
    """Tell whether a folder is named for the same part of the data set as the labels' own folder."""
    return bool(subjects) and subjects[-1] not in candidate.missing


def _any_suffix(names: Names) -> Names:
    """The images may have been converted to another format."""
    return {row: stem_of(name) + "." for row, name in names.items()}


def _before_upload(names: Names) -> Names:
    """Label Studio gives an upload a random prefix. Two uploads of one name cannot be told apart."""
    originals = {row: re.sub(r"^[0-9a-f]{8}-", "", name) for row, name in names.items()}
    uses = Counter(originals.values())
    return {row: name if uses[name] == 1 else names[row] for row, name in originals.items()}


def _stem(name: str) -> str:
    """Cut off an image's suffix, or the bare dot that stands for any. Other dots belong to the name."""
    cut = name.rfind(".")
    suffix = name[cut:].lower()
    if suffix == "." or suffix in ALL_IMAGE_SUFFIXES:
        return name[:cut]
    return name


def _key(name: str) -> str:
    """Spell a stem as Windows and macOS compare it, where most labels are made."""
    return file_key(_stem(name))


def _closest(files: Sequence[str], name: str) -> tuple[list[str], bool]:
    """Choose among files with the right key. Also tell whether their case is right."""
    if name in files:
        return [name], True
    if (suffix := suffix_of(name)) in ALL_IMAGE_SUFFIXES:
        files = [file for file in files if suffix_of(file) == suffix]
    exact = [file for file in files if stem_of(file) == _stem(name)]
    return exact or list(files), bool(exact)


def _has_own_label(image: str, label: str) -> bool:
    """Tell whether an image has a label file under its own name, in the folder of `label`."""
    name = stem_of(os.path.basename(image)) + os.path.splitext(label)[1]
    return os.path.isfile(os.path.join(os.path.dirname(label), name))


def _settle(matches: dict[int, _Match], images: ImageTable) -> dict[int, Problem]:
    """Remove each match that a better one beats, and return a problem for each row that stays ambiguous."""
    problems = dict(_two_images(matches, images))
    hint = _advise_on_two_labels(images)
    best: dict[str, int] = {}
    for row, match in matches.items():
        if match.rank < matches[best.setdefault(match.paths[0], row)].rank:
            best[match.paths[0]] = row
    for row, match in list(matches.items()):
        winner = best[match.paths[0]]
        if match.rank > matches[winner].rank:
            del matches[row]
            problems.pop(row, None)
        elif match.claim != matches[winner].claim:
            for one, other in (row, winner), (winner, row):
                what = f"Both {_described(images, one)} and {_described(images, other)} could mean {match.paths[0]}."
                problems[one] = codes.AMBIGUOUS_IMAGE.at(images.label_paths[one], None, what, hint)
    return problems


def _advise_on_two_labels(images: ImageTable) -> str:
    renaming = "give each label file the name of its image, in a folder that matches the image's."
    folders = sorted({folder_and_name(label)[0] for label in images.label_paths if label})
    if not 1 < len(folders) <= _MOST_FOLDERS_NAMED:
        return sentence(renaming)
    sources = option("labels", [os.path.normpath(folder) for folder in folders])
    return f"If the folders label different classes of the same images, join them with {sources}. If not, {renaming}"


def _two_images(matches: Mapping[int, _Match], images: ImageTable) -> Iterator[tuple[int, Problem]]:
    for row, match in matches.items():
        first, *others = match.paths
        if other := next((path for path in others if not _are_copies(first, path)), None):
            what = f"The image of {_described(images, row)} could be {first} or {other}."
            hint = f"Remove or rename one of them, or name the right folder with {option('images')}."
            yield row, codes.AMBIGUOUS_IMAGE.at(images.label_paths[row] or images.paths[row], None, what, hint)


def _are_copies(one: str, other: str) -> bool:
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def _described(images: ImageTable, row: int) -> str:
    return images.label_paths[row] if images.has_own_label[row] else f"the entry {images.stated_paths[row]}"


def _wanted_by(images: ImageTable, rows: list[int]) -> tuple[dict[FolderClues, Names], dict[FolderClues, Names]]:
    """Group the names to look for: those of the labels themselves, and those that the labels state."""
    by_own_name: dict[FolderClues, Names] = defaultdict(dict)
    by_stated_path: dict[FolderClues, Names] = defaultdict(dict)
    hints: dict[str, str] = {}
    for row in rows:
        label = images.label_paths[row] or images.paths[row]
        label_folder, label_name = os.path.split(label)
        if images.has_own_label[row]:
            by_own_name[FolderClues(label_folder, "", "")][row] = stem_of(label_name) + "."
        elif label not in hints:
            hints[label] = subject_of_file(label)
        if stated := images.stated_paths[row].replace("\\", "/"):
            cut = stated.rfind("/") + 1
            by_stated_path[FolderClues(label_folder, stated[:cut], hints.get(label, ""))][row] = stated[cut:]
    return by_own_name, by_stated_path
