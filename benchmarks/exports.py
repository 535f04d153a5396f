"""Made-up boxes as each labelling tool exports them, and the standard library's bare parse of each format."""

import csv
import json
from xml.etree import ElementTree

from data import BOXES_PER_FILE, INPUT, street_boxes


def images(boxes):
    """Returns each image's name with its boxes, as left, top, right and bottom."""
    corners = [(1, 2, 1 + w, 2 + h) for w, h in street_boxes(boxes).clip(max=INPUT - 2).astype(int).tolist()]
    return {f"{start}.jpg": corners[start : start + BOXES_PER_FILE] for start in range(0, boxes, BOXES_PER_FILE)}


def one_file(name, text_of):
    def write(folder, labelled):
        folder.mkdir()
        (folder / name).write_text(text_of(labelled))
        return folder / name

    return write


def file_per_image(suffix, text_of):
    def write(folder, labelled):
        folder.mkdir()
        for name, boxes in labelled.items():
            (folder / name).with_suffix(suffix).write_text(text_of(name, boxes))
        return folder

    return write


def labelme(name, boxes):
    shapes = [{"label": "a", "points": [box[:2], box[2:]], "shape_type": "rectangle", "flags": {}} for box in boxes]
    return json.dumps({"shapes": shapes, "imagePath": name, "imageHeight": INPUT, "imageWidth": INPUT}, indent=2)


def cvat(labelled):
    box = '<box label="a" occluded="0" xtl="{}" ytl="{}" xbr="{}" ybr="{}" z_order="0"></box>\n'
    entries = (
        f'<image name="{name}" width="{INPUT}" height="{INPUT}">{"".join(box.format(*own) for own in boxes)}</image>'
        for name, boxes in labelled.items()
    )
    return f"<annotations>{''.join(entries)}</annotations>"


def label_studio(labelled):
    def result(number, left, top, right, bottom):
        numbers = [100 * value / INPUT for value in (left, top, right - left, bottom - top)]
        value = dict(zip(("x", "y", "width", "height"), numbers, strict=True), rotation=0, rectanglelabels=["a"])
        return {"id": str(number), "original_width": INPUT, "original_height": INPUT, "value": value}

    tasks = [
        {"annotations": [{"result": [result(n, *box) for n, box in enumerate(boxes)]}], "data": {"image": name}}
        for name, boxes in labelled.items()
    ]
    return json.dumps(tasks)


def coco(labelled):
    listed = [{"id": name, "file_name": name, "width": INPUT, "height": INPUT} for name in labelled]
    notes = [{"image_id": name, "category_id": 1, "bbox": box} for name, boxes in labelled.items() for box in boxes]
    return json.dumps({"images": listed, "annotations": notes})


def table(labelled):
    rows = (
        f"{name},{INPUT},{INPUT},a,{','.join(map(str, box))}\n" for name, boxes in labelled.items() for box in boxes
    )
    return "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(rows)


def keras(labelled):
    return "".join(
        name + "".join(" {},{},{},{},0".format(*box) for box in boxes) + "\n" for name, boxes in labelled.items()
    )


def visdrone(name, boxes):
    return "".join("{},{},{},{},1,4,0,0\n".format(*box) for box in boxes)


def kitti(name, boxes):
    return "".join("Car 0.00 0 -1.57 {} {} {} {} 1.5 1.6 3.9 0.5 1.7 20.1 -1.5\n".format(*box) for box in boxes)


def parse_json(path):
    return json.loads(path.read_bytes())


def parse_csv(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def parse_fields(path):
    """Each line is a name, or a first number, and then numbers."""
    return [list(map(float, line.replace(",", " ").split()[1:])) for line in path.read_text().splitlines()]


FORMATS = {
    "LabelMe": (file_per_image(".json", labelme), "json", parse_json),
    "CVAT XML": (one_file("a.xml", cvat), "ElementTree", ElementTree.parse),
    "Label Studio": (one_file("a.json", label_studio), "json", parse_json),
    "COCO": (one_file("a.json", coco), "json", parse_json),
    "CSV": (one_file("a.csv", table), "csv", parse_csv),
    "keras-yolo3": (one_file("a.txt", keras), "split and float", parse_fields),
    "VisDrone": (file_per_image(".txt", visdrone), "split and float", parse_fields),
    "KITTI": (file_per_image(".txt", kitti), "split and float", parse_fields),
}
