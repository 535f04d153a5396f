"""A file that holds anchors or classes: the facts that it states, and what can be done with it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..core.errors import ConfigError
from ..core.model import Head
from ..core.options import ConfigOptions, Units
from ..core.placement import Placement
from ..core.problems import Problem
from ..core.types import Floats, Record, Resize, Size
from ..core.wording import counted, format_size
from ..trainers import Trainer
from .sizes import DEFAULT_SIZE, grid_at, rounded_size

if TYPE_CHECKING:
    from .graph import Branch, Graph, Removal

HeadOrder = Literal["finest-first", "coarsest-first"]
Purpose = Literal[
    "config",  # training starts from it
    "model",  # training made it
    "setting",  # of a deployment, which serves any trainer. Source code is one too
    "names",  # it only lists the classes
]


class Cost(NamedTuple):
    """The cost of one image. None stands for what cannot be known.

    Attributes:
        predictions: The boxes that the heads put out, which a post-processor must look at.
        bflops: Billions of operations, as darknet counts them. It is known only for a cfg.
    """

    predictions: int | None
    bflops: float | None


class ClassCount(NamedTuple):
    """A number of classes that a file states apart from its heads."""

    classes: int
    line: int | None = None


class AnchorPlace(NamedTuple):
    """Where source code has a set of anchors, and how it holds them."""

    line: int
    name: str
    order: HeadOrder
    units: Units


class Editor(NamedTuple):
    """How a file is written.

    Attributes:
        rewrite: Returns a config's text with these anchors, each head's own in pixels, and with this many classes.
            None leaves a value as it is.
        with_names: Returns its text with these class names, or None if they cannot be written into it.
        storable: Returns the anchors that the file will hold if it is given these.
        classes: "by hand" where other numbers depend on the count, and "in layers" where those would have to change.
        fixed_slots: The number of anchors on a head cannot be changed.
        whole_anchors: Its runtime stores anchors as integers.
    """

    rewrite: Callable[[Any, Sequence[Floats] | None, int | None], str] = lambda config, anchors, classes: config.text
    with_names: Callable[["Config", Sequence[str]], str | None] = lambda config, names: None
    storable: Callable[[Sequence[Floats]], list[Floats]] = list
    classes: Literal["written", "by hand", "in layers"] = "written"
    fixed_slots: bool = False
    whole_anchors: bool = False


@dataclass(frozen=True, kw_only=True, repr=False)
class Config:
    """A config, trained model or deployment file, as it was read.

    Attributes:
        path: The file.
        format: The kind of file, such as "cfg", "yaml" or "checkpoint".
        heads: The detection heads, in file order.
        text: The file's text. It is empty for a binary file.
    """

    path: str
    format: str
    purpose: Purpose
    trainer_record: Trainer  # that it is read for
    options: ConfigOptions  # that it was read with
    text: str = ""
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    refusal: ConfigError | None = field(default=None, compare=False)  # why only `compare` can use it

    # What the file states. The caller may state the size in its place.
    heads: tuple[Head, ...] = ()
    stated_size: Size | None = None
    stated_resize: Resize | None = None
    stated_classes: ClassCount | None = None
    names: tuple[str, ...] | None = None  # of the classes
    places: tuple[AnchorPlace, ...] = ()
    tells_masks: bool = True  # which anchors belong to which head
    is_size_fixed: bool = False  # it runs at no other size
    is_provisional: bool = False  # training may replace its anchors and classes
    needs_all_names: bool = False  # it does not work unless it has one name for each class

    editor: Editor | None = field(default=None, compare=False)  # None for a file that is never written
    read_beside: Callable[["Config", "Config"], "Config"] | None = field(default=None, compare=False)  # see `beside`

    def __repr__(self) -> str:
        return f"<Config: {self.path}, {counted(len(self.heads), 'head')} at {format_size(self.size)}>"

    @property
    def trainer(self) -> str:
        """The name of the trainer that the file is read for."""
        return self.trainer_record.name

    @property
    def resize(self) -> Resize:
        """How its trainer brings an image to the input size."""
        return self.stated_resize or self.trainer_record.resize

    @cached_property
    def size(self) -> Size:
        """The network's input, as width and height. Where none is stated, it is YOLOv5's default."""
        if not self.is_size_assumed:
            return self.stated_size or DEFAULT_SIZE
        size, _ = rounded_size(DEFAULT_SIZE, [head.stride and head.stride[0] for head in self.heads])
        return size

    @property
    def is_size_assumed(self) -> bool:
        """Whether this is a network that runs at any size, and records none. Its heads are traced at `size`."""
        return self.stated_size is None and self.purpose in ("config", "model")

    @property
    def traced_size(self) -> Size | None:
        """The size that the heads' grids are for, if there is one."""
        return self.size if self.is_size_assumed else self.stated_size

    @property
    def class_count(self) -> int | None:
        """The number of classes, if the file tells it."""
        if self.stated_classes:
            return self.stated_classes.classes
        return self.heads[0].classes if self.heads else None

    def place(self, image: Size, resize: Resize | None = None) -> Placement:
        """Return where an image of some size lies in the input at inference. By default it is resized as usual."""
        return self.trainer_record.place_for_inference(image, self.size, resize or self.resize)

    def cost(self) -> Cost:
        """Count the predictions and operations of one image, at the input size."""
        counts = [len(head.mask) * head.grid[0] * head.grid[1] for head in self.heads if head.grid and head.mask]
        is_known = len(counts) == len(self.heads) and self.traced_size
        return Cost(sum(counts) if is_known else None, None)

    def to_dict(self) -> Record:
        """Return the record that `show --json` prints."""
        return {
            "size": self.traced_size,
            "trainer": None if self.purpose == "setting" else self.trainer,
            "heads": [head.to_dict() for head in self.heads],
            "size_assumed": self.is_size_assumed,
            "places": [place._asdict() for place in self.places],
            "cost": self.cost()._asdict(),
        }

    def beside(self, other: "Config") -> "Config":
        """Return this file with what it leaves open taken from another.

        Source code is read again for the other's heads. Anchors in grid cells take the other's strides.
        """
        if self.read_beside:
            return self.read_beside(self, other)
        if self.purpose == "config" or len(self.heads) != len(other.heads) or all(head.unit for head in self.heads):
            return self
        strides = [head.stride for head in other.heads]
        heads = tuple(
            replace(head, stride=stride, grid=grid_at(self.size, stride))
            for head, stride in zip(self.heads, strides, strict=True)
        )
        return replace(self, heads=heads)

    def require_editor(self) -> Editor:
        """Return the editor, or raise ConfigError if this file is never written."""
        if self.editor is None:
            what = "A trained model, an archive or a data yaml is never written."
            raise ConfigError(f"{what} Update a config or a deployment file.", self.path)
        return self.editor

    def rewrite(self, anchors: Sequence[Floats] | None, classes: int | None) -> str:
        """Return the text with these anchors (each head's own, in pixels) and classes. None leaves a value as it is."""
        return self.require_editor().rewrite(self, anchors, classes)

    def why_unfittable(self) -> str | None:
        """Return the reason why no anchors can be fitted to this config, if there is one."""
        return None


class TrainableConfig(Config, ABC):
    """A darknet cfg or a model yaml, which also has layers."""

    @property
    @abstractmethod
    def graph(self) -> "Graph":
        """The layers, traced once at the config's size."""

    @abstractmethod
    def require_changeable_heads(self) -> None:
        """Raise NoSoundWayError if the heads are of a kind that cannot be added or removed."""

    @abstractmethod
    def with_layers(self, change: "Branch | Removal") -> str:
        """Return the text with layers added or removed."""

    def cost(self) -> Cost:
        nodes = self.graph.nodes
        operations = [node.operations for node in nodes if node.operations is not None]
        is_known = nodes and len(operations) == len(nodes)
        return super().cost()._replace(bflops=round(sum(operations) / 1e9, 3) if is_known else None)

    def most_boxes(self) -> int | None:
        """Return how many boxes of one image the trainer loads with this config, if there is a limit."""
        return None


def require_trainable(config: Config) -> TrainableConfig:
    """Return the config, or raise ConfigError if training cannot start from it."""
    if not isinstance(config, TrainableConfig):
        what = "This is a trained model or a deployment file, which training does not start from."
        raise ConfigError(f"{what} Give the cfg or the model yaml.", config.path)
    return config
