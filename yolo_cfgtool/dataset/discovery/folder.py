"""A folder of label files, at any depth."""

import os
from collections.abc import Iterable, Iterator, Sequence

from ...core import limits
from ...core.errors import LabelError, MissingDataError
from ...core.files import read_opening, unreadable
from ...core.options import LabelOptions
from ...core.rules import Notice, Warn
from ...core.wording import counted, option
from ..batch import Batch, LabelFiles
from ..formats import FORMATS, LabelFormat
from ..formats.txt_kinds import is_companion
from ..layout import IMAGE_SUFFIXES, label_places, labels_twin, one_of_each_kind, parts_of, split_of, stem_of
from ..text import read_text

_PER_IMAGE = [each for each in FORMATS if each.holds_boxes]


def read_folder(folder: str, options: LabelOptions) -> Iterator[Batch]:
    root, found = labels_twin(folder) or folder, Batch()
    files = [
        path for top in dict.fromkeys((folder, root)) if os.path.isdir(top) for path in files_under(top, found.errors)
    ]
    yield found
    images = _of_kind(files, IMAGE_SUFFIXES)
    present = {each: own for each in _PER_IMAGE if (own := _of_kind(files, {each.suffix}))}
    while len(present) > 1 and not _any_boxes(*next(iter(present.items()))):
        del present[next(iter(present))]
    if not present:
        raise _nothing_found(folder, files, bool(images))

    chosen, *unread = present
    keys = _without_shadowed(present[chosen]) if chosen.mirrors_images else {path: path for path in present[chosen]}
    others: list[str] = []
    for batch in chosen.read(LabelFiles.of(list(keys), sift=True), options):
        others += batch.others
        yield batch
    for path in others:
        del keys[path]
    if not keys:
        raise _nothing_found(folder, files, True)
    backgrounds = _unlabelled(images, keys.values(), chosen)
    yield Batch.of_backgrounds(backgrounds, [1] * len(backgrounds))
    places = (os.path.relpath(place, root) for place in set(map(os.path.dirname, keys)))
    pairs = ((os.path.abspath(image), image) for image in one_of_each_kind(images)) if chosen.mirrors_images else ()
    yield Batch(warnings=list(_warnings(folder, chosen, unread, others, places)), places=label_places(pairs))


def _any_boxes(label_format: LabelFormat, paths: Sequence[str]) -> bool:
    return any(map(label_format.holds_boxes or bool, (read_text(path, limits.LABEL_BYTES) for path in paths)))


def files_under(root: str, errors: list[LabelError]) -> list[str]:
    """Follows linked folders, each once. Hidden files are what editors and macOS leave behind."""
    files, seen = [], set()
    for folder, children, names in os.walk(
        root, onerror=lambda error: errors.append(unreadable(error.filename, error, LabelError)), followlinks=True
    ):
        if (real := os.path.realpath(folder)) in seen:
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(name for name in children if not name.startswith((".", "__MACOSX")))
        prefix = os.path.join(folder, "")
        files += [prefix + name for name in sorted(names) if not name.startswith(".")]
    return files


def _of_kind(files: Sequence[str], suffixes: set[str]) -> list[str]:
    return [path for path in files if path[path.rfind(".") :].lower() in suffixes]


def _in_labels_twin(paths: Sequence[str]) -> list[str]:
    """Each path as it would be in the `labels` folder that belongs to its own, and absolute, for comparing."""
    pairs = [os.path.split(path) for path in paths]
    twins = {folder: os.path.abspath(labels_twin(folder) or folder) for folder in {pair[0] for pair in pairs}}
    return [twins[folder] + os.sep + name for folder, name in pairs]


def _without_shadowed(texts: Sequence[str]) -> dict[str, str]:
    """Each path with its `_in_labels_twin`. An image with a label in `labels` and another beside it counts once."""
    chosen: dict[str, str] = {}
    for key, path in zip(_in_labels_twin(texts), texts, strict=True):
        if key not in chosen or os.path.abspath(path) == key:
            chosen[key] = path
    return {path: key for key, path in chosen.items()}


def _unlabelled(images: list[str], labels: Iterable[str], label_format: LabelFormat) -> list[str]:
    if label_format.mirrors_images:
        keys = _in_labels_twin(images)
    else:  # no rule says where their images lie, so only names can tell
        labels, keys = map(os.path.basename, labels), list(map(os.path.basename, images))
    labelled = set(map(stem_of, labels)) if images else set()
    return [image for image, key in zip(images, keys, strict=True) if stem_of(key) not in labelled]


def _warnings(
    folder: str, chosen: LabelFormat, unread: list[LabelFormat], others: list[str], places: Iterable[str]
) -> Iterator[Notice]:
    if unread:
        what = f"{folder} holds {chosen.title} and {unread[0].title} files, and only the {chosen.title} files are read"
        yield Warn.TWO_FORMATS.notice(what, f"give {option('labels')} a folder with just one kind to choose")
    if others := [path for path in others if not is_companion(path)]:
        what = f"passed over {counted(len(others), 'file')} without labels (first: {others[0]})"
        yield Warn.NOT_LABELS.notice(what, "if one is a label, write its rows as `class cx cy w h`")
    splits = {split_of(part) for place in places for part in parts_of(place)}
    if "train" in splits and (held_out := sorted(filter(None, splits - {"train"}))):
        what = f"{folder} spans train and {' and '.join(held_out)}, and all of it is read"
        yield Warn.MIXED_SPLITS.notice(what, f"give {option('labels')} the train folder alone")


def _nothing_found(folder: str, files: Sequence[str], has_data: bool) -> LabelError:
    what = f"holds no {' or '.join(each.title for each in _PER_IMAGE)} files"
    for each in FORMATS:
        if each not in _PER_IMAGE and (own := _of_kind(files, {each.suffix})):
            if b'"shapes"' in read_opening(own[0], 4096, LabelError):
                return LabelError(
                    "holds LabelMe files, which are not read; export them as COCO, Pascal VOC or YOLO txt", folder
                )
            return LabelError(f"{what}; for {each.title}, give a file like {own[0]}", folder)
    if has_data:
        return LabelError(f"{what}; give the folder with the labels", folder)
    return MissingDataError("holds no labels and no images; fetch the data or correct the path", folder)
