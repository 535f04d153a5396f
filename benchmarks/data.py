"""Made-up boxes, and label files of them."""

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


def write_label_files(folder, files: int):
    """Returns the list that names them."""
    folder.mkdir()
    for index, sizes in enumerate(street_boxes(files * BOXES_PER_FILE).reshape(files, -1, 2) / INPUT):
        (folder / f"{index}.txt").write_text("".join(f"0 0.500000 0.500000 {w:.6f} {h:.6f}\n" for w, h in sizes))
    listed = folder.with_suffix(".txt")
    listed.write_text("".join(f"{folder / str(index)}.jpg\n" for index in range(files)))
    return listed
