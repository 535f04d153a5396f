"""Finds each sample's image, and keeps only what the trainer can load."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np

from ...core.errors import LabelError, MissingDataError
from ...core.options import LabelOptions
from ...core.progress import track
from ...core.rules import Finding, Notice, Warn
from ...core.types import Floats, Pair
from ...core.wording import counted
from ...trainers.trainer import Trainer
from ..batch import Batch
from ..dataset import refuse_errors
from ..discovery.folder import files_under
from ..images import ImageFinder
from ..layout import IMAGE_SUFFIXES, OTHER_IMAGE_SUFFIXES, parts_of, stem_of, suffix_of
from ..loaders.split import check_image, is_large_enough
from .samples import Sample

_LABEL_FOLDERS = ("annotations", "labels", "label", "xml", "xmls")


def with_images(
    samples: Sequence[Sample], trainer: Trainer, options: LabelOptions, warnings: list[Notice]
) -> list[Sample]:
    """An image that is listed again with the same boxes counts once."""
    finder, nearby = ImageFinder(), cache(_images_under)
    kept: dict[tuple[str, bytes], Sample] = {}
    gone, bad, reshaped = [], [], []
    for sample in track(samples, "Finding images"):
        if (path := _find(sample, finder, nearby)) is None:
            gone.append(sample.path)
            continue
        findings: list[Finding] = []
        size = check_image(path, trainer, findings)
        if faults := [each for each in findings if each.rule.severity == "error"]:
            bad.append(LabelError(faults[0].message, path))
            refuse_errors(Batch(errors=bad), options)
        elif size:
            reshaped += [path] * (abs(math.log(sample.size[0] / sample.size[1] * size[1] / size[0])) > 0.02)
            warnings += [
                each.rule.notice(f"{path}: {each.message}")
                for each in findings
                if each.rule.code not in (old.code for old in warnings)
            ]
            kept.setdefault((os.path.realpath(path), sample.rows.tobytes()), sample._replace(path=path, size=size))
    if 2 * len(gone) > len(samples):
        raise MissingDataError(
            f"its image is not here, nor those of {len(gone) - 1:,} other labels; fetch the images", gone[0]
        )
    for paths, rule, what, fix in (
        (gone, Warn.MISSING_IMAGES, "left out, as they are not here", "restore them, or delete their labels"),
        ([str(each) for each in bad], Warn.BAD_LABELS, "left out", ""),
        (reshaped, Warn.IMAGE_SIZE, "of another shape than their labels state", "check their boxes and EXIF rotation"),
    ):
        warnings += [rule.notice(f"{counted(len(paths), 'image')} {what} (first: {paths[0]})", fix)] if paths else []
    return list(kept.values())


def _find(sample: Sample, finder: ImageFinder, nearby: Callable[[str], Mapping[str, list[str]]]) -> str | None:
    """Where the usual layouts do not have it, an image of that name anywhere in the data set will do, if only one."""
    folder = os.path.dirname(sample.path)
    names = [sample.path, *([os.path.join(folder, sample.other_name)] if sample.other_name else [])]
    for candidate in chain.from_iterable(map(finder.candidates, names)):
        if os.path.isfile(candidate):
            return candidate
    parts = parts_of(os.path.abspath(folder))
    above = next((at for at in reversed(range(len(parts))[-3:]) if parts[at].lower() in _LABEL_FOLDERS), len(parts))
    for name in names if "\0" not in sample.path else ():
        if len(found := nearby(os.sep.join(parts[:above]) or folder).get(stem_of(os.path.basename(name)), [])) > 1:
            raise LabelError(
                f"could be {found[0]} or {found[1]}; put the images beside their labels, or in `images`", name
            )
        if found:
            return found[0]
    return None


def _images_under(root: str) -> dict[str, list[str]]:
    images = defaultdict(list)
    for path in files_under(root, []):
        if suffix_of(path) in IMAGE_SUFFIXES | OTHER_IMAGE_SUFFIXES:
            images[stem_of(os.path.basename(path))].append(path)
    return images


def trainable_rows(rows: Floats, smallest: Pair) -> Floats:
    """Clipped, rounded as they will be written, each once, and without those that the trainer would drop."""
    low, high = ((rows[:, 1:3] + sign * rows[:, 3:] / 2).clip(0, 1) for sign in (-1, 1))
    rows = np.c_[rows[:, 0], (low + high) / 2, high - low].round(6)
    return np.array(list(dict.fromkeys(map(tuple, rows[is_large_enough(rows, smallest)].tolist())))).reshape(-1, 5)
