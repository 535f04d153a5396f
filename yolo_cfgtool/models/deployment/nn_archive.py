"""DepthAI's NN archive, and the config.json in it. Anchors follow the outputs' sorted names."""

import itertools
import json
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, cast

from ...core import limits
from ...core.errors import ConfigError
from ...core.files import Bounded, read_first_bytes
from ...core.problems import Edit
from ...core.spans import apply_edits, join_numbers
from ...core.types import Floats
from ...core.wording import counted
from ..model import Config, Editor
from ..source import Source
from . import SettingHead, setting_config
from .json_tree import JsonValue, ShapeError, parse_json, reading_json


def _with_names(config: Config, names: Sequence[str]) -> str | None:
    listed = _head(parse_json(config.text, config.path))["metadata"].get("classes")
    if listed is None or not listed.items:
        return None
    first, last = listed.items[0].span, listed.items[-1].span
    gap = config.text[first.end : listed.items[1].span.start] if len(listed.items) > 1 else ", "
    return apply_edits(config.text, [Edit(first.start, last.end, gap.join(map(json.dumps, names)))])


def _rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    text = config.text
    metadata = _head(parse_json(text, config.path))["metadata"]
    edits = metadata["n_classes"].set_to(text, classes) if classes else []
    for row, head_anchors in zip(metadata["anchors"].items, anchors or (), strict=False):
        edits += [
            edit for pair, new in zip(row.items, head_anchors.tolist(), strict=False) for edit in pair.set_to(text, new)
        ]
        more = "".join(f", [{join_numbers(pair, ', ', '')}]" for pair in head_anchors[len(row.items) :].tolist())
        edits.append(Edit(row.items[: len(head_anchors)][-1].span.end, row.items[-1].span.end, more))
    return apply_edits(text, edits)


def read(source: Source) -> Config:
    """Read an archive's config.json."""
    with reading_json(source) as root:
        head = _head(root)
        metadata = head["metadata"]
        size = _extent(next(iter(root["model"]["inputs"].items), None))
        rows = found.items if (found := metadata.get("anchors")) else []
        pairs = [pair.numbers for row in rows for pair in row.items]
        if any(len(pair) != 2 for pair in pairs):
            raise ShapeError("a width and a height", rows[0].line)
        heads = _heads_of(rows, _strides(root, head, size))
        classes = metadata.number_at("n_classes")
        names = metadata.texts_at("classes")
    values = list(itertools.chain(*pairs))
    config = setting_config(
        source, "nn-archive-config", Editor(_rewrite, _with_names), values, heads, classes, size, names
    )
    return replace(config, needs_all_names=True)


def _strides(root: JsonValue, head: JsonValue, size: list[float] | None) -> Sequence[float | None] | None:
    """Return the stride of each output, if the file states them or the outputs' shapes."""
    if stated := head["metadata"].get("strides"):
        return stated.numbers
    if not (size and (named := head["metadata"].texts_at("yolo_outputs") or head.texts_at("outputs"))):
        return None
    grids = {output["name"].typed(str, "a text"): _extent(output) for output in root["model"]["outputs"].items}
    return [size[0] / grid[0] if (grid := grids.get(name)) and grid[0] else None for name in sorted(named)]


def _heads_of(rows: Sequence[JsonValue], strides: Sequence[float | None] | None) -> list[SettingHead]:
    if strides is None:
        strides = [None] * len(rows)
    if rows and len(strides) != len(rows):
        raise ShapeError(f"a row of anchors for each of {counted(len(strides), 'output')}", rows[0].line)
    ends = itertools.accumulate(len(row.items) for row in rows)
    return [
        SettingHead(range(end - len(row.items), end), stride, row.line)
        for row, stride, end in zip(rows, strides, ends, strict=False)
    ]


def read_packed(source: Source) -> Config:
    """Read the config.json in an archive, which is never written."""
    import lzma
    import tarfile

    read_first_bytes(source.path, 1, ConfigError)  # for its message
    try:
        with lzma.open(source.path) as packed:
            bounded = cast("IO[bytes]", Bounded(cast("IO[bytes]", packed), source.path, limits.ARCHIVE_BYTES))
            with tarfile.open(fileobj=bounded, mode="r:") as archive:
                members = itertools.islice(archive, limits.ANCHORS)
                member = next(
                    entry for entry in members if entry.isreg() and posixpath.normpath(entry.name) == "config.json"
                )
                source.first_bytes = cast("IO[bytes]", archive.extractfile(member)).read(limits.CONFIG_BYTES + 1)
    except (OSError, EOFError, ValueError, RecursionError, StopIteration, lzma.LZMAError, tarfile.TarError):
        raise ConfigError(
            "This is cut off, or is not an NN archive with a config.json. Fetch or export it again.", source.path
        ) from None
    config = read(source)
    heads = tuple(replace(head, line=None) for head in config.heads)
    return replace(config, format="nn-archive", text="", heads=heads, editor=None)


def _head(root: JsonValue) -> JsonValue:
    heads = root["model"]["heads"].items
    if not heads:
        raise ShapeError("a head", root["model"].line)
    return next((head for head in heads if head["metadata"].get("anchors")), heads[0])


def _extent(tensor: JsonValue | None) -> list[float] | None:
    """Return a tensor's width and height."""
    shape = tensor and tensor.get("shape")
    layout = tensor and tensor.get("layout")
    letters = layout.typed(str, "a text").upper() if layout else "NCHW"
    axes = dict(zip(letters, shape.numbers if shape else [], strict=False))
    return [axes["W"], axes["H"]] if "W" in axes and "H" in axes else None
