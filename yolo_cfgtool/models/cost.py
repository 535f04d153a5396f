"""What a network costs to run."""

from typing import NamedTuple

from .model import Config, TrainableConfig


class Cost(NamedTuple):
    """The cost of one image. None stands for what cannot be known.

    Attributes:
        predictions: The boxes that the heads put out, which a post-processor must look at.
        bflops: Billions of operations, as darknet counts them. It is known only for a cfg.
    """

    predictions: int | None
    bflops: float | None


def cost_of(config: Config) -> Cost:
    """Count the predictions and operations of a config, at its input size."""
    counts = [len(head.mask) * head.grid[0] * head.grid[1] for head in config.heads if head.grid and head.mask]
    predictions = sum(counts) if len(counts) == len(config.heads) and config.stated_size else None
    nodes = config.graph().nodes if isinstance(config, TrainableConfig) else []
    operations = [node.operations for node in nodes if node.operations is not None]
    is_known = nodes and len(operations) == len(nodes)
    return Cost(predictions, round(sum(operations) / 1e9, 3) if is_known else None)
