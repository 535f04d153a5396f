"""From what the user names to the label files that it stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ...core import codes, limits
from ...core.errors import LabelError, MissingDataError
from ...core.files import read_bytes
from ...core.text import to_text
from ...core.wrong_kind import refuse_other_kinds
from ..context import ReadContext
from ..formats import FIRST_BYTES, detect_format, formats_for, read_first_text
from ..formats.txt_kinds import holds_rows, lists_files
from ..model import Dataset, ImageTable
from ..paths import labels_twin, suffix_of
from ..text import BOMS, decode_text, list_bom
from .descriptions import description_in, read_description
from .image_list import read_list
from .locate import near_miss
from .parsing import parse
from .voc_ids import annotations_of, read_id_list


class LabelSource:
    """One `--labels`: a file or folder of labels, or a file that describes where the splits are."""

    def __init__(self, path: str, context: ReadContext) -> None:
        if not os.path.exists(path) and not labels_twin(path):
            hint = near_miss(path) or "Check the path."
            raise MissingDataError(f"This does not exist (looked for {os.path.abspath(path)}). {hint}", path)
        refuse_other_kinds(path, "labels", ["yaml", "data"], LabelError)
        self.given_path = path
        self.is_folder = not os.path.isfile(path)
        self._context = context
        if os.path.isdir(path) and (described := description_in(path, context.folders)):
            what = f"{path} holds {os.path.relpath(described, path)}, so that is read."
            context.warn(codes.FOLDER_SOURCE.notice(what))
            path = described
        self.description = read_description(path, context)
        self.names = self.description.read_names() if self.description else None

    def describes(self, split: str) -> bool:
        """Tell whether the source has a description that names a split."""
        return bool(self.description and self.description.locate(split))

    def read(self, split: str) -> Iterator[Dataset]:
        """Find and parse one split, in parts. Without a description, everything is read as "train".

        Raises:
            MissingDataError: The split is named, but is not here. The train split must be named.
        """
        paths = []
        pose_columns = 0
        if self.description:
            paths = self.description.locate(split)
            pose_columns = self.description.pose_columns
        elif split == "train":
            paths = [self.given_path]
        self._context.settings = self._context.settings._replace(pose_columns=pose_columns)
        for path in paths:
            if os.path.isdir(path) or not os.path.exists(path):
                from .folder import read_folder

                parts: Iterable[Dataset] = read_folder(path, self._context, has_splits=not self.description)
            else:
                parts = _read_file(path, self._context)
            for part in parts:
                yield replace(part, found=part.accounted_for)


def _read_file(path: str, context: ReadContext) -> Iterator[Dataset]:
    suffix = suffix_of(path)
    if suffix != ".txt" and formats_for(suffix):
        name = detect_format(path, read_first_text(path)) or formats_for(suffix)[0]
        return parse(name, [path], context)
    # Anything else is text that may list images or ids, or may hold labels.
    data = read_bytes(path, limits.LIST_BYTES, LabelError)
    text = decode_text(data, path)
    if "\0" in text:
        raise LabelError("This is not text. Give a list of images, a label file, a data yaml or a folder.", path)
    lists_paths = lists_files(text) and re.search(r"[/\\]", text[:4096])
    if not lists_paths and (annotations := annotations_of(path)):
        return read_id_list(text, path, annotations, context)
    if name_of_format := _detect_labels(path, text):
        return parse(name_of_format, [path], context)
    parts = read_list(text, path, context)
    if data.startswith(BOMS) and (bom := list_bom(path, to_text(data))):
        return chain([Dataset(ImageTable.of([], []), diagnostics=(bom,))], parts)
    return parts


def _detect_labels(path: str, text: str) -> str | None:
    """Return the format of a text that holds labels, or None if it is a list."""
    first_text = text[:FIRST_BYTES]
    if lists_files(text) and "," not in first_text:
        return None  # which spares a hook the import of every text format
    found = detect_format(path, first_text)
    if not found and holds_rows(text):
        return "yolo"
    return found
