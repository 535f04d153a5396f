"""Strides, traced through a model yaml's layers without building the model."""

import re
from collections.abc import Sequence

from ...core.rules import Lint
from ...core.safe_yaml import line_of
from ...core.wording import excerpt
from ..source import Source
from .model_file import Layer

_LARGEST = 2**16

# The argument that holds a module's stride, and its default.
_STRIDE_ARGUMENT = {
    **dict.fromkeys(("Conv", "CrossConv", "DWConv", "GhostConv", "MixConv2d", "nn.Conv2d"), (2, 1)),
    **dict.fromkeys(("Focus", "Ghost", "GhostBottleneck", "RepConv", "RepConv_OREPA", "RobustConv"), (2, 1)),
    **dict.fromkeys(("DWConvTranspose2d", "nn.ConvTranspose2d"), (2, 1)),
    **dict.fromkeys(("Contract", "Expand", "MP"), (0, 2)),
    **dict.fromkeys(("nn.AvgPool2d", "nn.MaxPool2d", "nn.Upsample"), (1, None)),
    "DownC": (1, 2),
    "SP": (1, 1),
}
_ENLARGING = ("DWConvTranspose2d", "Expand", "nn.ConvTranspose2d", "nn.Upsample")
_FIXED = {"GhostStem": 4, "ReOrg": 2, "Stem": 4}
_SAME_SIZE = re.compile(
    r"(C3|Bottleneck|Res|Swin).*|.*(SPPCSPC|CSP[ABC])|SPPF?|Concat|Chuncat|Shortcut|Foldcut|RobustConv2"
    r"|nn\.(BatchNorm2d|ZeroPad2d|Identity)"
)


def head_strides(layers: Sequence[Layer], depth_multiple: object, source: Source) -> list[float | None]:
    """The stride of each input of the last layer; None where a fork's own module hides it."""
    strides: list[float | None] = []
    for layer in layers[:-1]:
        known = sorted({stride for stride in _inputs(layer, strides, source) if stride})
        if len(known) > 1 and _SAME_SIZE.fullmatch(layer.module):
            what = f"{layer.module} cannot join strides {known[0]:g} and {known[1]:g}"
            source.report(Lint.SHAPE, line_of(layer.node), what, "correct its `from`")
        factor = _factor(layer)
        if factor is None:
            what = f"the stride of {excerpt(layer.module)} is unknown"
            source.report(Lint.UNKNOWN_LAYER, line_of(layer.node), what, "check its spelling unless it is a fork's own")
        # Layers that join have one stride, so a known one speaks for the unknown ones.
        stride = known[0] * factor ** _repeats(layer, depth_multiple) if factor and len(known) == 1 else 0
        strides.append(round(stride, 9) if 1 / _LARGEST <= stride <= _LARGEST else None)
    return _inputs(layers[-1], strides, source)


def _inputs(layer: Layer, earlier: Sequence[float | None], source: Source) -> list[float | None]:
    for index in layer.inputs:
        if not -max(len(earlier), 1) <= index < len(earlier):
            what = f"layer {len(earlier)} reads layer {index}, which is not before it"
            source.report(Lint.SHAPE, line_of(layer.node), what, "correct its `from`")
            return [None] * len(layer.inputs)
    return [earlier[index] if earlier else 1.0 for index in layer.inputs]


def _factor(layer: Layer) -> float | None:
    module, args = layer.module, layer.args
    if module not in _STRIDE_ARGUMENT:
        return 1 if _SAME_SIZE.fullmatch(module) else _FIXED.get(module)
    position, default = _STRIDE_ARGUMENT[module]
    stride = args[position] if position < len(args) else default
    if module.endswith("Pool2d") and stride in (None, "None") and args:
        stride = args[0]
    if not isinstance(stride, int | float) or not 1 / _LARGEST <= stride <= _LARGEST:
        return None
    if module in ("Ghost", "GhostBottleneck"):
        return 2 if stride == 2 else 1
    return 1 / stride if module in _ENLARGING else 2 * stride if module == "Focus" else stride


def _repeats(layer: Layer, depth_multiple: object) -> int:
    """How often the module applies its stride. Past 32 times, no stride is plausible anyway."""
    if layer.module == "DownC" or type(layer.repeats) is not int or layer.repeats <= 1:
        return 1
    depth = depth_multiple if isinstance(depth_multiple, int | float) and 0 <= depth_multiple < _LARGEST else 1
    return min(max(round(min(layer.repeats, _LARGEST) * depth), 1), 32)
