"""Strides, traced through a model yaml's layers without building the model."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ...core import codes
from ...core.head_kinds import YAML_HEADS
from ...core.safe_yaml import line_of
from ...core.wording import excerpt, option
from ...trainers.yolov5 import YoloV5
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
    r"(C3|Bottleneck|Res|Swin).*|.*(SPPCSPC|CSP[ABC])|SPPF?|Concat|Chuncat|Shortcut|Foldcut|RobustConv2|Rep(Bottleneck|ResX?)"
    r"|nn\.(BatchNorm2d|ZeroPad2d|Identity|Dropout(2d)?|(Leaky)?ReLU6?|SiLU|Mish|Hardswish)"
)


class _Stride(NamedTuple):
    factor: float
    unknown: frozenset[int] = frozenset()  # the layers on the way whose own factors it lacks


def layer_strides(
    layers: Sequence[Layer], depth_multiple: object, trainer: YoloV5, source: Source
) -> list[float | None]:
    """Return the stride of each layer before the last, and then of each input of the last.

    A stride is None where a fork's own module hides it.
    """
    factors = [_factor(layer, trainer) for layer in layers[:-1]]
    # A fork that has its own modules may also have its own way to number them.
    kind = codes.DOUBTFUL_JOIN if None in factors or layers[-1].module not in YAML_HEADS else codes.SHAPE
    report = partial(source.report, kind, hint="Correct its `from`.")
    strides: list[_Stride] = []
    for index, (layer, factor) in enumerate(zip(layers, factors, strict=False)):
        # Layers that join have one stride, so the best known speaks for the rest.
        inputs = sorted(set(_inputs(layer, strides, report)), key=lambda stride: (len(stride.unknown), stride.factor))
        clash = next(((a, b) for a, b in pairwise(inputs) if a.unknown == b.unknown), None)
        if clash and _SAME_SIZE.fullmatch(layer.module):
            report(line_of(layer.node), f"{layer.module} cannot join {_described(*clash)}.")
        stride = _Stride(1, frozenset([index]))
        if factor is None:
            _report_unknown(layer, source)
        elif inputs and not clash:
            product = round(inputs[0].factor * factor ** _repeats(layer, depth_multiple), 9)
            if 1 / _LARGEST <= product <= _LARGEST:
                stride = _Stride(product, inputs[0].unknown)
        strides.append(stride)
    strides += _inputs(layers[-1], strides, report)
    return [None if stride.unknown else stride.factor for stride in strides]


def _inputs(layer: Layer, earlier: Sequence[_Stride], report: Callable[[int, str], object]) -> list[_Stride]:
    for index in layer.inputs:
        if not -max(len(earlier), 1) <= index < len(earlier):
            report(line_of(layer.node), f"Layer {len(earlier)} reads layer {index}, which is not before it.")
            return [_Stride(1, frozenset([len(earlier)]))] * len(layer.inputs)
    return [earlier[index] if earlier else _Stride(1.0) for index in layer.inputs]


def _described(low: _Stride, high: _Stride) -> str:
    if low.unknown:
        return f"strides that differ by a factor of {high.factor / low.factor:g}"
    return f"strides {low.factor:g} and {high.factor:g}"


def _report_unknown(layer: Layer, source: Source) -> None:
    what = f"The stride of {excerpt(layer.module)} is unknown."
    hint = f"Check its spelling. If it is a fork's own module, pass {option('strides')}."
    kind = codes.UNKNOWN_TORCH_LAYER if layer.module.startswith("nn.") else codes.UNKNOWN_LAYER
    source.report(kind, line_of(layer.node), what, hint)


def _factor(layer: Layer, trainer: YoloV5) -> float | None:
    """Return by how much a layer multiplies the stride, if that is known."""
    module = layer.module
    if module not in _STRIDE_ARGUMENT:
        return 1 if _SAME_SIZE.fullmatch(module) else _FIXED.get(module)
    stride = _stride_argument(layer, trainer)
    if not isinstance(stride, int | float) or not 1 / _LARGEST <= stride <= _LARGEST:
        return None
    if module in ("Ghost", "GhostBottleneck"):
        return 2 if stride == 2 else 1
    if module in _ENLARGING:
        return 1 / stride
    return 2 * stride if module == "Focus" else stride


def _stride_argument(layer: Layer, trainer: YoloV5) -> object:
    args = layer.args
    position, default = _STRIDE_ARGUMENT[layer.module]
    # Before release 4.0, YOLOv5 wrote an expression for the output channels here, and no input channels.
    if layer.module == "nn.Conv2d" and trainer.torch_conv2d and not (args and isinstance(args[0], str)):
        position += 1
    stride = args[position] if position < len(args) else default
    if layer.module.endswith("Pool2d") and stride in (None, "None") and args:
        return args[0]  # the size of its window
    return stride


def _repeats(layer: Layer, depth_multiple: object) -> int:
    """Count how often the module applies its stride. Past 32 times, no stride is plausible anyway."""
    if layer.module == "DownC" or type(layer.repeats) is not int or layer.repeats <= 1:
        return 1
    depth = depth_multiple if isinstance(depth_multiple, int | float) and 0 <= depth_multiple < _LARGEST else 1
    return min(max(round(min(layer.repeats, _LARGEST) * depth), 1), 32)
