"""A flawless detector as an ONNX model, and photos for it. Object k is a rectangle whose green value is 8 * (k + 1)."""

from pathlib import Path

import numpy as np
from PIL import Image
from support import write

OBJECTS = 30
SIZE = (96, 64)
NAMES = ("nut", "bolt")


def write_finder(path="finder.onnx", names=NAMES):
    """It sees an object of 9 pixels or more, and gives it the class k % 2 and a score that falls with k."""
    from yolo_cfgtool.exporting.builder import GraphBuilder

    graph = GraphBuilder()
    image = graph.add_input("images", [1, 3, SIZE[1], SIZE[0]])
    colours = np.array([[250, 8 * (k + 1), 0] for k in range(OBJECTS)])[:, :, None, None] / 255
    distance = graph.add("ReduceMax", graph.add("Abs", graph.add("Sub", image, graph.floats(colours))), axes=[1])
    mask = graph.add("Cast", graph.add("Less", distance, graph.floats(0.006)), to=1)

    def largest(ramp):
        return graph.add("ReduceMax", graph.add("Mul", mask, graph.floats(ramp)), axes=[2, 3])

    ramps = np.arange(SIZE[0]), np.arange(SIZE[1])[:, None]
    low = graph.concatenate(
        [graph.scale(largest(side - ramp), -1, side) for side, ramp in zip(SIZE, ramps, strict=True)]
    )
    high = graph.concatenate([largest(ramp + 1) for ramp in ramps])
    area = graph.add("ReduceSum", mask, graph.integers([2, 3]))
    is_seen = graph.add("Cast", graph.add("Greater", area, graph.floats(8.5)), to=1)
    columns = [
        graph.scale(graph.add("Add", low, high), 0.5),
        graph.add("Relu", graph.add("Sub", high, low)),
        graph.scale(is_seen, 0.95 - 0.02 * np.arange(OBJECTS).reshape(-1, 1, 1, 1)),
        graph.floats(np.eye(2)[np.arange(OBJECTS) % 2, :, None, None]),
    ]
    graph.add_output("output0", graph.reshape(graph.concatenate(columns), [1, OBJECTS, 7]), [1, OBJECTS, 7])
    return write(path, graph.finish({"names": repr(dict(enumerate(names)))})).as_posix()


def scatter(size, sides, count, seed=0, boxes=()):
    """Return the corners of boxes that do not touch, after those that are given."""
    random = np.random.default_rng(seed)
    boxes = [list(box) for box in boxes]
    while len(boxes) < count:
        extent = random.integers(*sides, 2)
        start = random.integers(0, np.subtract(size, extent) + 1)
        if not any((start <= box[2:]).all() and (start + extent >= box[:2]).all() for box in boxes):
            boxes.append([*start, *(start + extent)])
    return np.array(boxes, int).reshape(-1, 4)


def paint(size, corners, ground=0):
    photo = Image.new("RGB", size, (0, 40, ground))
    for k, box in enumerate(corners.tolist()):
        photo.paste((250, 8 * (k + 1), 0), box)
    return photo


def write_scenes(count, size, sides, objects, folder="set"):
    """Write labelled photos, each on another ground, and return the corners of each one's boxes."""
    write(f"{folder}/classes.txt", "\n".join(NAMES))
    scenes = {}
    for index in range(count):
        corners = scatter(size, sides, objects, seed=index)
        xywh = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]) / np.tile(size, 2)
        write(f"{folder}/s{index}.txt", "".join(f"{k % 2} {' '.join(map(str, row))}\n" for k, row in enumerate(xywh)))
        paint(size, corners, ground=10 * index).save(Path(folder, f"s{index}.png"))
        scenes[f"s{index}"] = corners
    return scenes
