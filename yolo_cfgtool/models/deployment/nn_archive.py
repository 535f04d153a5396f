"""DepthAI's NN archive, and the config.json in it. Anchors follow the outputs' sorted names."""

import itertools
import json
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, cast

from ...core import limits
from ...core.errors import ConfigError
from ...core.files import Bounded, read_opening
from ...core.problems import Edit
from ...core.spans import apply_edits, join_numbers
from ...core.types import Floats
from ...core.wording import counted
from ..model import Config
from ..source import Source
from . import Setting, SettingHead, setting_config
from .json_tree import Node, ShapeError, parse_json, reading_json


class NnArchiveConfig(Setting):
    needs_all_names = True

    def with_names(self, names: Sequence[str]) -> str | None:
        listed = _head(parse_json(self.text, self.path))["metadata"].get("classes")
        if listed is None or not listed.items:
            return None
        first, last = listed.items[0].span, listed.items[-1].span
        gap = self.text[first.end : listed.items[1].span.start] if len(listed.items) > 1 else ", "
        return apply_edits(self.text, [Edit(first.start, last.end, gap.join(map(json.dumps, names)))])

    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        text = self.text
        metadata = _head(parse_json(text, self.path))["metadata"]
        edits = metadata["n_classes"].set_to(text, classes) if classes else []
        for row, head_anchors in zip(metadata["anchors"].items, anchors or (), strict=False):
            edits += [
                edit
                for pair, new in zip(row.items, head_anchors.tolist(), strict=False)
                for edit in pair.set_to(text, new)
            ]
            more = "".join(f", [{join_numbers(pair, ', ', '')}]" for pair in head_anchors[len(row.items) :].tolist())
            edits.append(Edit(row.items[: len(head_anchors)][-1].span.end, row.items[-1].span.end, more))
        return apply_edits(text, edits)


def read(source: Source) -> Config:
    with reading_json(source) as root:
        head = _head(root)
        metadata, size = head["metadata"], _extent(next(iter(root["model"]["inputs"].items), None))
        rows = found.items if (found := metadata.get("anchors")) else []
        if any(len(pair.numbers) != 2 for row in rows for pair in row.items):
            raise ShapeError("a width and a height", rows[0].line)
        strides: Sequence[float | None] = [None] * len(rows)
        if stated := metadata.get("strides"):
            strides = stated.numbers
        elif size and (named := metadata.texts_at("yolo_outputs") or head.texts_at("outputs")):
            grids = {output["name"].typed(str, "a text"): _extent(output) for output in root["model"]["outputs"].items}
            strides = [size[0] / grid[0] if (grid := grids.get(name)) and grid[0] else None for name in sorted(named)]
        if rows and len(strides) != len(rows):
            raise ShapeError(f"a row of anchors for each of {counted(len(strides), 'output')}", rows[0].line)
        ends = itertools.accumulate(len(row.items) for row in rows)
        heads = [
            SettingHead(range(end - len(row.items), end), stride, row.line)
            for row, stride, end in zip(rows, strides, ends, strict=False)
        ]
        values = [value for row in rows for pair in row.items for value in pair.numbers]
        classes, names = metadata.number_at("n_classes"), metadata.texts_at("classes")
        return setting_config(NnArchiveConfig, source, "nn-archive-config", values, heads, classes, size, names)


class PackedArchive(Config):
    """The archive itself, which is never written."""

    is_setting = True
    needs_all_names = True


def read_packed(source: Source) -> Config:
    import lzma
    import tarfile

    read_opening(source.path, 1, ConfigError)  # for its message
    try:
        with lzma.open(source.path) as packed:
            bounded = cast("IO[bytes]", Bounded(cast("IO[bytes]", packed), source.path, limits.ARCHIVE_BYTES))
            with tarfile.open(fileobj=bounded, mode="r:") as archive:
                members = itertools.islice(archive, limits.ANCHORS)
                member = next(
                    entry for entry in members if entry.isreg() and posixpath.normpath(entry.name) == "config.json"
                )
                source.opening = cast("IO[bytes]", archive.extractfile(member)).read(limits.CONFIG_BYTES + 1)
    except (OSError, EOFError, ValueError, RecursionError, StopIteration, lzma.LZMAError, tarfile.TarError):
        raise ConfigError(
            "This is cut off, or is not an NN archive with a config.json. Fetch or export it again.", source.path
        ) from None
    config = read(source)
    heads = tuple(replace(head, line=None) for head in config.heads)
    return PackedArchive(
        source.path,
        "nn-archive",
        config.size,
        config.resize,
        heads,
        program=config.program,
        options=config.options,
        names=config.names,
        has_size=config.has_size,
    )


def _head(root: Node) -> Node:
    heads = root["model"]["heads"].items
    if not heads:
        raise ShapeError("a head", root["model"].line)
    return next((head for head in heads if head["metadata"].get("anchors")), heads[0])


def _extent(tensor: Node | None) -> list[float] | None:
    """Return a tensor's width and height."""
    shape, layout = tensor and tensor.get("shape"), tensor and tensor.get("layout")
    letters = layout.typed(str, "a text").upper() if layout else "NCHW"
    axes = dict(zip(letters, shape.numbers if shape else [], strict=False))
    return [axes["W"], axes["H"]] if "W" in axes and "H" in axes else None
