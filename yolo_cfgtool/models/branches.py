"""Decides which layers to add for a finer head, and which to remove with a head. It knows graphs, and no format."""

from collections.abc import Sequence

from .graph import IMAGE, Branch, Graph, NewLayer, Node, Removal

_LEAST_WIDTH = 16
_WIDTH_STEP = 8  # some blocks split their channels, up to three times
_PLAIN_WIDTH = 128


class NoSoundWayError(Exception):
    """The graph does not allow the change. The message says why, as a sentence."""


def removal_of(graph: Graph, heads: set[int]) -> Removal:
    """Find the layers that feed only these heads. A layer that feeds no head at all is the user's, and stays."""
    going = {graph.heads[head] for head in heads}
    staying = [layer for head, layer in enumerate(graph.heads) if head not in heads]
    idle = set(range(len(graph.nodes))) - graph.ancestors(graph.heads)
    needed = graph.ancestors([*staying, *idle])
    if any(graph.nodes[layer].role == "output" for layer in going & needed):
        raise NoSoundWayError("Another layer reads the output of a head that would be removed.")
    return Removal(frozenset(heads), frozenset(graph.ancestors(going) - needed))


def branch_from(graph: Graph, base: int) -> Branch:
    """Plan a head with half the stride of the head `base`.

    The branch repeats the stage that brought the network to the stride of `base`, at half its width. Where there is no
    such stage, or a copy of it could be unsound, the branch is made of plain convolutions.
    """
    head = graph.heads[base]
    stride = round((graph.nodes[head].stride or 0) / 2)
    backbone = _backbone_layer(graph, stride)
    stage = _stage_of(graph, head)
    features = _features(graph, head, stage)
    layers = [NewLayer("join", (features,))] if graph.reads_previous else []

    def add(layer: NewLayer) -> int:
        layers.append(layer)
        return len(graph.nodes) + len(layers) - 1

    start = len(graph.nodes) if layers else features
    if stage:
        copies = dict.fromkeys(graph.nodes[stage[0]].inputs, start)
    else:
        copy_of = _last_convolution(graph, features)
        width = _halved(_width_at(graph, features))
        reduced = add(NewLayer("convolution", (start,), copy_of, _halved(width), kernel=1))
        joined = add(NewLayer("join", (add(NewLayer("upsample", (reduced,))), backbone)))
        stage = _outputs(graph, head)
        block = add(NewLayer("convolution", (joined,), copy_of, width, kernel=3))
        copies = {graph.nodes[index].inputs[0]: block for index in stage[:1]}
    for index in stage:
        node = graph.nodes[index]
        inputs = tuple(copies.get(source, backbone) for source in node.inputs)
        half = _halved(node.width) if node.width and node.role in ("convolution", "block") else None
        copies[index] = add(NewLayer(node.role, inputs, index, half))
    return Branch(layers, base, stride)


def _halved(width: int) -> int:
    return max(width // 2 // _WIDTH_STEP * _WIDTH_STEP, min(width, _LEAST_WIDTH))


def _backbone_layer(graph: Graph, stride: int) -> int:
    """Find the backbone's last layer of a stride.

    One that all later layers depend on ends a block, and is preferred.
    """
    used = sorted(graph.ancestors(graph.heads))
    neck = next((index for index in used if graph.nodes[index].role == "upsample"), len(graph.nodes))
    # A layer that is pooled to one cell, as in attention, is no part of the way down.
    coarsest = max(graph.nodes[index].stride or 0 for index in [*graph.heads, *graph.nodes[min(neck, used[-1])].inputs])
    deepest = next(index for index in used if (graph.nodes[index].stride or 0) == coarsest)
    backbone = sorted(graph.ancestors([deepest]))
    found = [index for index in backbone if graph.nodes[index].stride == stride]
    if not found:
        raise NoSoundWayError(f"The backbone has no layer of stride {stride} for a new head to join.")
    for index in reversed(found):
        if all(min(graph.nodes[later].inputs, default=index) >= index for later in backbone if later > index):
            return index
    return found[-1]


def _stage_of(graph: Graph, head: int) -> list[int]:
    """Find the layers that reduce, upsample, join the backbone and lead to a head. Empty unless they can be copied."""
    nodes = graph.nodes
    feeding = sorted(graph.ancestors([head]))
    upsamples = [index for index in feeding if nodes[index].role == "upsample"]
    if not upsamples:
        return []
    stage = [nodes[upsamples[-1]].inputs[0], *feeding[feeding.index(upsamples[-1]) :]]
    return stage if _can_be_copied(nodes, stage, nodes[head].stride or 0) else []


def _can_be_copied(nodes: Sequence[Node], stage: list[int], stride: float) -> bool:
    reduction, upsample, *rest = stage
    before = [reduction, *nodes[reduction].inputs]
    from_backbone = {source for index in rest for source in nodes[index].inputs if source < upsample}
    return (
        nodes[reduction].role == "convolution"
        and all(index != IMAGE and nodes[index].stride == 2 * stride for index in before)
        and all(nodes[index].role != "other" and nodes[index].stride == stride for index in (upsample, *rest))
        and len(from_backbone) == 1
    )


def _outputs(graph: Graph, head: int) -> list[int]:
    """Return a head's own layers. A yaml has none, as its last layer holds those of all heads."""
    outputs: list[int] = []
    while graph.nodes[head].role == "output":
        outputs.insert(0, head)
        head = graph.nodes[head].inputs[0]
    return outputs


def _features(graph: Graph, head: int, stage: list[int]) -> int:
    """Find the layer to branch from: where the rest of the network does, or else the last before the head's own."""
    outputs = _outputs(graph, head)
    last = graph.nodes[outputs[0]].inputs[0] if outputs else head
    others = (node for index, node in enumerate(graph.nodes) if index not in stage)
    return max(
        (source for node in others for source in node.inputs if source in stage[1:] and source <= last), default=last
    )


def _last_convolution(graph: Graph, layer: int) -> int | None:
    """Find the last plain convolution before a layer, as a pattern for new ones."""
    for index in sorted(graph.ancestors([layer]), reverse=True):
        if graph.nodes[index].role == "convolution":
            return index
    return None


def _width_at(graph: Graph, layer: int) -> int:
    widths = (graph.nodes[index].width for index in sorted(graph.ancestors([layer]), reverse=True))
    return next(filter(None, widths), _PLAIN_WIDTH)
