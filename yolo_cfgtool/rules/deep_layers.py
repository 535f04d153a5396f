"""A yaml whose layers go deeper than its coarsest head, which the trainer does not expect."""

from collections.abc import Iterator

from ..core import codes
from ..core.head_order import scales_of
from ..core.problems import Problem
from ..models.model import TrainableConfig


def deep_layers(config: TrainableConfig) -> Iterator[Problem]:
    """Find an upsampled layer whose stride does not divide the size that the trainer pads images to."""
    scales = scales_of(config.heads)
    if not (scales and config.format == "yaml"):
        return
    nodes = config.graph.nodes
    step = max(32, *scales)
    upsampled = [nodes[node.inputs[0]].stride or 0 for node in nodes if node.role == "upsample" and node.inputs]
    if max(upsampled, default=0) > step:
        what = (
            f"The layers go down to stride {max(upsampled):g}, "
            f"but {config.trainer_record.title} pads validation images only to"
            f" a multiple of {step:g}, and then crashes where layers join."
        )
        yield codes.DEEP_LAYERS.on_line(
            None, what, f"Keep a head at stride {max(upsampled):g}, or start from a model that is less deep."
        )
