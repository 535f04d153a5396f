"""Keeps an output from replacing a data set's own files."""

import os
import re

from ..core.errors import WriteError
from ..core.files import read_opening
from .dataset import Labels
from .formats import FORMATS, YOLO_TXT
from .formats.txt_kinds import is_companion, lists_files
from .images import ImageFinder
from .layout import label_spellings, stem_of, suffix_of

_DATA_SUFFIXES = (".data", ".names", *(each.suffix for each in FORMATS if each is not YOLO_TXT))


def refuse_data_file(target: str, labels: Labels) -> None:
    if os.path.isfile(target) and _is_data(target, labels):
        raise WriteError("holds labels, images or their description, and would be lost; write to another file", target)


def _is_data(target: str, labels: Labels) -> bool:
    stem, real = stem_of(os.path.basename(target)), os.path.realpath(target)
    namesakes = [path for path in labels.image_paths if stem in path and stem_of(os.path.basename(path)) == stem]
    own = [
        *labels.sources,
        *(each for path in namesakes for each in (*ImageFinder().candidates(path), *label_spellings(path))),
    ]
    if real in map(os.path.realpath, own) or suffix_of(target) in _DATA_SUFFIXES or is_companion(target):
        return True
    text = read_opening(target, 4096, WriteError).decode("utf-8-sig", "replace")
    return lists_files(text) or bool(
        re.match(r"\s*\d+(\.0+)?([ \t]+[-.\de]+){4}", text) or re.search(r"(?m)^train *:", text)
    )
