"""`decode`: from dumped files to boxes, and why the user's own differ."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import TensorError
from ..core.files import check_size, read_bytes
from ..core.options import DTYPES, DecodeOptions, Thresholds
from ..core.problems import Problem
from ..core.types import Floats
from ..core.wording import excerpt, option
from ..dataset.formats.yolo_rows import is_number
from ..dataset.text import decode_text, split_lines
from ..decoding.decoding import detections_of, head_values
from ..decoding.detections import Detections
from ..decoding.explain import mistakes_in
from ..decoding.explain.slips import UNEXPLAINED
from ..decoding.shapes import value_count
from ..models.model import Config


class Decoded(NamedTuple):
    boxes: Detections
    problems: list[Problem]


def decode_dumps(
    config: Config,
    dumps: Sequence[str],
    dtype: str | None,
    against: str | None,
    options: DecodeOptions,
    cuts: Thresholds,
) -> Decoded:
    arrays = [array for path in dumps for array in _read_dump(path, dtype, config)]
    values = head_values(arrays, config, options, wary=True)
    boxes = detections_of(values, config, options).filter(cuts.threshold).nms(cuts.nms)
    problems = [] if against is None else mistakes_in(_read_boxes(against), values, config, options, cuts)
    if options.layout is None and any(array.size in array.shape for array in arrays):
        problems = list(map(_doubting_the_layout, problems))
    return Decoded(boxes, [problem.located(against or "") for problem in problems])


def _doubting_the_layout(problem: Problem) -> Problem:
    """A flat dump has the right length in every layout, so ours may be the wrong boxes."""
    hint = f"A flat dump is read as nchw, so pass {option('layout')} if it is not. {problem.hint}"
    return UNEXPLAINED.on_line(None, problem.what, hint) if problem.is_of(UNEXPLAINED) else problem


def _read_dump(path: str, dtype: str | None, config: Config) -> list[NDArray[Any]]:
    data = read_bytes(path, limits.DUMP_BYTES, TensorError)
    if not data.startswith((b"\x93NUMPY", b"PK\x03\x04")) and not path.lower().endswith((".npy", ".npz")):
        kind = np.dtype(dtype or DTYPES[0]).newbyteorder("<")
        if not data or len(data) % kind.itemsize:
            raise TensorError(f"its {len(data):,} bytes are no run of {kind.name}; pass {option('dtype')}", path)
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
        raise TensorError("is cut off, or holds no plain arrays; save each head with numpy.save", path) from None


def _heads_among(arrays: list[NDArray[Any]], config: Config) -> list[NDArray[Any]]:
    """An archive may hold other arrays too, in any order. Each head takes the first that is of its size."""
    left, heads = list(range(len(arrays))), []
    for head in config.heads:
        if (index := next((index for index in left if arrays[index].size == value_count(head)), None)) is None:
            return arrays
        left.remove(index)
        heads.append(arrays[index])
    return heads


def _read_boxes(path: str) -> Floats:
    rows: list[list[float]] = []
    text = decode_text(read_bytes(path, limits.LABEL_BYTES, TensorError), path)
    for number, line in enumerate(split_lines(text), 1):
        fields = re.sub(r"#.*|[,;\[\]()\"]", " ", line).split()
        if len(fields) == 6 and all(map(is_number, fields)):
            rows.append(list(map(float, fields)))
        elif fields and (rows or any(map(is_number, fields))):  # words before the first row are a header
            raise TensorError(
                f"{excerpt(line)} is no box; write `cx cy w h score class`, with points in decimals", path, number
            )
    return np.array(rows).reshape(-1, 6)
