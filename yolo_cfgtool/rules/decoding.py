"""`--decode-images`: damage inside an image, which its start and end do not show."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from ..core import codes
from ..core.problems import Problem
from ..core.progress import track
from ..dataset.model import SPLITS
from ..dataset.photos import unlimited_pixels
from ..trainers.loading import Loaded

_CHUNK = 64  # images between two steps of the progress bar


def check(loaded: Loaded) -> Iterator[Problem]:
    """Decode every image that has no problem yet. Pillow lets other threads run while it decodes."""
    images = loaded.dataset.images
    if images.headers is None:
        return
    rows = np.flatnonzero(images.headers["is_whole"] & ~images.headers["is_32_bit"]).tolist()
    with unlimited_pixels(), ThreadPoolExecutor(4) as pool:
        chunks = [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]
        causes = [
            cause
            for chunk in track(chunks, "Decoding")
            for cause in pool.map(_damage, (images.paths[row] for row in chunk))
        ]
    for row, cause in zip(rows, causes, strict=True):
        if cause:
            what = f"The image is damaged, and cannot be decoded ({cause})."
            problem = codes.BAD_IMAGE.at(images.paths[row], None, what, "Replace it, or remove it from the set.")
            yield from loaded.trainer.judge([problem], split=SPLITS[images.splits[row]])


def _damage(path: str) -> str | None:
    try:
        with Image.open(path) as image:
            image.verify()  # a PNG's checksums
        with Image.open(path) as image:
            image.load()
    except (OSError, ValueError, SyntaxError, RuntimeError) as error:
        return str(error) or type(error).__name__
    return None
