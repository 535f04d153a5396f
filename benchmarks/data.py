"""Made-up boxes, and label files of them."""

import os

import numpy as np

INPUT = 416
BOXES_PER_FILE = 7


def street_boxes(count: int) -> np.ndarray:
    """Sizes in input pixels: a seeded mix of tall, wide and square objects, most of them small."""
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=count)
    side = rng.lognormal(np.array([3.4, 4.0, 4.6])[kind], 0.8)
    stretch = rng.lognormal(np.array([-0.4, 0.35, 0.0])[kind], 0.25)
    return np.stack([side * stretch, side / stretch], axis=1).clip(2, INPUT)


def write_label_files(folder, files: int, spelling: str = ".6f"):
    """Returns the list that names them."""
    folder.mkdir()
    for index, sizes in enumerate(street_boxes(files * BOXES_PER_FILE).reshape(files, -1, 2) / INPUT):
        rows = (" ".join(format(value, spelling) for value in (*(0.5 + (1 - size) / 7), *size)) for size in sizes)
        (folder / f"{index}.txt").write_text("".join(f"0 {row}\n" for row in rows))
    listed = folder.with_suffix(".txt")
    listed.write_text("".join(f"{folder / str(index)}.jpg\n" for index in range(files)))
    return listed


def tenfold(listed):
    """A list that spells each path in ten ways. Plain repeats would be read only once."""
    paths = [os.path.split(line) for line in listed.read_text().splitlines()]
    longer = listed.with_name("tenfold.txt")
    longer.write_text("".join(f"{folder}/{'./' * dots}{name}\n" for dots in range(10) for folder, name in paths))
    return longer
