"""The whole ONNX model of a darknet network."""

from typing import NamedTuple

from ..core.extras import required
from ..models.darknet.weights import read_arrays
from ..models.graph import IMAGE
from ..models.trained.export_record import write_metadata
from .files import DarknetModel
from .refusals import list_needed_layers, require_computable

INPUT = "images"
OUTPUT = "output0"


class Graph(NamedTuple):
    """A serialised model."""

    content: bytes
    outputs: dict[str, tuple[int, ...]]  # the shape of each, by its name
    raw_outputs: bytes  # appended to `content`, these add an output for each raw head


def build_graph(model: DarknetModel, raw: bool = False) -> Graph:
    """Build a model that puts out decoded rows, or if `raw` the tensor of each head.

    Raises:
        ConfigError: The cfg holds something that cannot be computed, or the weights do not suit it.
    """
    required("onnx", "darknet's weights")
    from .builder import GraphBuilder, encode_outputs
    from .heads import add_rows
    from .layers import add_layer

    config = model.config
    require_computable(config)
    arrays = read_arrays(config, model.weights)
    graph = GraphBuilder()
    image = config.layers[0].input
    tensors = {IMAGE: (graph.add_input(INPUT, [1, *image.dimensions]), image)}
    for layer in list_needed_layers(config):
        graph.scope = f"{layer.number}_{layer.name}"
        own_arrays = arrays[layer.find_weights_owner(config.layers)]
        tensors[layer.number] = add_layer(graph, layer, own_arrays, tensors), layer.output
    del arrays, own_arrays  # they are as large as the model

    outputs: dict[str, tuple[int, ...]] = {}
    raw_outputs = {}
    tables = []
    for index, head in enumerate(config.heads):
        graph.scope = f"{head.layer}_{head.kind}"
        tensor, shape = tensors[(head.layer or 0) - 1]
        if raw:
            outputs[f"output{index}"] = (1, *shape.dimensions)
            graph.add_output(f"output{index}", tensor, outputs[f"output{index}"])
        else:
            tensor = graph.add("Identity", tensor)  # so that no two heads have one tensor
            raw_outputs[tensor] = (1, *shape.dimensions)
            tables.append(add_rows(graph, tensor, head))
    if not raw:
        outputs[OUTPUT] = (1, config.cost().predictions or 0, 5 + config.heads[0].class_count)
        graph.add_output(OUTPUT, graph.concatenate(tables), outputs[OUTPUT])
    content = graph.finish(write_metadata(config, model.names, model.tiling, raw))
    return Graph(content, outputs, encode_outputs(raw_outputs))
