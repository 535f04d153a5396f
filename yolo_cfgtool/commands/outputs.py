"""Keeps an output from replacing a file of another kind."""

import os
import re

from ..core.errors import CfgToolError, WriteError
from ..core.files import read_first_bytes
from ..core.options import ConfigOptions
from ..models import read_partly
from ..models.model import Config

_PICTURE_MARKS = {".png": b"Matplotlib", ".svg": b"matplotlib", ".pdf": b"Matplotlib"}
_ANCHORS_FILE = r"[\d.]+, ?[\d.]+(, *[\d.]+, ?[\d.]+)*,?(\s+[\d.]+)?"


def require_config_like(target: str, config: Config) -> None:
    """Raise WriteError unless `target` is new, or is the same kind of file as `config`."""
    if not _is_replaced(target) or os.path.realpath(target) == os.path.realpath(config.path):
        return
    try:
        other = read_partly(target, ConfigOptions())
        same_kind = other.format == config.format and other.refusal is None
        if config.format in ("text", "names"):  # any program is a text, so it must be the same but for its numbers
            same_kind = re.sub(r"[\d.]+", "", other.text) == re.sub(r"[\d.]+", "", config.text)
    except CfgToolError:
        same_kind = not os.path.getsize(target) and _same_suffix(target, config.path) and not _may_be_label(target)
    if not same_kind or (config.format == "anchor-list" and _looks_like_labels(target)):
        raise _would_be_lost(target, f"file of the same kind as {config.path}")


def require_anchors_file(target: str) -> None:
    """Raise WriteError unless `target` is new, or is a line of anchors as `anchors -o` and darknet write it."""
    if _is_replaced(target):
        text = read_first_bytes(target, 2**16, WriteError).decode("utf-8-sig", "replace").strip()
        if not re.fullmatch(_ANCHORS_FILE, re.sub(r", +", ", ", text)) and (text or _may_be_label(target)):
            raise _would_be_lost(target, "list of anchors")


def require_plot(target: str) -> None:
    """Raise WriteError unless `target` is new or empty, or is an earlier plot. A photo may have the same suffix."""
    if _is_replaced(target) and os.path.getsize(target):
        with open(target, "rb") as file:
            start = file.read(4096)
            file.seek(max(os.path.getsize(target) - 2**16, 0))
            if _PICTURE_MARKS[os.path.splitext(target)[1].lower()] not in start + file.read():
                raise _would_be_lost(target, "plot")


def require_report(target: str) -> None:
    """Raise WriteError unless `target` is new, or is an earlier report."""
    if _is_replaced(target):
        first_bytes = read_first_bytes(target, 512, WriteError)
        if b'content="yolo-cfgtool audit"' not in first_bytes and (first_bytes or not target.lower().endswith(".html")):
            raise _would_be_lost(target, "report of this tool")


def require_onnx(target: str) -> None:
    """Raise WriteError unless `target` is named as an ONNX model, and is new, empty or such a model."""
    if _is_replaced(target):
        # Every model starts with the field that holds the version of its format.
        is_model = read_first_bytes(target, 1, WriteError) in (b"", b"\x08")
        if not (is_model and target.lower().endswith(".onnx")):
            raise _would_be_lost(target, "model in ONNX")
    elif not os.path.exists(target) and not target.lower().endswith(".onnx"):
        raise WriteError("Other programs know a model by its suffix. End its name with .onnx.", target)


def _is_replaced(target: str) -> bool:
    """A device such as /dev/stdout is written through, and loses nothing."""
    return os.path.isfile(target) and not os.path.abspath(target).startswith(("/dev/", "/proc/"))


def _same_suffix(one: str, other: str) -> bool:
    return os.path.splitext(one)[1].lower() == os.path.splitext(other)[1].lower()


def _looks_like_labels(path: str) -> bool:
    return bool(re.match(rb"\s*\d+(\.0+)?([ \t]+[-.\de]+){4}", read_first_bytes(path, 4096, WriteError)))


def _may_be_label(path: str) -> bool:
    """Tell whether an empty file may be the label of a background image."""
    folder = os.path.dirname(os.path.abspath(path))
    others = (os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".txt"))
    return path.endswith(".txt") and any(os.path.isfile(other) and _looks_like_labels(other) for other in others)


def _would_be_lost(target: str, kind: str) -> WriteError:
    return WriteError(
        f"This file exists and is not a {kind}, so its content would be lost. Write to another file.", target
    )
