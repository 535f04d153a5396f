"""Config text to heads, and new anchors back into that text."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .. import limits
from ..arguments import PathArgument, SizeArgument, size_or_none
from ..errors import ConfigError
from ..files import read_bytes
from ..model import Config, Floats, Size
from .findings import Findings, UnparsableError


def load_config(path: PathArgument, size: SizeArgument | None = None) -> Config:
    """Read a darknet cfg or a YOLOv5 model yaml. `size` replaces the input size that the file implies."""
    path = os.fspath(path)
    return parse_config(read_text(path), path, size_or_none("--size", size))


def read_text(path: str) -> str:
    return read_bytes(path, limits.CONFIG_BYTES, ConfigError).decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def parse_config(text: str, path: str, size: Size | None) -> Config:
    findings = Findings(path)
    config = read_config(text, size, findings)
    findings.raise_refusal()
    return config


def read_config(text: str, size: Size | None, findings: Findings) -> Config:
    """Like `parse_config`, but it goes on past the problems that it can."""
    if "\0" in text:
        raise UnparsableError("holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8", findings.path, 1)
    if is_yaml(findings.path, text):
        from .yolov5.read import read
    else:
        from .darknet.read import read
    return read(text, size, findings)


def is_yaml(path: str, text: str) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    return suffix in (".yaml", ".yml") or (suffix != ".cfg" and bool(re.search(r"^backbone *:", text, re.MULTILINE)))


def rewrite(config: Config, anchors: Sequence[Floats] | None, classes: int | None) -> str:
    """The config's text with these anchors (each head's own, in pixels) and classes. None leaves a thing as it is."""
    if config.format == "yaml":
        from .yolov5.edit import rewrite as rewrite_format
    else:
        from .darknet.edit import rewrite as rewrite_format
    return rewrite_format(config, anchors, classes)
