"""Images that are so alike that they belong in one split, and the drawing of a split that keeps them together."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError, OptionError
from ..core.types import Bools
from ..core.wording import counted, excerpt, option
from .model import TEST, TRAIN, VAL, Count, Dataset
from .paths import folder_and_name, parts_of, split_mentioned, stem_of, subject_of

_VARIANT = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")  # Roboflow's name for each augmented copy of a photo
_FRAME = re.compile(
    r"(?i)(?P<clip>.*?)[ _.-]*(?:frame|(?<=[_.])(?:mp4|mov|avi|mkv|webm|mpe?g|m4v|wmv|h264)(?:#t=)?)[ _-]*"
    r"(?P<number>\d{1,18}(?:\.\d+)?)(?:\D.*)?"
)
_MAY_BE_GROUPED = re.compile(r"(?i)\.rf\.|frame|mp4|mov|avi|mkv|webm|mpe?g|m4v|wmv|h264")
_USABLE = (0.4, 1.75)  # a drawn split's share, as a multiple of the share that was asked for


class Member(NamedTuple):
    """An image's place in its group."""

    group: str  # empty for the frames of a video that nothing names
    frame: float | None = None


class Drawn(NamedTuple):
    """A data set with a validation split, and how that came about."""

    dataset: Dataset
    how: str  # empty if the split is the source's own


def members_of(paths: Sequence[str], pattern: re.Pattern[str] | None = None) -> dict[int, Member]:
    """Return the group of each image that has one, by row. A `pattern` comes before the usual names."""
    clip_of_folder = cache(_clip_of_folder)
    members = {}
    for row, path in enumerate(paths):
        if pattern and (match := pattern.search(path.replace(os.sep, "/"))):
            members[row] = Member(match[0])
        elif _MAY_BE_GROUPED.search(path, path.rfind(os.sep) + 1):
            folder, name = folder_and_name(stem_of(path))
            variant = _VARIANT.match(name)
            if frame := _FRAME.fullmatch(variant[1] if variant else name):
                members[row] = Member(frame["clip"] or clip_of_folder(folder), float(frame["number"]))
            elif variant:
                members[row] = Member(variant[1])
    return members


def _clip_of_folder(folder: str) -> str:
    """Return the name of the video whose frames a folder holds: its own, or that above a folder such as `images`."""
    for name in parts_of(os.path.abspath(folder))[:-3:-1]:
        if split_mentioned(name) or name in ("data", "default"):
            break
        if subject_of(name):
            return name
    return ""


def with_val_split(dataset: Dataset, share: float, pattern: re.Pattern[str] | None) -> Drawn:
    """Draw a validation split from the training images, unless there is one."""
    splits = dataset.images.splits.copy()
    how = ""
    rows = np.flatnonzero(splits == TRAIN)
    if len(dataset) and not len(rows):
        what = "All images are held out for validation or testing, so there is nothing to train on."
        hint = f"Add the train split. To train on a held-out split, give {option('labels')} its own folder or file."
        raise LabelError(f"{what} {hint}", dataset.sources[0])
    if len(rows) and VAL not in splits:
        is_val, how = _draw([dataset.images.paths[row] for row in rows.tolist()], share, pattern)
        splits[rows[is_val]] = VAL
    if TRAIN not in splits or VAL not in splits:
        what = f"There are too few images for both training and validation ({int((splits != TEST).sum())})."
        if copies := dataset.left_out.get("repeated", Count()).images:
            what += f" The other {copies:,} are copies, with the same bytes."
        raise LabelError(f"{what} Add more images.", dataset.sources[0])
    return Drawn(dataset.in_splits(splits), how)


