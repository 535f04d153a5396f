"""A file that holds anchors, by what can be done with it: read it, rewrite it, or also train from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import ConfigError
from ..core.model import Head
from ..core.options import ConfigOptions
from ..core.problems import Problem
from ..core.types import Floats, Record, Resize, Size
from ..trainers import TRAINERS, Trainer

if TYPE_CHECKING:
    from .graph import Branch, Graph, Removal


class Cost(NamedTuple):
    """The cost of one image. None stands for what cannot be known.

    Attributes:
        predictions: The boxes that the heads put out, which a post-processor must look at.
        bflops: Billions of operations, as darknet counts them. It is known only for a cfg.
    """

    predictions: int | None
    bflops: float | None


@dataclass(frozen=True)
class Config:
    """A config, trained model or deployment setting, as it was read.

    Attributes:
        path: The file.
        format: The kind of file, such as "cfg", "yaml" or "checkpoint".
        size: The network's input, as width and height. The heads are traced at this size.
        resize: How its trainer brings an image to that size.
        heads: The detection heads, in file order.
        text: The file's text. It is empty for a binary file.
    """

    path: str
    format: str
    size: Size
    resize: Resize
    heads: tuple[Head, ...]
    text: str = field(default="", repr=False)
    problems: tuple[Problem, ...] = field(default=(), repr=False)
    warnings: tuple[Problem, ...] = field(default=(), repr=False)
    program: Trainer = field(default=TRAINERS["alexeyab"], repr=False)
    options: ConfigOptions = field(default_factory=ConfigOptions, repr=False)  # that it was read with
    names: tuple[str, ...] | None = field(default=None, repr=False)  # of the classes, where the file lists them
    has_size: bool = field(default=True, repr=False)  # else `size` is only a usual one
    is_size_assumed: bool = field(default=False, repr=False)  # the file runs at any size, and records none
    is_size_fixed: bool = field(default=False, repr=False)  # it runs at no other size
    refusal: ConfigError | None = field(default=None, repr=False, compare=False)  # why only `compare` can use it

    is_setting = False  # of a deployment, which serves any trainer
    provisional = False  # training may replace its anchors and classes
    needs_all_names = False  # it does not work unless it has one name for each class
    whole_anchors = False  # its runtime stores anchors as integers
    writes_classes = True  # `update --from` may change its class count
    has_only_names = False
    fixed_classes = False  # its layers would have to change with the class count

    @property
    def fixed_slots(self) -> bool:
        """Whether the number of anchors on a head cannot be changed in this file."""
        return False

    @property
    def class_count(self) -> int | None:
        """The number of classes, if the file tells it."""
        return self.heads[0].classes if self.heads else None

    @property
    def class_line(self) -> int | None:
        """The line that a difference in the class count is reported at."""
        return self.heads[0].line if self.heads else None

    @property
    def tells_masks(self) -> bool:
        """Whether the file itself says which anchors belong to which head."""
        return True

    def places(self) -> list[dict[str, object]]:
        """Say where a text file's anchors were found, and in which order and unit."""
        return []

    @property
    def trainer(self) -> str:
        """The name of the trainer that the file is read for."""
        return self.program.name

    @property
    def stated_size(self) -> Size | None:
        """The input size, unless `size` is only a usual one."""
        return self.size if self.has_size else None

    def cost(self) -> Cost:
        """Count the predictions and operations of one image, at the input size."""
        counts = [len(head.mask) * head.grid[0] * head.grid[1] for head in self.heads if head.grid and head.mask]
        is_known = len(counts) == len(self.heads) and self.stated_size
        return Cost(sum(counts) if is_known else None, None)

    def to_dict(self) -> Record:
        """Return the record that `show --json` prints."""
        return {
            "size": self.stated_size,
            "trainer": None if self.is_setting else self.trainer,
            "heads": [head.to_dict() for head in self.heads],
            "size_assumed": self.is_size_assumed,
            "places": self.places(),
            "cost": self.cost()._asdict(),
        }

    def like(self, other: "Config") -> "Config":
        """Return this config with what it does not specify taken from `other`."""
        return self

    def why_unfittable(self) -> str | None:
        """Return the reason why no anchors can be fitted to this config, if there is one."""
        return None


class EditableConfig(Config, ABC):
    """A text file that new anchors and classes can be written into."""

    @abstractmethod
    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        """Return the text with these anchors (each head's own, in pixels) and classes. None leaves a value as it is."""

    def storable(self, anchors: Sequence[Floats]) -> list[Floats]:
        """Return the anchors that the file will hold if it is given these."""
        return list(anchors)

    def with_names(self, names: Sequence[str]) -> str | None:
        """Return the text with these class names, if they can be written into it."""
        return None


class TrainableConfig(EditableConfig):
    """A darknet cfg or a model yaml, which training starts from."""

    @abstractmethod
    def graph(self) -> "Graph":
        """Return the layers, traced at the config's size."""

    @abstractmethod
    def require_changeable_heads(self) -> None:
        """Raise NoSoundWayError if the heads are of a kind that cannot be added or removed."""

    @abstractmethod
    def with_layers(self, change: "Branch | Removal") -> str:
        """Return the text with layers added or removed."""

    def cost(self) -> Cost:
        nodes = self.graph().nodes
        operations = [node.operations for node in nodes if node.operations is not None]
        is_known = nodes and len(operations) == len(nodes)
        return super().cost()._replace(bflops=round(sum(operations) / 1e9, 3) if is_known else None)

    def most_boxes(self) -> int | None:
        """Return how many boxes of one image the trainer loads with this config, if there is a limit."""
        return None


def require_editable(config: Config) -> EditableConfig:
    """Return the config, or raise ConfigError if its file is never written."""
    if not isinstance(config, EditableConfig):
        message = "A trained model, an archive or a data yaml is never written. Update a config or a setting."
        raise ConfigError(message, config.path)
    return config


def require_trainable(config: Config) -> TrainableConfig:
    """Return the config, or raise ConfigError if training cannot start from it."""
    if not isinstance(config, TrainableConfig):
        what = "This is a trained model or a deployment setting, which training does not start from."
        raise ConfigError(f"{what} Give the cfg or the model yaml.", config.path)
    return config
