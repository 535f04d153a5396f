"""The small projects that the real trainers were started on, as folders."""

import io
import json
import random
import re
from pathlib import Path

import numpy as np
from PIL import Image
from support import FIXTURES, edited, write

RECORDED = json.loads((FIXTURES / "trainers" / "cases.json").read_text(encoding="utf-8"))
FILES = {"darknet": ("model.cfg", "obj.data"), "yolo": ("model.yaml", "data.yaml")}


def lay_out(family, write_=(), replace=(), delete=()):
    """Writes a sound project with some changes into the working directory. Returns its config and data file."""
    files = {name: text for name, text in RECORDED["base"][family].items() if name not in delete} | dict(write_)
    for name, old, new in replace:
        files[name] = edited(files[name], old, new)
    for name, text in files.items():
        kind, _, rest = text.partition(" ") if isinstance(text, str) else ("", "", "")
        if kind == "image":
            write(name, _noise(name, *rest.split()))
        elif kind == "npy":
            width, height, depth = map(int, rest.split("x"))
            np.save(write(name, ""), np.zeros((height, width, depth), np.uint8))
        elif kind == "encoded":
            codec, _, body = rest.partition("\n")
            write(name, body.encode(codec))
        else:
            write(name, text.replace("{root}", Path.cwd().as_posix()) if kind else text)
    return FILES[family]


def _noise(name, size, *words):
    settings = dict(word.split("=") for word in words if "=" in word)
    size = tuple(map(int, re.findall(r"\d+", size)))
    picture = Image.frombytes("L", size, random.Random(name).randbytes(size[0] * size[1]))
    exif = Image.Exif()
    if "exif" in settings:
        exif[274] = int(settings["exif"])
    kind = settings.get("as", Image.registered_extensions()[Path(name).suffix.lower()])
    picture.convert(settings.get("mode", "RGB")).save(encoded := io.BytesIO(), kind, **({"exif": exif} if exif else {}))
    data = encoded.getvalue()
    if "truncated" in words:
        return data[: len(data) // 2]
    if "hole" in words:
        return data[:900] + bytes(300) + data[1200:]
    return data[:-2] if "no-end" in words else data + b"more" * ("trailer" in words)


def snapshot():
    """The bytes of every file under the working directory, apart from backups and drafts."""
    paths = (path for path in Path().rglob("*") if path.is_file() and "yolo-cfgtool-" not in path.name)
    return {path.as_posix(): path.read_bytes() for path in paths}
