"""`decode`: from dumped files to boxes, and why the user's own differ."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import codes, limits
from ..core.errors import TensorError
from ..core.files import check_size, read_bytes
from ..core.options import DecodeOptions, DumpOptions, Thresholds
from ..core.problems import Problem
from ..core.wording import option
from ..core.wrong_kind import refuse_other_kinds
from ..decoding.decoding import detections_of, head_values
from ..decoding.detections import Detections
from ..decoding.explain import findings_in
from ..decoding.shapes import value_count
from ..models.model import Config
from .box_files import other_layout, read_boxes


class Decoded(NamedTuple):
    """The reference's boxes, and how the user's own differ from them."""

    boxes: Detections
    problems: list[Problem]
    warnings: list[Problem]


def decode_dumps(
    config: Config, dumps: Sequence[str], *, files: DumpOptions, options: DecodeOptions, cuts: Thresholds
) -> Decoded:
    """Decode dumped files, and compare the result with the user's own boxes if there are any."""
    arrays = [array for path in dumps for array in _read_dump(path, files.dtype, config)]
    values = head_values(arrays, config, options, wary=True)
    boxes = detections_of(values, config, options).filter(cuts.threshold).nms(cuts.nms)
    if files.against is None:
        return Decoded(boxes, [], [])
    users_boxes = read_boxes(files.against, files.box_format or "cxcywh", options.image_size or config.size)
    mistakes, unsuppressed = findings_in(users_boxes, values, config, options, cuts)
    is_flat = options.layout is None and any(array.size in array.shape for array in arrays)
    problems = [_for_files(problem, files, is_flat).located(files.against) for problem in mistakes]
    unsuppressed = [problem.located(files.against) for problem in unsuppressed]
    if files.require_nms:
        return Decoded(boxes, problems + unsuppressed, [])
    return Decoded(boxes, problems, [problem.as_notice() for problem in unsuppressed])


def _for_files(problem: Problem, files: DumpOptions, is_flat: bool) -> Problem:
    """Add that the files may be in another layout than they were read in."""
    if problem.kind is codes.TWO_CORNERS:
        if files.box_format == "cxcywh":
            raise other_layout(files.against or "", "cxcywh", "xyxy")
        return replace(problem, hint=f"If that is meant, pass {option('box_format', 'xyxy')}.")
    if problem.kind is codes.UNEXPLAINED and is_flat:  # a flat dump has the right length in every layout
        return replace(
            problem, hint=f"A flat dump is read as nchw, so pass {option('layout')} if it is not. {problem.hint}"
        )
    return problem


def _read_dump(path: str, dtype: str, config: Config) -> list[NDArray[Any]]:
    refuse_other_kinds(path, "the tensors that a network put out", ["dump"], TensorError)
    data = read_bytes(path, limits.DUMP_BYTES, TensorError)
    if not data.startswith((b"\x93NUMPY", b"PK\x03\x04")) and not path.lower().endswith((".npy", ".npz")):
        kind = np.dtype(dtype).newbyteorder("<")
        if not data or len(data) % kind.itemsize:
            raise TensorError(
                f"Its {len(data):,} bytes are not a whole number of {kind.name} values. Pass {option('dtype')}.", path
            )
        return [np.frombuffer(data, kind)]
    try:
        if isinstance(loaded := np.load(io.BytesIO(data), allow_pickle=False), np.ndarray):
            return [loaded]
        check_size(sum(entry.file_size for entry in loaded.zip.infolist()), path, limits.DUMP_BYTES, TensorError)
        return _heads_among([np.asarray(loaded[name]) for name in loaded.files], config)
    except (
        ValueError,
        OSError,
        EOFError,
        MemoryError,
        RuntimeError,
        SyntaxError,
        zipfile.BadZipFile,
        zlib.error,
        TokenError,
    ):
        raise TensorError("This is cut off, or holds no plain arrays. Save each head with numpy.save.", path) from None


def _heads_among(arrays: list[NDArray[Any]], config: Config) -> list[NDArray[Any]]:
    """Pick the heads' arrays from an archive that may hold others too. Each head takes the first of its size."""
    left = list(range(len(arrays)))
    heads = []
    for head in config.heads:
        if (index := next((index for index in left if arrays[index].size == value_count(head)), None)) is None:
            return arrays
        left.remove(index)
        heads.append(arrays[index])
    return heads