def _draw(paths: Sequence[str], share: float, pattern: re.Pattern[str] | None) -> tuple[Bools, str]:
    members = members_of(paths, pattern)
    if pattern:
        _require_match(pattern, paths)
    keys = [
        members[row].group if row in members else stem_of(folder_and_name(path)[1]) for row, path in enumerate(paths)
    ]
    several = _groups_of_several(members)
    if not several:
        return _by_name(keys, share), "The validation split is drawn image by image, since no names show a group."

    name, rows = max(several.items(), key=lambda item: len(item[1]))
    how = f"The validation split is drawn by groups, such as the {len(rows):,} images of {name or paths[rows[0]]}."
    is_val = _by_group(keys, share)
    if _is_usable(is_val, share):
        return is_val, f"{how} It keeps {counted(len(several), 'group')} whole."
    videos = [rows for rows in several.values() if _may_be_cut(rows, members, len(paths), share)]
    for rows in videos:
        for row, run in _runs(rows, members, paths, round(1 / min(share, 1 - share))).items():
            keys[row] += f" {run}"
    cut = f" There are too few, so {counted(len(videos), 'group')} had to be cut into runs of consecutive frames."
    return _by_group(keys, share), how + (cut if videos else "")


def _groups_of_several(members: Mapping[int, Member]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    for row, member in members.items():
        groups[member.group].append(row)
    return {name: rows for name, rows in groups.items() if len(rows) > 1}


def _may_be_cut(rows: list[int], members: Mapping[int, Member], images: int, share: float) -> bool:
    """Tell whether a group is too large for the validation split, and is a video or else the whole set."""
    is_video = all(members[row].frame is not None for row in rows)
    return len(rows) > share * images and (is_video or len(rows) == images)


def _require_match(pattern: re.Pattern[str], paths: Sequence[str]) -> None:
    if not any(map(pattern.search, (path.replace(os.sep, "/") for path in paths))):
        what = f"{option('group_by')} is {excerpt(pattern.pattern)}, which matches no image, such as {paths[0]}."
        raise OptionError(f"{what} Give a pattern that matches the part of the path that a group shares.")


def _runs(rows: list[int], members: dict[int, Member], paths: Sequence[str], count: int) -> dict[int, int]:
    """Cut a group into runs of equal length. The variants of one frame stay together."""
    places = {row: members[row].frame or 0 for row in rows}
    if len(set(places.values())) == 1 and not _VARIANT.match(folder_and_name(paths[rows[0]])[1]):
        places = {row: rank for rank, row in enumerate(sorted(rows, key=paths.__getitem__))}
    ranks = {place: rank for rank, place in enumerate(sorted(set(places.values())))}
    return {row: ranks[place] * count // len(ranks) for row, place in places.items()}


def _lots(keys: Sequence[str]) -> np.ndarray:
    return np.array([int.from_bytes(hashlib.sha256(os.fsencode(key)).digest()[:6], "big") / 2**48 for key in keys])


def _by_name(keys: Sequence[str], share: float) -> Bools:
    """A name alone decides, so it keeps its split as the set grows. Each split gets one name at least."""
    lots = _lots(keys)
    is_val: Bools = ((lots < share) | (lots == lots.min())) & (lots < lots.max())
    return is_val


def _by_group(keys: Sequence[str], share: float) -> Bools:
    """Draw by name. If a few large groups spoil the share, take each group that brings it nearer instead."""
    is_val = _by_name(keys, share)
    if _is_usable(is_val, share):
        return is_val
    _, group_of, sizes = np.unique(_lots(keys), return_inverse=True, return_counts=True)
    is_taken = np.zeros(len(sizes), bool)
    missing = share * len(keys)
    for group, size in enumerate(sizes.tolist()):
        if size < 2 * missing and size < len(keys) - sizes[is_taken].sum():
            is_taken[group] = True
            missing -= size
    if not is_taken.any() and len(sizes) > 1:
        is_taken[sizes.argmin()] = True
    return is_taken[group_of]


def _is_usable(is_val: Bools, share: float) -> bool:
    low, high = _USABLE
    return bool(low * share <= is_val.mean() <= high * share)
