"""`decode`: from dumped files to boxes, and why the user's own differ."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import codes, limits
from ..core.errors import TensorError
from ..core.files import check_size, read_bytes
from ..core.options import DTYPES, BoxFormat, DecodeOptions, Thresholds
from ..core.problems import Problem
from ..core.wording import option
from ..decoding.decoding import detections_of, head_values
from ..decoding.detections import Detections
from ..decoding.explain import findings_in
from ..decoding.shapes import value_count
from ..models.model import Config
from .box_files import other_layout, read_boxes


class Decoded(NamedTuple):
    boxes: Detections
    problems: list[Problem]
    warnings: list[Problem]


class Against(NamedTuple):
    """The user's own boxes."""

    path: str
    box_format: BoxFormat | None
    require_nms: bool


def decode_dumps(
    config: Config,
    dumps: Sequence[str],
    dtype: str | None,
    against: Against | None,
    options: DecodeOptions,
    cuts: Thresholds,
) -> Decoded:
    """Decode dumped files, and compare the result with the user's own boxes if there are any."""
    arrays = [array for path in dumps for array in _read_dump(path, dtype, config)]
    values = head_values(arrays, config, options, wary=True)
    boxes = detections_of(values, config, options).filter(cuts.threshold).nms(cuts.nms)
    if against is None:
        return Decoded(boxes, [], [])
    users_boxes = read_boxes(against.path, against.box_format or "cxcywh", options.image_size or config.size)
    problems, unsuppressed = findings_in(users_boxes, values, config, options, cuts)
    for index, problem in enumerate(problems):
        if problem.kind is codes.TWO_CORNERS:
            if against.box_format == "cxcywh":
                raise other_layout(against.path, "cxcywh", "xyxy")
            problems[index] = codes.CORNERS.on_line(
                None, problem.what, f"If that is meant, pass {option('box_format', 'xyxy')}."
            )
    if options.layout is None and any(array.size in array.shape for array in arrays):
        problems = list(map(_doubting_the_layout, problems))
    warnings = [] if against.require_nms else [problem.located(against.path).as_notice() for problem in unsuppressed]
    problems += unsuppressed if against.require_nms else []
    return Decoded(boxes, [problem.located(against.path) for problem in problems], warnings)


def _doubting_the_layout(problem: Problem) -> Problem:
    """Add that the layout may be wrong. A flat dump has the right length in every layout."""
    hint = f"A flat dump is read as nchw, so pass {option('layout')} if it is not. {problem.hint}"
    return codes.UNEXPLAINED.on_line(None, problem.what, hint) if problem.is_of(codes.UNEXPLAINED) else problem


def _read_dump(path: str, dtype: str | None, config: Config) -> list[NDArray[Any]]:
    data = read_bytes(path, limits.DUMP_BYTES, TensorError)
    if not data.startswith((b"\x93NUMPY", b"PK\x03\x04")) and not path.lower().endswith((".npy", ".npz")):
        kind = np.dtype(dtype or DTYPES[0]).newbyteorder("<")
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
    left, heads = list(range(len(arrays))), []
    for head in config.heads:
        if (index := next((index for index in left if arrays[index].size == value_count(head)), None)) is None:
            return arrays
        left.remove(index)
        heads.append(arrays[index])
    return heads
