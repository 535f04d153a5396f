"""Pascal VOC's lists of ids, under ImageSets."""

import os
from collections import Counter
from collections.abc import Iterator

from ...core.errors import MissingDataError
from ...core.options import LabelOptions
from ..batch import Batch, LabelFiles
from ..formats import VOC
from ..layout import IMAGE_SUFFIXES, parts_of, stem_of, suffix_of
from ..text import split_lines


def annotations_of(path: str) -> str | None:
    """Where the XML files are, if this list lies in ImageSets or one folder below."""
    folders = parts_of(os.path.abspath(path))[::-1][1:3]
    if "ImageSets" not in folders:
        return None
    root = os.path.normpath(os.path.join(path, *[".."] * (folders.index("ImageSets") + 2)))
    spellings = [os.path.join(root, name) for name in ("Annotations", "annotations")]
    return next(filter(os.path.isdir, spellings), spellings[0])


def read_id_list(text: str, path: str, annotations: str, options: LabelOptions) -> Iterator[Batch]:
    files: Counter[str] = Counter()
    for line in map(str.strip, split_lines(text)):
        # A class's own list flags each id: 1 present, 0 only difficult, -1 absent.
        *before, flag = line.rsplit(None, 1) or [""]
        flagged = bool(before) and flag in ("-1", "0", "1") and not os.path.exists(_file_of(annotations, line))
        if line and not (flagged and flag == "-1"):
            files[_file_of(annotations, before[0] if flagged else line)] += 1
    absent = [file for file in files if not os.path.exists(file)]
    if 2 * len(absent) > len(files):
        what = f"{len(absent):,} of {len(files):,} ids have no XML file, such as {absent[0]}"
        raise MissingDataError(f"{what}; fetch the data or correct the list", path)
    yield Batch.of_backgrounds(absent, [files.pop(file) for file in absent])
    yield from VOC.read(LabelFiles(list(files), list(files), list(files.values()), {}), options)


def _file_of(annotations: str, image_id: str) -> str:
    """Some tools write an id with the extension of its image or its XML file."""
    file = os.path.join(annotations, image_id + VOC.suffix)
    if suffix_of(image_id) in (*IMAGE_SUFFIXES, VOC.suffix) and not os.path.exists(file):
        return os.path.join(annotations, stem_of(image_id) + VOC.suffix)
    return file
