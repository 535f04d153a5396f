"""Images with their boxes, under one numbering of the classes, in a train and a validation split."""

import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.options import LabelOptions, SplitOptions
from ...core.rules import Notice, Warn
from ...core.types import Floats, Pair
from ...core.wording import counted
from ..batch import Batch
from ..dataset import batch_warnings, clipped_sizes, refuse_errors, size_warnings, stated_sizes
from ..discovery import description_in, read_source
from ..discovery.data_files import UnnamedSplitError, read_names
from ..formats.txt_kinds import holds_rows, lists_files
from ..layout import labels_twin, parts_of, split_of, stem_of, suffix_of

_NAME_FILES = ("classes.txt", "classes.names", "obj.names", "_darknet.labels", "labels.txt", "names.txt")


class Sample(NamedTuple):
    path: str  # of the image; until that is found, whatever the source knows
    rows: Floats  # class, then centre and size in shares of the image
    size: Pair  # NaN where it is not known yet
    other_name: str | None  # that the label gives its image


class DataSet(NamedTuple):
    splits: dict[str, list[Sample]]
    names: list[str]
    warnings: list[Notice]


def read_data_set(sources: Sequence[str], split: SplitOptions, options: LabelOptions) -> DataSet:
    data = DataSet({"train": [], "val": []}, [], [])
    for source in sources:
        samples = _read(source, "train", data, options)
        for name, own in _by_folder(samples, source).items():
            data.splits[name] += own if name == "train" or not split.val else []
        try:
            data.splits["val"] += [] if split.val else _read(source, "val", data, options)
        except UnnamedSplitError:
            pass
        except MissingDataError as error:
            data.warnings.append(Warn.VAL_SPLIT.notice(f"the source's own validation split is not used: {error}"))
    for source in split.val:
        data.splits["val"] += _read(source, "train", data, options)
    highest = max(
        (int(sample.rows[:, 0].max(initial=-1)) for own in data.splits.values() for sample in own), default=-1
    )
    if highest >= limits.CLASSES:
        raise LabelError(f"a class id is over the limit of {limits.CLASSES:,}; correct it", sources[0])
    if unnamed := range(len(data.names), highest + 1):
        what = f"no names were found for {counted(len(unnamed), 'class')}, so their numbers are used"
        data.warnings.append(Warn.NAMES.notice(what, "put a classes.txt beside the labels"))
        data.names.extend(map(str, unnamed))
    return data


def split_by_name(samples: Sequence[Sample], share: float) -> dict[str, list[Sample]]:
    """A name alone decides, so an image keeps its split as the set grows. Each split gets one name at least."""
    names = (os.fsencode(stem_of(os.path.basename(sample.path))) for sample in samples)
    draws = np.array([int.from_bytes(hashlib.sha256(name).digest()[:6], "big") / 2**48 for name in names])
    is_val = ((draws < share) | (draws == draws.min())) & (draws < draws.max())
    return {name: list(itertools.compress(samples, is_val == (name == "val"))) for name in ("train", "val")}


def _read(source: str, split: str, data: DataSet, options: LabelOptions) -> list[Sample]:
    batches = []
    for batch in read_source(source, options, split):
        refuse_errors(batch, options)
        batch.warnings += size_warnings(batch, clipped_sizes(batch.rows))
        batches.append(batch)
    data.warnings.extend(
        each for each in batch_warnings(batches) if each.code != Warn.MIXED_SPLITS.code and each not in data.warnings
    )
    declared = [batch.declared_names for batch in batches if batch.declared_names]
    first = next((batch.file_of(0) for batch in batches if len(batch.rows)), source)
    own = declared[0] if declared else _names_near(source, first) or []
    used = {name for batch in batches for name in batch.class_names or ()}
    own = [*(own if declared or used & set(own) or not used else []), *sorted(used - set(own))]
    # Ids hold as long as the sources agree. Otherwise the names decide.
    if own[: len(data.names)] == data.names[: len(own)]:
        data.names.extend(own[len(data.names) :])
        ids = list(range(len(own)))
    else:
        data.names.extend(name for name in dict.fromkeys(own) if name not in data.names)
        ids = list(map(data.names.index, own))
    return [sample for batch in batches for sample in _samples(batch, own, ids)]


def _samples(batch: Batch, names: list[str], ids: list[int]) -> Iterator[Sample]:
    rows, others = batch.rows.copy(), set(batch.others)
    if batch.class_names is not None:
        rows[:, 0] = np.array([names.index(name) for name in batch.class_names], int)[rows[:, 0].astype(int)]
    for row in np.flatnonzero(rows[:, 0] >= len(names))[:1] if names else ():
        what = f"has class {rows[row, 0]:.0f}, but the source names {counted(len(names), 'class')}"
        raise LabelError(f"{what}; correct the id or the names", batch.file_of(row))
    if names:
        rows[:, 0] = np.array(ids)[rows[:, 0].astype(int)]
    tables = np.split(
        rows[np.argsort(batch.owners, kind="stable")], np.bincount(batch.owners, minlength=len(batch.images)).cumsum()
    )
    for index, (image, table, size) in enumerate(zip(batch.images, tables, stated_sizes(batch).tolist(), strict=False)):
        if image not in others:
            yield Sample(image, table, (size[0], size[1]), batch.image_names.get(index))


def _names_near(source: str, label: str) -> list[str] | None:
    """Labelling tools keep the names in a file beside the labels, or a folder above."""
    homes = source if os.path.isdir(source) else os.path.dirname(source), os.path.dirname(label)
    for folder in (*homes, *(os.path.join(home, os.pardir) for home in homes)):
        own = [name for name in next(os.walk(folder or "."), ("", [], []))[2] if suffix_of(name) == ".names"]
        for path in (os.path.join(folder, name) for name in (*_NAME_FILES, *own * (len(own) == 1))):
            if (
                os.path.isfile(path)
                and (names := read_names(path))
                and not holds_rows(names[0])
                and not lists_files(names[0])
            ):
                return names
    return None


def _by_folder(samples: list[Sample], source: str) -> dict[str, list[Sample]]:
    """A folder that spans several splits keeps them. Its test images are left out."""
    root = labels_twin(source) or source
    spanned: dict[str, list[Sample]] = defaultdict(list)
    split_in = cache(
        lambda folder: next(filter(None, map(split_of, parts_of(os.path.relpath(folder or ".", root)))), None)
    )
    for sample in samples if os.path.isdir(source) and not description_in(source) else ():
        spanned[split_in(os.path.dirname(sample.path)) or ""].append(sample)
    if not spanned["train"]:
        return {"train": samples}
    return {"train": spanned["train"] + spanned[""], "val": spanned["val"]}
