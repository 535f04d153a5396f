"""An ONNX model in onnxruntime: what it takes, what it says of itself, and one run of it."""

import ast
from contextlib import suppress
from typing import Any

import numpy as np

from ..core import limits
from ..core.errors import ResultsError
from ..core.extras import required
from ..core.files import read_first_bytes
from ..core.threads import count_cores
from ..core.types import Floats, Size
from ..core.wording import format_size

# The first that loads is used. Others, such as Azure's, would send the image away.
_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "CPUExecutionProvider")
_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}


class Network:
    """A model that takes one image.

    Args:
        path: The ONNX file, or the file that `graph` was made of.
        graph: A serialised model, to run in place of the file.
        threads: How many threads will run it at once. One core for each run is fastest, so they share the cores.
        runs_once: Leave the graph as it is. Optimising it takes longer than one run, and a second copy of the weights.

    Attributes:
        metadata: What its exporter wrote about it.
        size: The width and height of its input, unless it leaves them free.
        channels: 1 or 3.
    """

    def __init__(self, path: str, graph: bytes | None = None, *, threads: int = 1, runs_once: bool = False) -> None:
        self.path = path
        self._session = _open_session(path, graph, threads, runs_once)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._input = self._session.get_inputs()[0]
        shape = self._read_input_shape()
        self._batch = shape[0] or 1
        self._has_channels_last = shape[1] not in (1, 3)
        if self._has_channels_last:
            _, height, width, channels = shape
        else:
            _, channels, height, width = shape
        self.channels = channels or 3
        self.size: Size | None = (width, height) if width and height else None

    def _read_input_shape(self) -> list[int | None]:
        """Return the shape of the input, with None for a free side. Refuse a model of another task."""
        shape = [side if isinstance(side, int) and side > 0 else None for side in self._input.shape]
        is_image = len(shape) == 4 and {shape[1], shape[3]} & {1, 3} and self._input.type in _INPUT_TYPES
        if not is_image or len(self._session.get_inputs()) > 1:
            raise self.refuse(f"It takes {self._input.type} of shape {self._input.shape}, not one image.")
        if self.metadata.get("task") in ("classify", "obb"):
            raise self.refuse(f"Its task is {self.metadata['task']}.")
        return shape

    @property
    def names(self) -> tuple[str, ...] | None:
        """The class names in its metadata."""
        names = self.stated("names")
        if isinstance(names, dict):
            names = list(names.values())
        return tuple(map(str, names)) if isinstance(names, list) else None

    def stated(self, key: str) -> object:
        """Return a value of the metadata, which exporters write as Python literals."""
        with suppress(KeyError, ValueError, SyntaxError, TypeError, RecursionError):
            return ast.literal_eval(self.metadata[key][: limits.MB])
        return None

    def run(self, planes: Floats) -> list[Floats]:
        """Return the outputs for an image of channels, rows and columns, with values from 0 to 1."""
        batch = planes[None]
        if self._has_channels_last:
            batch = batch.transpose(0, 2, 3, 1)
        if self._input.type == "tensor(uint8)":
            batch = (batch * 255).round()
        batch = np.broadcast_to(batch, (self._batch, *batch.shape[1:]))
        batch = np.ascontiguousarray(batch, _INPUT_TYPES[self._input.type])
        try:
            outputs = self._session.run(None, {self._input.name: batch})
        except Exception as error:  # onnxruntime's errors share no other base
            what = f"This cannot be run at {format_size((planes.shape[2], planes.shape[1]))} ({_reason(error)})."
            raise ResultsError(f"{what} Give a size that is a multiple of its coarsest stride.", self.path) from None
        if not all(isinstance(output, np.ndarray) and output.dtype.kind == "f" for output in outputs):
            raise self.refuse("An output holds no real numbers. Export it with outputs of float.")
        if any(output.size and np.isnan(output.max()) for output in outputs):
            raise ResultsError("The model's output holds NaN. Check the weights, and export it again.", self.path)
        return [np.asarray(output, np.float32) for output in outputs]

    def refuse(self, why: str) -> ResultsError:
        """Make the error for a model whose boxes cannot be read."""
        return ResultsError(f"This is no detector that can be run. {why}", self.path)


def _open_session(path: str, graph: bytes | None, threads: int, runs_once: bool) -> Any:
    if read_first_bytes(path, 64, ResultsError).startswith(b"version https://git-lfs"):
        raise ResultsError("This is a Git LFS pointer, not the model. Run `git lfs pull`.", path)
    onnxruntime = required("onnxruntime", "running a model")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would hold the cores
    options.intra_op_num_threads = max(count_cores() // threads, 1)
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    if runs_once:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        providers = providers[-1:]
    try:
        session = onnxruntime.InferenceSession(graph or path, options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no other base
        raise ResultsError(f"onnxruntime cannot load this ({_reason(error)}). Export it again.", path) from None
    if not session.get_inputs():
        raise ResultsError("This model takes no image, so it is no detector.", path)
    return session


def _reason(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[-200:].rstrip(".")
