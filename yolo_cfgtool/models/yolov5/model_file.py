"""A model yaml's layers, and the entries that its head takes anchors and classes from."""

import re
from typing import Any, NamedTuple

import yaml

from ...core import safe_yaml
from ...core.errors import ConfigError
from ..source import UnparsableError

_NO_SETTINGS = (
    "If it holds a deployment's settings, no anchors were found in it. "
    "They need a key with `anchor` in its name, or else FILE:LINE to pick them."
)


class Layer(NamedTuple):
    """One row of `backbone` or `head`."""

    inputs: list[int]
    repeats: Any
    module: str
    args: list[Any]
    node: yaml.Node

    @property
    def line(self) -> int:
        return safe_yaml.line_of(self.node)


class ModelValue(NamedTuple):
    """A value in the file, under a top-level key or (with no `key`) among the head's arguments."""

    value: Any
    node: yaml.Node
    key: yaml.Node | None
    holder: Any  # holder[name] is the value
    name: str | int

    @property
    def line(self) -> int:
        return safe_yaml.line_of(self.key or self.node)


class ModelFile:
    """A parsed model yaml: its layers, and where its anchors and classes stand."""

    def __init__(self, text: str, path: str) -> None:
        self.root, self.data = safe_yaml.load(text, path, UnparsableError, over_limit=ConfigError)
        if not (isinstance(self.data, dict) and "backbone" in self.data and "head" in self.data):
            is_data = isinstance(self.data, dict) and "train" in self.data
            remedy = "It looks like a data yaml, which goes after --labels." if is_data else _NO_SETTINGS
            raise ConfigError(f"This has no `backbone` and `head`, so it is no model yaml. {remedy}", path)
        self.layers = [*self._layers("backbone", path), *self._layers("head", path)]
        if not self.layers:
            raise UnparsableError("This has no layers. List them under `backbone` and `head`.", path, 1)
        self.takes_anchors = any(map(_takes_anchors, self.layers))
        self.layers = _up_to_detector(self.layers)
        self.head = self.layers[-1]
        if not self.head.inputs:
            raise UnparsableError(
                "The head reads no layer. List them in its `from`.", path, safe_yaml.line_of(self.head.node)
            )
        self.classes = [found for found in (self._argument(0, int), self.top_level("nc")) if found]
        self.anchors = self._argument(1, list) or self.top_level("anchors")

    def top_level(self, key: str) -> ModelValue | None:
        nodes = safe_yaml.entry(self.root, key)
        return ModelValue(self.data[key], nodes[1], nodes[0], self.data, key) if nodes and key in self.data else None

    def _argument(self, index: int, kind: type) -> ModelValue | None:
        """Return a literal that the head has in place of the word `nc` or `anchors`. It overrides the top-level key."""
        args = self.head.args
        if len(args) < 2 or type(args[index]) is not kind or not (args[1] == "anchors" or _is_rows(args[1])):
            return None
        return ModelValue(args[index], self.head.node.value[3].value[index], None, args, index)

    def _layers(self, key: str, path: str) -> list[Layer]:
        found = self.top_level(key)
        if found is None or not isinstance(found.value, list):
            raise UnparsableError(f"`{key}` is not a list. List its layers.", path, found.line if found else 1)
        layers = []
        for row, node in zip(found.value, found.node.value, strict=True):
            inputs = None
            if isinstance(row, list) and len(row) == 4 and isinstance(row[3], list):
                inputs = row[0] if isinstance(row[0], list) else [row[0]]
            if inputs is None or not all(type(index) is int for index in inputs):
                message = "This is not a layer. Write [from, number, module, args]."
                raise UnparsableError(message, path, safe_yaml.line_of(node))
            layers.append(Layer(inputs, row[1], str(row[2]), row[3], node))
        return layers


def _takes_anchors(layer: Layer) -> bool:
    return "anchors" in str(layer.args) or (len(layer.args) > 1 and _is_rows(layer.args[1]))


def _is_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _up_to_detector(layers: list[Layer]) -> list[Layer]:
    """Leave out the other outputs that some forks put after the detector, and give it its inputs."""
    detector = max((index for index, layer in enumerate(layers) if _takes_anchors(layer)), default=len(layers) - 1)
    body = layers[:detector]
    head = layers[detector]
    if not head.inputs:  # YOLOv5 1.0 finds the convolutions that are sized by the classes, last first
        sized = [index for index, layer in enumerate(body) if re.search(r"\bn[co]\b", str(layer.args[:1]))]
        head = head._replace(inputs=sized[::-1])
    return [*body, head]
