"""Pascal VOC's lists of ids, under ImageSets."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core import codes
from ...core.errors import MissingDataError
from ...core.text import split_lines
from ...core.wording import counted
from ..context import ReadContext
from ..model import Count, Dataset, are_mostly_gone
from ..paths import IMAGE_SUFFIXES, parts_of, stem_of, suffix_of
from .parsing import parse


def annotations_of(path: str) -> str | None:
    """Return the folder of the XML files, if this list is in ImageSets or one folder below it."""
    folders = parts_of(os.path.abspath(path))[::-1][1:3]
    if "ImageSets" not in folders:
        return None
    root = os.path.normpath(os.path.join(path, *[os.pardir] * (folders.index("ImageSets") + 2)))
    spellings = [os.path.join(root, name) for name in ("Annotations", "annotations")]
    return next(filter(os.path.isdir, spellings), spellings[0])


def read_id_list(text: str, path: str, annotations: str, context: ReadContext) -> Iterator[Dataset]:
    """Read the XML file of each listed id. An id without one is left out, as its objects are not known."""
    files: Counter[str] = Counter()
    for line in filter(None, map(str.strip, split_lines(text))):
        # A class's own list flags each id: 1 is present, 0 is only difficult, and -1 is absent.
        *before, flag = line.rsplit(None, 1)
        if not before or flag not in ("-1", "0", "1") or os.path.exists(_file_of(annotations, line)):
            files[_file_of(annotations, line)] += 1
        elif flag != "-1":
            files[_file_of(annotations, before[0])] += 1
    absent = [file for file in files if not os.path.lexists(file)]
    if are_mostly_gone(len(absent), len(files)):
        what = f"{len(absent):,} of {len(files):,} ids have no XML file, such as {absent[0]}."
        raise MissingDataError(f"{what} Fetch the data or correct the list.", path)
    if absent:
        what = f"Left out {counted(len(absent), 'id')} of {path} without an XML file (first: {absent[0]})."
        context.warn(codes.MISSING_LABELS.notice(what, "Add the files, or correct the list."))
    for file in absent:
        del files[file]
    for part in parse("voc", list(files), context):
        repeats = np.array([files[label] for label in part.images.label_paths], np.int32)
        yield replace(part, images=part.images._replace(repeats=repeats)).with_left_out("ignored", Count(len(absent)))


def _file_of(annotations: str, image_id: str) -> str:
    """Return an id's XML file. Some tools write an id with the suffix of its image or of that file."""
    file = os.path.join(annotations, image_id + ".xml")
    if suffix_of(image_id) in (*IMAGE_SUFFIXES, ".xml") and not os.path.exists(file):
        return os.path.join(annotations, stem_of(image_id) + ".xml")
    return file
