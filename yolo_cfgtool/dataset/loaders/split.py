"""One split's images and labels: what the trainer loads of them, and why not the rest."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ...core.progress import track
from ...core.rules import Fault, Finding
from ...core.types import Floats, Pair, Size
from ...core.wording import counted
from ...trainers.trainer import Trainer
from ..batch import BATCH_FILES, Batch
from ..dataset import clipped_sizes, stated_sizes
from ..formats.yolo import read_label
from ..formats.yolo_bulk import parse_bulk
from ..formats.yolo_rows import parse_rows
from ..headers import inspect_image
from ..layout import label_spellings, stem_of
from . import LOADERS

_NO_ROWS = np.empty((0, 5))


class Limits(NamedTuple):
    """What the config and the data file let through."""

    classes: int | None
    smallest_box: Pair  # as shares of the image
    most_boxes: int | None  # per image


class Loaded(NamedTuple):
    batch: Batch  # the rows that the trainer loads
    boxes: int  # as many as the labels hold
    findings: list[Finding]


def load_split(images: Sequence[str], trainer: Trainer, bounds: Limits) -> Loaded:
    parts = [
        _load(images[at : at + BATCH_FILES], trainer, bounds)
        for at in track(range(0, len(images), BATCH_FILES), "Auditing")
    ]
    batches = [part.batch for part in parts]
    batch = Batch(
        list(images),
        [1] * len(images),
        rows=np.concatenate([_NO_ROWS, *(each.rows for each in batches)]),
        owners=np.concatenate([np.empty(0, int), *(each.owners + at * BATCH_FILES for at, each in enumerate(batches))]),
        image_sizes=np.concatenate([np.empty((0, 2)), *map(stated_sizes, batches)]),
    )
    return Loaded(batch, sum(part.boxes for part in parts), [finding for part in parts for finding in part.findings])


def _load(images: Sequence[str], trainer: Trainer, bounds: Limits) -> Loaded:
    """Plain rows within the limits are taken in bulk. Only the other files are scanned as the trainer scans them."""
    findings: list[Finding] = []
    sizes = np.array([check_image(image, trainer, findings) or (np.nan, np.nan) for image in images], float)
    paths = [trainer.label_path(image) for image in images]
    contents, elsewhere = zip(
        *(_read_label(image, path, trainer, findings) for image, path in zip(images, paths, strict=True)), strict=True
    )

    rows, owners, irregular = parse_bulk(contents)
    crowded = np.flatnonzero(np.bincount(owners) > (bounds.most_boxes or math.inf))
    closer = sorted({*irregular, *owners[~_is_loaded(rows, bounds)].tolist(), *crowded.tolist()})
    plain = ~np.isin(owners, closer)
    tables, counts = [rows[plain]], int(plain.sum()) + sum(elsewhere)
    for index in closer:
        table, count = _check_label(contents[index], paths[index], trainer, bounds, findings)
        tables.append(table)
        counts += count
    rows, owners = (
        np.concatenate(tables),
        np.concatenate([owners[plain], np.repeat(closer, list(map(len, tables[1:])))]).astype(int),
    )
    opened = ~np.isnan(sizes[owners, 0])
    return Loaded(Batch(list(images), rows=rows[opened], owners=owners[opened], image_sizes=sizes), counts, findings)


def check_image(path: str, trainer: Trainer, findings: list[Finding]) -> Size | None:
    """Its size, if the trainer loads it."""
    fix = "replace it, or take it out of the set"
    try:
        header, whole = inspect_image(path)
    except (OSError, ValueError) as error:
        what = f"the image cannot be opened ({getattr(error, 'strerror', error)})"
        findings.append(
            Finding(Fault.BAD_IMAGE, what, "correct the path, which counts from the working directory", None, path)
        )
        return None
    if header is None or header.format not in trainer.image_formats:
        what = f"the image is {header.format}" if header else "the file is empty, or no image"
        findings.append(Finding(Fault.BAD_IMAGE, what, "save it as JPEG or PNG" if header else fix, None, path))
        return None
    if min(header.width, header.height) < trainer.smallest_image:
        findings.append(
            Finding(Fault.BAD_IMAGE, f"the image has a side under {trainer.smallest_image} pixels", fix, None, path)
        )
        return None
    if not whole:
        findings.append(Finding(Fault.TRUNCATED_IMAGE, "the image is cut off", fix, None, path))
        if header.format != "JPEG" or not trainer.loads_cut_jpegs:
            return None
    if header.orientation > 1 and not trainer.turned_orientations:
        what = f"the image is stored rotated, and {trainer.title} does not turn it"
        findings.append(Finding(Fault.EXIF_ROTATION, what, "save it upright if it was labelled so", None, path))
    return header.size(trainer.turned_orientations)


def _read_label(image: str, path: str, trainer: Trainer, findings: list[Finding]) -> tuple[bytes, int]:
    """What the trainer finds, and the number of rows that lie elsewhere."""
    scratch = Batch()
    data = read_label(path, scratch) if path != image else None
    findings += [Finding(Fault.BAD_ROW, error.message, "", None, path) for error in scratch.errors]
    if data is not None:
        return data, 0
    for other in (*label_spellings(image), f"{image}.txt", f"{stem_of(image)}.TXT"):
        if rows := read_label(other, scratch):
            what = f"{trainer.title} looks for this label at {path}" + ", the image itself" * (path == image)
            fix = (
                "rename the image to .jpg or .png" if path == image else "move it there, or use `yolo-cfgtool prepare`"
            )
            findings.append(Finding(Fault.LABEL_PATH, what, fix, None, other))
            return b"", sum(bool(line.strip()) for line in rows.splitlines())
    if path != image:
        findings.append(
            Finding(
                Fault.MISSING_LABEL,
                f"{os.path.basename(image)} has no label file",
                "add one, empty for a background",
                None,
                path,
            )
        )
    return b"", 0


def _is_loaded(rows: Floats, bounds: Limits) -> NDArray[np.bool_]:
    return (rows[:, 0] >= 0) & (rows[:, 0] < (bounds.classes or math.inf)) & is_large_enough(rows, bounds.smallest_box)


def is_large_enough(rows: Floats, smallest: Pair) -> NDArray[np.bool_]:
    sizes = clipped_sizes(rows)
    enough: NDArray[np.bool_] = sizes[:, 0] >= max(smallest[0] - 1e-6, 1e-9)
    enough &= sizes[:, 1] >= max(smallest[1] - 1e-6, 1e-9)
    if any(smallest):
        enough &= (rows[:, 1] != 0) | (rows[:, 2] != 0)  # darknet's mark for an empty row
    return enough


def _check_label(
    data: bytes, path: str, trainer: Trainer, bounds: Limits, findings: list[Finding]
) -> tuple[Floats, int]:
    """The rows that the trainer loads, and how many were meant."""
    noted, scan = Batch(), LOADERS[trainer.family].scan_label(data, trainer)
    by_line = parse_rows(data, path, noted)
    meant, lines, count = (
        np.array([*by_line.values()]).reshape(-1, 5),
        cast("list[int | None]", [*by_line]),
        len(by_line) + len(noted.errors),
    )
    bad = [Finding(Fault.BAD_ROW, error.message, "", error.line, path) for error in noted.errors]
    own = [*noted.quirks, *(finding.softened(unless=not scan.sound) for finding in bad)]
    if noted.errors and scan.sound and scan.rows is not None:
        meant, lines, count = scan.rows, [None] * len(scan.rows), len(scan.rows)

    for row, line, large in zip(meant, lines, is_large_enough(meant, bounds.smallest_box), strict=True):
        if bounds.classes is not None and row[0] >= bounds.classes:
            what = f"class {row[0]:.0f} is past the {counted(bounds.classes, 'class')}, which count from 0"
            own.append(Finding(Fault.CLASS_RANGE, what, "correct the id or the classes", line, path))
        if not large and row[3:].min() > 0:
            what = f"the box is outside the image or under a pixel across, so {trainer.title} drops it"
            own.append(Finding(Fault.EMPTY_BOX, what, "correct or delete the row", line, path, "error"))
    if bounds.most_boxes and len(meant) > bounds.most_boxes:
        what = f"has {len(meant):,} boxes, and {trainer.title} loads only {bounds.most_boxes}"
        own.append(
            Finding(Fault.TOO_MANY_BOXES, what, f"set max={len(meant)} in every head", lines[bounds.most_boxes], path)
        )
    if not _same_boxes(scan.rows, meant) and not any(each.severity == "error" for each in trainer.judge(own)):
        what = (
            f"{trainer.title} skips this image"
            if scan.rows is None
            else f"{trainer.title} reads other boxes than are written"
        )
        own.append(Finding(Fault.BAD_ROW, what, "write plain rows of `class cx cy w h`", None, path))
    findings += own
    rows = _NO_ROWS if scan.rows is None else scan.rows[: bounds.most_boxes]
    return rows[_is_loaded(rows, bounds)], count


def _same_boxes(scanned: Floats | None, meant: Floats) -> bool:
    if scanned is not None and len(scanned) < len(meant):
        meant = meant[np.sort(np.unique(meant, axis=0, return_index=True)[1])]
    return scanned is not None and scanned.shape == meant.shape and np.allclose(scanned, meant, atol=1e-5)
