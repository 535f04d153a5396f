"""Writes labelled images as each labelling tool exports them. Every writer returns the label file or folder."""

import json
from pathlib import Path

from datasets import NAMES, SIZE, write_names
from support import write

W, H = SIZE
VISDRONE_NAMES = ("car", "van", "bus")


def labelme_text(shapes, name="0.png", **more):
    shapes = [{"label": label, "points": points, "shape_type": kind, **rest} for label, kind, points, rest in shapes]
    return json.dumps(
        {"version": "5.2", "shapes": shapes, "imagePath": name, "imageHeight": H, "imageWidth": W, **more}, indent=1
    )


def labelme(meant, root):
    for path, rows in meant.items():
        shapes = [(name, "rectangle", [[x1, y0], [x0, y1]], {}) for name, x0, y0, x1, y1 in rows]
        write(
            f"{root}/json/{Path(path).stem}.json",
            labelme_text(shapes, f"..\\images\\{Path(path).name}", imageData="QUJD" * 50),
        )
    return f"{root}/json"


def cvat_text(body, meta=""):
    labels = "".join(f"<label><name>{name}</name></label>" for name in NAMES)
    task = f"<task>{meta}<labels>{labels}</labels></task>"
    return f"<annotations>\n<version>1.1</version><meta>{task}</meta>\n{body}</annotations>"


def cvat_image(name, shapes, more=""):
    return f'<image id="0" name="{name}" width="{W}" height="{H}" {more}>\n{shapes}</image>\n'


def cvat_boxes(rows):
    return "".join('<box label="{}" xtl="{}.00" ytl="{}" xbr="{}" ybr="{}"></box>\n'.format(*row) for row in rows)


def cvat(meant, root):
    images = "".join(cvat_image(Path(path).name, cvat_boxes(rows)) for path, rows in meant.items())
    return write(f"{root}/annotations.xml", cvat_text(images))


def region(name, x0, y0, x1, y1, **more):
    value = {"x": 100 * x0 / W, "y": 100 * y0 / H, "width": 100 * (x1 - x0) / W, "height": 100 * (y1 - y0) / H}
    return result("rectanglelabels", value | {"rectanglelabels": [name]} | more)


def result(kind, value, **more):
    return {"type": kind, "from_name": "label", "original_width": W, "original_height": H, "value": value, **more}


def task(url, *annotations):
    """Each annotation is its list of results, or a whole one."""
    whole = [each if isinstance(each, dict) else {"result": each, "was_cancelled": False} for each in annotations]
    return {"id": 1, "annotations": whole, "data": {"picture": url}}


def label_studio(meant, root):
    tasks = [
        task(f"/data/upload/3/0a1b2c{index:02}-{Path(path).name}", [region(*row) for row in rows])
        for index, (path, rows) in enumerate(meant.items())
    ]
    return write(f"{root}/project-3.json", json.dumps(tasks))


def label_studio_min(meant, root):
    tasks = [
        {
            "image": f"/data/local-files/?d=my%20work/images/{Path(path).name}",
            "label": [region(*row)["value"] | {"original_width": W, "original_height": H} for row in rows],
            "annotation_id": 7,
        }
        for path, rows in meant.items()
    ]
    return write(f"{root}/project-3.json", json.dumps(tasks))


def table(meant, root, header, line):
    rows = [line.format(*row, file=Path(path).name) for path, own in meant.items() for row in own]
    return write(f"{root}/boxes.csv", "".join(f"{row}\n" for row in [*header, *rows]))


def tensorflow_csv(meant, root):
    return table(
        meant, root, ["filename,width,height,class,xmin,ymin,xmax,ymax"], f"{{file}},{W},{H},{{}},{{}},{{}},{{}},{{}}"
    )


def vott_csv(meant, root):
    return table(meant, root, ['"image","xmin","ymin","xmax","ymax","label"'], '"{file}",{1}.0,{2},{3},{4},"{0}"')


def retinanet_csv(meant, root):
    return table(meant, root, [], "/content/work/images/{file},{1},{2},{3},{4},{0}")


def keras(meant, root):
    lines = [
        " ".join(
            [
                f"D:/my work/images/{Path(path).name}",
                *(f"{x0},{y0},{x1},{y1},{NAMES.index(name)}" for name, x0, y0, x1, y1 in rows),
            ]
        )
        for path, rows in meant.items()
    ]
    write_names(root).rename(f"{root}/_classes.txt")
    return write(f"{root}/_annotations.txt", "\n".join(lines))


def visdrone(meant, root):
    for path, rows in meant.items():
        ids = dict(zip(VISDRONE_NAMES, (4, 5, 9), strict=True))
        lines = [f"{x0},{y0},{x1 - x0},{y1 - y0},1,{ids[name]},0,1\r\n" for name, x0, y0, x1, y1 in rows]
        write(f"{root}/annotations/{Path(path).stem}.txt", "".join(lines))
    return f"{root}/annotations"


def kitti(meant, root):
    for path, rows in meant.items():
        lines = ["{} 0.00 0 -1.5 {} {} {} {} 1.5 1.6 3.9 0.5 1.7 20.1 -1.5\n".format(*row) for row in rows]
        write(f"{root}/label_2/{Path(path).stem}.txt", "".join(lines))
        write(f"{root}/calib/{Path(path).stem}.txt", "P0: 700 0 600 0 0 700 180 0 0 0 1 0\n")
    return f"{root}/label_2"


WRITERS = [
    labelme,
    cvat,
    label_studio,
    label_studio_min,
    tensorflow_csv,
    vott_csv,
    retinanet_csv,
    keras,
    visdrone,
    kitti,
]
