"""A YOLOv5 or YOLOv7 .pt file: a zip with one pickle, and a raw entry for each tensor."""

import math
import sys
import zipfile
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import replace
from typing import IO, Any, cast

import numpy as np

from ...core import codes, limits
from ...core.errors import ConfigError
from ...core.files import Bounded, check_size
from ...core.head_kinds import Decoding, module_kind
from ...core.types import Floats
from ...trainers.yolov5 import likely_trainer
from ..model import Config
from ..source import Source
from . import TrainedHead, anchor_free, inert_pickle, model_config, unreadable_model
from .inert_pickle import Stub

_DTYPES = {"HalfStorage": "<f2", "FloatStorage": "<f4", "DoubleStorage": "<f8", "BFloat16Storage": "<u2"}
_DTYPES |= {"LongStorage": "<i8", "IntStorage": "<i4"}

Members = MutableMapping[Any, Any]


def read(source: Source) -> Config:
    """Read the heads of a checkpoint or a state dict."""
    path = source.path
    first_bytes = source.first_bytes
    if first_bytes.startswith(b"\x80"):
        raise ConfigError(
            "This is a checkpoint from before torch 1.6, or a bare pickle. Save it again with a newer torch.", path
        )
    if first_bytes.startswith(b"version https://git-lfs"):
        raise ConfigError("This is a Git LFS pointer, not the model. Run `git lfs pull`.", path)
    try:
        with open(path, "rb") as file, np.errstate(all="ignore"):
            archive = zipfile.ZipFile(cast("IO[bytes]", Bounded(file, path, sys.maxsize)))
            if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                raise unreadable_model("a TorchScript model", path)
            return _read_model(_Archive(archive, path), source)
    except OverflowError:
        raise ConfigError(
            f"Its pickle is over the limit of {limits.PICKLE_STEPS:,} steps. Check that this is the right file.", path
        ) from None
    except (OSError, *inert_pickle.MALFORMED):
        raise ConfigError("This is cut off, damaged, or not a checkpoint. Fetch or save it again.", path) from None


