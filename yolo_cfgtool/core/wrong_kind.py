"""Names a file that was given in the wrong place, and the command that takes it."""

import os
from collections.abc import Collection
from typing import Literal, NamedTuple

from .errors import CfgToolError

KindName = Literal["cfg", "yaml", "weights", "onnx", "checkpoint", "photo", "video", "data", "names", "dump", "other"]


class _Kind(NamedTuple):
    name: KindName
    suffixes: tuple[str, ...]
    title: str
    use: str


_KINDS = (
    _Kind("cfg", (".cfg",), "a darknet cfg", "`evaluate`, `predict` and `export` take its weights, with --config."),
    _Kind(
        "yaml",
        (".yaml", ".yml"),
        "a yaml",
        "A data yaml goes after --labels. To run what a model yaml has trained, export that to ONNX.",
    ),
    _Kind("weights", (".weights",), "darknet's weights", "`predict`, `evaluate` and `export` take them."),
    _Kind("onnx", (".onnx",), "an ONNX model", "`predict`, `evaluate`, `show` and `compare` take it."),
    _Kind(
        "checkpoint",
        (".pt", ".pth"),
        "a checkpoint of PyTorch",
        "`show` and `compare` take it. To run it here, export it to ONNX with export.py or `yolo export`.",
    ),
    _Kind(
        "photo",
        (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
        "a photo",
        "`yolo-cfgtool predict MODEL PHOTO` runs a model on it.",
    ),
    _Kind("video", (".mp4", ".avi", ".mov", ".mkv", ".webm"), "a video", "Save its frames as images first."),
    _Kind("data", (".data",), "darknet's .data file", "It goes after --labels."),
    _Kind("names", (".names",), "a list of class names", "It goes after --names, or to `compare`."),
    _Kind("dump", (".npy", ".npz"), "a dump of tensors", "`yolo-cfgtool decode CONFIG DUMP` takes it."),
    _Kind("other", (".html",), "a web page", ""),
    _Kind("other", (".toml",), "a project file", "It is found without being named."),
)


def refuse_other_kinds(path: str, wanted: str, allowed: Collection[KindName], failure: type[CfgToolError]) -> None:
    """Raise `failure` if a file's suffix shows that it is not what is `wanted`, such as "labels"."""
    suffix = os.path.splitext(path)[1].lower()
    for kind in _KINDS:
        if suffix in kind.suffixes and kind.name not in allowed and os.path.isfile(path):
            raise failure(f"This is {kind.title}, and not {wanted}. {kind.use}".strip(), path)


def is_darknet_weights(path: str) -> bool:
    """Tell by its name whether a model is darknet's. pjreddie's fork calls its latest weights .backup."""
    return path.lower().endswith((".weights", ".backup"))


def is_model(path: str) -> bool:
    """Tell by its name whether a file is a model that can be run."""
    return is_darknet_weights(path) or path.lower().endswith(".onnx")
