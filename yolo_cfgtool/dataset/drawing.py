"""Draws a validation split that keeps related images together."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError, OptionError
from ..core.types import Bools, Floats, Ints
from ..core.wording import counted, excerpt, option
from . import look_alikes
from .model import TEST, TRAIN, VAL, Count, Dataset
from .name_groups import NameGroup, group_by_names

_SMALL_GROUP = 6  # images
_USABLE = (0.4, 1.75)  # a drawn split's share, as a multiple of the share that was asked for


class Drawn(NamedTuple):
    """A data set with a validation split, and how that came about."""

    dataset: Dataset
    how: str  # empty if the split is the source's own


def draw_val_split(dataset: Dataset, share: float, pattern: re.Pattern[str] | None) -> Drawn:
    """Draw a validation split from the training images, unless there is one."""
    splits = dataset.images.splits.copy()
    how = ""
    is_train = splits == TRAIN
    if len(dataset) and not is_train.any():
        what = "All images are held out for validation or testing, so there is nothing to train on."
        hint = f"Add the train split. To train on a held-out split, give {option('labels')} its own folder or file."
        raise LabelError(f"{what} {hint}", dataset.sources[0])
    if is_train.any() and VAL not in splits:
        is_val, how = _draw(dataset.select(is_train), share, pattern)
        splits[np.flatnonzero(is_train)[is_val]] = VAL
    if TRAIN not in splits or VAL not in splits:
        what = f"There are too few images for both training and validation ({int((splits != TEST).sum())})."
        copies = dataset.left_out.get("repeated", Count()).images
        if copies:
            what += f" The other {copies:,} are copies, with the same bytes."
        raise LabelError(f"{what} Add more images.", dataset.sources[0])
    return Drawn(dataset.in_splits(splits), how)


def _draw(dataset: Dataset, share: float, pattern: re.Pattern[str] | None) -> tuple[Bools, str]:
    """Mark the images to validate on, and say how they were grouped."""
    most = _largest_group(len(dataset), share)
    groups = _group_by_pattern(dataset, pattern) if pattern else []
    matched = {row for group in groups for row in group.rows}
    others = [row for row in range(len(dataset)) if row not in matched]
    if others:
        groups += group_by_names(dataset, others, most)
    sentences = [_describe_names(groups)]

    keys = _keys_of(groups, len(dataset))
    clips = [group for group in groups if group.frames]
    if clips and not _is_usable(_draw_groups(keys, share), share):
        for clip in clips:
            _cut_into_runs(clip, keys, round(1 / min(share, 1 - share)))
        sentences.append(f"There are too few, so {counted(len(clips), 'group')} had to be cut into runs of frames.")
    is_val = _draw_groups(keys, share)

    if len(dataset) > look_alikes.MOST_IMAGES:
        sentences.append(f"Names alone decide, since there are over {look_alikes.MOST_IMAGES:,} images to compare.")
    else:
        is_val, how = _keep_look_alikes_together(dataset, keys, is_val, share)
        sentences += how
    sentences.append(f"To group the images otherwise, pass {option('group_by')}.")
    return is_val, " ".join(sentences)


def _largest_group(images: int, share: float) -> float:
    """Return how many images fit into the validation split. In a tiny set, a few related ones always do."""
    return max(share * images, min(images / 2, _SMALL_GROUP))


def _group_by_pattern(dataset: Dataset, pattern: re.Pattern[str]) -> list[NameGroup]:
    paths = dataset.images.paths
    rows = defaultdict(list)
    for row, path in enumerate(paths):
        match = pattern.search(path.replace(os.sep, "/"))
        if match:
            rows[match[0]].append(row)
    if not rows:
        what = f"{option('group_by')} is {excerpt(pattern.pattern)}, which matches no image, such as {paths[0]}."
        raise OptionError(f"{what} Give a pattern that matches the part of the path that a group shares.")
    groups = [NameGroup(name, own) for name, own in rows.items()]
    if len(groups[0].rows) == len(paths):  # one group cannot be split but in runs
        in_order = sorted(groups[0].rows, key=paths.__getitem__)
        return [NameGroup(groups[0].name, in_order, frames=list(range(len(paths))))]
    return groups


def _describe_names(groups: Sequence[NameGroup]) -> str:
    several = [group for group in groups if len(group.rows) > 1]
    if not several:
        return "The validation split is drawn image by image, since no names show a group."
    largest = max(several, key=lambda group: len(group.rows))
    example = f"the {len(largest.rows):,} images of {excerpt(largest.name)}"
    return f"The validation split is drawn by groups. Names make {counted(len(several), 'group')}, such as {example}."


def _keys_of(groups: Sequence[NameGroup], count: int) -> list[str]:
    keys = [""] * count
    for group in groups:
        for row in group.rows:
            keys[row] = group.name
    return keys


def _cut_into_runs(clip: NameGroup, keys: list[str], count: int) -> None:
    """Give each run of frames a key of its own. The variants of one frame stay together."""
    frames = clip.frames or []
    ranks = {frame: rank for rank, frame in enumerate(sorted(set(frames)))}
    for row, frame in zip(clip.rows, frames, strict=True):
        keys[row] += f" {ranks[frame] * count // len(ranks)}"


def _keep_look_alikes_together(
    dataset: Dataset, keys: list[str], is_val: Bools, share: float
) -> tuple[Bools, list[str]]:
    """Draw again with the groups of images that look alike joined, and say what came of it."""
    gradients = look_alikes.describe_images(dataset.images, range(len(dataset)))
    alike, of_fixed_camera = look_alikes.find_look_alikes(gradients, _largest_group(len(dataset), share))
    sentences = []
    if of_fixed_camera:
        sentences.append(f"Names decide for {of_fixed_camera:,} images that all look alike, as a fixed camera's do.")
    alike = [rows for rows in alike if len({keys[row] for row in rows.tolist()}) > 1]
    if not alike:
        return is_val, sentences
    joined = _draw_groups(_join_keys(keys, alike), share)
    if not _is_usable(joined, share) and (_is_usable(is_val, share) or not joined.any()):
        return is_val, [*sentences, "Names alone decide, since images that look alike would join too many groups."]
    one, other = (dataset.images.paths[row] for row in alike[0][:2])
    count = sum(map(len, alike))
    return joined, [*sentences, f"{count:,} images stay with others that they look like, such as {one} with {other}."]


def _join_keys(keys: Sequence[str], alike: Sequence[Ints]) -> list[str]:
    """Give the groups that some images connect one key: that of the largest, so that most images keep their split."""
    sizes = Counter(keys)
    leaders: dict[str, str] = {}

    def find_leader(key: str) -> str:
        while key in leaders:
            leaders[key] = leaders.get(leaders[key], leaders[key])
            key = leaders[key]
        return key

    for rows in alike:
        connected = {find_leader(keys[row]) for row in rows.tolist()}
        leader = min(connected, key=lambda key: (-sizes[key], key))
        leaders.update(dict.fromkeys(connected - {leader}, leader))
    return list(map(find_leader, keys))


def _hash_keys(keys: Sequence[str]) -> Floats:
    """Turn each key into a number from 0 to 1."""
    digests = (hashlib.sha256(os.fsencode(key)).digest() for key in keys)
    return np.array([int.from_bytes(digest[:6], "big") / 2**48 for digest in digests])


def _draw_by_lot(hashes: Floats, share: float) -> Bools:
    """A key alone decides, so it keeps its split as the set grows. Each split gets one key at least."""
    is_val: Bools = (hashes < share) | (hashes == hashes.min())
    is_val &= hashes < hashes.max()
    return is_val


def _draw_groups(keys: Sequence[str], share: float) -> Bools:
    """Draw by lot. If a few large groups spoil the share, take each group that brings it nearer instead."""
    hashes = _hash_keys(keys)
    is_val = _draw_by_lot(hashes, share)
    _, group_of, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    is_mostly_single = sizes[sizes > 1].sum() <= share * len(keys)  # then a poor share is only chance
    if is_mostly_single or _is_usable(is_val, share):
        return is_val
    is_taken = np.zeros(len(sizes), bool)
    taken = 0
    for group, size in enumerate(sizes.tolist()):
        missing = share * len(keys) - taken
        if size < 2 * missing and taken + size < len(keys):
            is_taken[group] = True
            taken += size
    if not taken and len(sizes) > 1:
        is_taken[sizes.argmin()] = True
    return is_taken[group_of]


def _is_usable(is_val: Bools, share: float) -> bool:
    low, high = _USABLE
    return bool(low * share <= is_val.mean() <= high * share)