class _Archive:
    def __init__(self, archive: zipfile.ZipFile, path: str) -> None:
        self._archive = archive
        self._path = path
        pickled = min((name for name in archive.namelist() if name.endswith("/data.pkl")), key=len)
        self._folder = pickled.removesuffix("data.pkl")
        self.root = inert_pickle.load(self._entry("data.pkl", archive.getinfo(pickled).file_size))

    def _entry(self, name: str, count: int) -> bytes:
        check_size(count, self._path, limits.INDEX_BYTES, ConfigError)
        info = self._archive.getinfo(self._folder + name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            raise ValueError(name)
        with self._archive.open(info) as entry:
            return entry.read(count)

    def array(self, tensor: Any) -> Floats:
        """Read a small tensor, or a list of numbers."""
        if not isinstance(tensor, Stub):
            return np.array([float(value) for value in tensor[: limits.ANCHORS]])
        (storage,), offset, shape, steps = _tensor_args(tensor)[:4]
        if (
            not all(type(number) is int and 0 <= number < 2**31 for number in (offset, *shape, *steps))
            or len(shape) > 8
        ):
            raise ValueError
        if not 0 < math.prod(shape) <= 2 * limits.ANCHORS:
            raise ConfigError(
                f"It has no anchors, or is over the limit of {limits.ANCHORS}. Check that this is the right file.",
                self._path,
            )
        places = offset + np.tensordot(steps, np.indices(shape), 1).astype(int)
        dtype = np.dtype(_DTYPES[storage[1].name])
        values = np.frombuffer(self._entry("data/" + storage[2], (int(places.max()) + 1) * dtype.itemsize), dtype)[
            places
        ]
        return np.array((values.astype("<u4") << 16).view("<f4") if dtype.kind == "u" else values, float)


def _tensor_args(value: Any) -> list[Any]:
    """Return a tensor's storage, offset, shape and steps. The list is empty for anything else."""
    if isinstance(value, Stub) and value.name.startswith("_rebuild_parameter") and value.args:
        value = value.args[0]
    return value.args if isinstance(value, Stub) and value.name.startswith("_rebuild_tensor") and value.args else []


def _shape(value: Any) -> list[int]:
    return args[2] if (args := _tensor_args(value)) else []


def _members(value: Any) -> Members:
    """Return a dict's items, or an object's attributes."""
    if isinstance(value, Stub):
        return value.items or (value.state if isinstance(value.state, dict) else {})
    return value if isinstance(value, dict) else {}


def _modules(model: Any) -> Iterator[tuple[str, Members]]:
    """Yield each module's class and members, last first.

    A state dict gives one for each name that ends in `anchors`.
    """
    waiting = [model]
    seen = set()
    while waiting:
        module = waiting.pop()
        if id(members := _members(module)) in seen or not members:
            continue
        seen.add(id(members))
        if "_modules" in members:
            yield (
                getattr(module, "name", ""),
                ChainMap(*(_members(members.get(key)) for key in ("_buffers", "_parameters")), members),
            )
            if id(children := _members(members["_modules"])) not in seen:
                seen.add(id(children))
                waiting += children.values()
        elif prefix := next((key[:-7] for key in reversed(list(members)) if str(key).endswith(".anchors")), None):
            buffers = {key.removeprefix(prefix): value for key, value in members.items() if str(key).startswith(prefix)}
            yield "Detect" if "ia.0.implicit" not in buffers else "IDetect", {**buffers, "_buffers": buffers}


def _read_model(archive: _Archive, source: Source) -> Config:
    top = _members(archive.root)
    model = next((top[key] for key in ("ema", "model", "state_dict", "model_state_dict") if top.get(key)), archive.root)
    modules = list(_modules(model))
    name, head = _head_among(modules, model, source.path)
    heads, is_consistent = _read_heads(archive, name, head, model)
    side = _members(top.get("opt")).get("imgsz")
    trainer = likely_trainer([*(other for other, _ in modules), name])
    size = (side, side) if type(side) is int else None
    config = model_config(source, "checkpoint", name, heads, size, trainer, _members(model).get("names"))
    if not is_consistent:
        what = "The model's loss used other anchors on these heads than its inference does, so its boxes are off."
        warning = codes.ANCHOR_ORDER.notice(what, "Retrain with the finest head first, or with --noautoanchor.")
        return replace(config, warnings=(*config.warnings, warning))
    return config


def _read_heads(archive: _Archive, name: str, head: Members, model: object) -> tuple[list[TrainedHead], bool]:
    """Return the heads as inference uses them, and whether the loss used the same anchors."""
    cells = archive.array(head["anchors"])
    # Older versions keep pixels in this buffer, and their inference uses it. Later it is only a cache.
    grid = _members(head.get("_buffers")).get("anchor_grid")
    pixels = archive.array(grid).reshape(cells.shape) if math.prod(_shape(grid)[:8]) == cells.size else None
    strides = None
    if stated := head.get("stride") or _members(model).get("stride"):
        strides = archive.array(stated).ravel()[: len(cells)]
    elif pixels is not None:
        strides = _implied_strides(pixels, cells)
    classes, decoding = _layout(name, head, cells.shape[1])
    if strides is None:
        rows = cells if pixels is None else pixels
        return [TrainedHead(row, None, classes, decoding, in_cells=pixels is None) for row in rows], True
    of_loss = cells * strides[:, None, None]
    rows = of_loss if pixels is None else pixels
    heads = [TrainedHead(row, stride, classes, decoding) for row, stride in zip(rows, strides.tolist(), strict=True)]
    return heads, np.allclose(rows, of_loss, rtol=0.01)


def _head_among(modules: Sequence[tuple[str, Any]], model: object, path: str) -> tuple[str, Any]:
    for name, members in modules:
        # An anchor-free head may have `anchors` too, but those are cell centres, with two axes.
        if _shape(members.get("anchors"))[2:] == [2]:
            return name, members
    has_classes = any("reg_max" in members or "nc" in members for _, members in modules)
    if has_classes or any(".dfl." in str(key) for key in _members(model)):
        head = next((name for name, members in modules if "reg_max" in members), "Detect")
        names = _members(model).get("names")
        raise anchor_free("This is an anchor-free model. There are no anchors to read.", path, names, head=head)
    raise ConfigError("This holds no head with anchors. Give a checkpoint of YOLOv5, YOLOv7 or a fork of them.", path)


def _implied_strides(pixels: Floats, cells: Floats) -> Floats | None:
    ratios = (pixels / cells).reshape(len(cells), -1)
    strides: Floats = np.round(np.nanmedian(ratios, 1)) if np.isfinite(ratios).any(1).all() else ratios[:, 0]
    return strides if np.allclose(cells * strides[:, None, None], pixels, rtol=0.01) else None


def _layout(name: str, head: Members, slots: int) -> tuple[int | None, Decoding]:
    """Return the class count and the decoding. A state dict has no counts, but its convolutions' shapes give them."""
    entries = head.get("no") or next(iter(_shape(head.get("m.0.weight"))), 0) // slots
    masks = head.get("nm") or next(iter(_shape(head.get("proto.cv3.conv.weight"))), 0)
    classes = head.get("nc", entries - 5 - masks if entries else None)
    if not all(type(count) is int for count in (entries, masks, classes or 0)):
        raise ValueError
    decoding = module_kind(name).decoding._replace(extra_entries=masks)
    if entries and entries != decoding.entries(classes or 0) and not decoding.refusal:
        decoding = decoding._replace(refusal="this head has a fork's own entries")
    return classes, decoding
