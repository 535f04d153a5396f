"""A network as a graph of layers. A cfg and a yaml both give one, so the rest need not know their formats."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

IMAGE = -1  # what the first layer reads

Role = Literal[
    "convolution",  # one plain convolution
    "block",  # several in one module, whose width can be set freely
    "upsample",
    "join",  # passes its inputs on, side by side
    "pool",
    "output",  # the convolution that makes a head's values, or the head itself
    "other",
]


class Node(NamedTuple):
    """One layer. None stands for what cannot be known."""

    kind: str
    role: Role
    inputs: tuple[int, ...]
    stride: float | None
    width: int | None  # its channels, as the file writes them
    operations: float | None = None  # per image, as darknet counts them


class Graph(NamedTuple):
    """The layers, and for each head in file order the index of its last layer."""

    nodes: Sequence[Node]
    heads: Sequence[int]
    reads_previous: bool  # only a join can read another layer than the one before it

    @property
    def head_strides(self) -> list[float | None]:
        return [self.nodes[head].stride for head in self.heads]

    def ancestors(self, layers: Iterable[int]) -> set[int]:
        """Return these layers, and all that feed them."""
        found = set(layers)
        for index in range(max(found, default=IMAGE), IMAGE, -1):
            if index in found:
                found.update(self.nodes[index].inputs)
        return found - {IMAGE}


class NewLayer(NamedTuple):
    """A layer to add: a copy of the layer `copy_of`, or else a plain one of its role."""

    role: Role
    inputs: tuple[int, ...]
    copy_of: int | None = None
    width: int | None = None  # None keeps that of `copy_of`
    kernel: int | None = None  # for a convolution. None keeps that of `copy_of`


class Branch(NamedTuple):
    """New layers that follow all others. The last is a head with half the stride of the head `base`."""

    layers: Sequence[NewLayer]
    base: int  # an index of `Graph.heads`
    stride: int

    @property
    def comment(self) -> str:
        return branch_comment(self.stride)


class Removal(NamedTuple):
    """Heads to remove, and the layers that go with them."""

    heads: frozenset[int]  # indices of `Graph.heads`
    layers: frozenset[int]

    def new_index(self, index: int) -> int:
        """Return the index that a layer has afterwards."""
        return index - sum(layer < index for layer in self.layers)

    def new_reference(self, reader: int, written: int) -> int:
        """Return what layer `reader` must write for the layer that it calls `written`. A negative one counts back."""
        if written >= 0:
            return self.new_index(written)
        return self.new_index(reader + written) - self.new_index(reader)


BRANCH_COMMENT = r"# The branch for stride \d+, added by yolo-cfgtool"


def branch_comment(stride: int) -> str:
    """Return the comment above a new branch."""
    return BRANCH_COMMENT.replace(r"\d+", str(stride))
