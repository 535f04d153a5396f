"""`export`: darknet's weights as an ONNX model."""

from dataclasses import dataclass, replace

import numpy as np

from ..core import codes
from ..core.errors import ConfigError, WriteError
from ..core.extras import required
from ..core.options import ConfigOptions, ExportOptions, NamesOptions
from ..core.problems import Problem
from ..core.types import Floats, PathArgument, Record, Resize, Size, SizeArgument, TrainerName
from ..core.values import path_of
from ..core.wording import format_size, option
from ..core.writing import write_atomically
from ..core.wrong_kind import refuse_other_kinds
from ..decoding.decoding import decode
from ..exporting.files import DarknetModel, find_darknet_model
from ..exporting.graph import Graph, build_graph
from ..inference.network import Network
from ..models.model import Config
from ..models.trained.export_record import read_record
from ..rules.cfg_keys import unknown_keys
from .outputs import require_onnx

_LARGEST_SIDE = 1e30  # beyond it, a float32 may overflow where `decode` does not


@dataclass(frozen=True, repr=False)
class Export:
    """An ONNX model that was written.

    Attributes:
        path: The file.
        config: The path of the cfg that it was made from.
        trainer: The fork of darknet whose computation it has.
        size: The width and height of its input.
        resize: How that fork brings an image to this size.
        names: The class names that it holds, or None if none were found.
        outputs: The shape of each output, by its name.
        warnings: What the user should know about it.
    """

    path: str
    config: str
    trainer: str
    size: Size
    resize: Resize
    names: tuple[str, ...] | None
    outputs: dict[str, tuple[int, ...]]
    warnings: tuple[Problem, ...]
    channels: int

    def __repr__(self) -> str:
        return f"<Export: {self.path}, {format_size(self.size)}, from {self.config}>"

    def to_dict(self) -> Record:
        """Return the record that `export --json` prints."""
        return {
            "path": self.path,
            "config": self.config,
            "trainer": self.trainer,
            "size": self.size,
            "resize": self.resize,
            "names": self.names,
            "outputs": self.outputs,
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def export(
    weights: PathArgument,
    output: PathArgument,
    *,
    config: Config | PathArgument | None = None,
    names: PathArgument | None = None,
    size: SizeArgument | None = None,
    trainer: TrainerName | None = None,
    raw: bool = False,
) -> Export:
    """Write a darknet model as ONNX, with the input and output of a YOLOv5 export. This needs the `onnx` extra.

    Args:
        weights: Darknet's weights.
        output: The file to write. It may replace only another ONNX model.
        config: Their cfg, as a path or loaded. By default that of the same name, or else the project's.
        names: A file with the class names. By default the project's.
        size: The input, as one number or (width, height). By default the cfg's.
        trainer: The fork of darknet that trained it. By default the project's, or else "alexeyab".
        raw: Give an output for each head, as `decode` takes them, in place of decoded rows.

    Returns:
        What was written.

    Raises:
        ConfigError: The cfg holds a layer or key that cannot be computed, or the weights do not suit it.
        WriteError: The file cannot be written.
    """
    path = path_of("weights", weights)
    target = path_of("output", output)
    options = ExportOptions(raw=raw)
    refuse_other_kinds(path, "darknet's weights", ["weights"], ConfigError)
    require_onnx(target)
    required("onnx", "`export`")
    required("onnxruntime", "`export`")
    model = find_darknet_model(
        path, config=config, options=ConfigOptions(size=size, trainer=trainer), names=NamesOptions(names=names).names
    )
    graph = build_graph(model)
    _verify(graph, model)
    if options.raw:
        del graph  # it is as large as the weights
        graph = build_graph(model, raw=True)
    write_atomically(target, graph.content)
    return Export(
        path=target,
        config=model.config.path,
        trainer=model.config.trainer,
        size=model.config.size,
        resize=model.config.resize,
        names=model.names,
        outputs=graph.outputs,
        warnings=tuple(_list_warnings(model)),
        channels=model.config.layers[0].input.channels or 0,
    )


def _verify(graph: Graph, model: DarknetModel) -> None:
    """Run the model on noise, and hold its rows against what `decode` makes of its raw heads by its own metadata."""
    network = Network(model.weights, graph.content + graph.raw_outputs, runs_once=True)
    width, height = model.config.size
    noise = np.random.default_rng(0).random((network.channels, height, width), np.float32)
    (rows,), *heads = network.run(noise)
    record = read_record(network.metadata, model.weights)
    assert record is not None
    expected = decode(heads, record.to_config(model.weights, None), resize="stretch")
    is_finite = (np.abs(expected.xywh) < _LARGEST_SIDE).all(axis=1)
    slack = 1e-2 + 1e-4 * expected.xywh[is_finite, 2:]
    agrees = _are_close(rows[is_finite, :4], expected.xywh[is_finite], np.tile(slack, 2))
    if not (agrees and _are_close(rows[:, 4:5] * rows[:, 5:], expected.scores, 1e-4)):
        what = "The model failed verification, so nothing was written. Please report this."
        raise WriteError(what, model.config.path)


def _are_close(values: Floats, expected: Floats, slack: Floats | float) -> bool:
    return values.shape == expected.shape and bool((np.abs(values - expected) <= slack).all())


def _list_warnings(model: DarknetModel) -> list[Problem]:
    config = model.config
    warnings = []
    for problem in unknown_keys(config):
        if problem.is_of(codes.MISSPELT_KEY):
            what = f"{problem.what} {config.trainer_record.title} does not use it, and neither does the export."
            warnings.append(replace(problem, what=what).located(config.path).as_notice())
    if model.names is None:
        what = "No class names were found, so the model calls its classes class0, class1 and so on."
        warnings.append(codes.NO_NAMES.notice(what, f"Pass {option('names')} to name them."))
    return warnings
