"""The exports of labelling tools."""

import json
import os
import shutil
import tracemalloc
from pathlib import Path

import exports
import numpy as np
import pytest
from datasets import NAMES, SIZE, assert_prepared, by_name, coco_text, photos, write_labels
from exports import WRITERS, cvat_boxes, cvat_image, cvat_text, labelme_text, region, result, task
from support import FIXTURES, codes, edited, image, record, run, write

import yolo_cfgtool as yc

every_format = pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)


def exported(writer):
    meant = photos("set/images", names=exports.VISDRONE_NAMES if writer is exports.visdrone else NAMES)
    return meant, Path(writer(meant, "set"))


def boxes_of(source, **options):
    """By image, the name and the corners of each box."""
    data = yc.load_dataset(source, **options)
    corners = {
        each.path: np.c_[each.xywh[:, :2] - each.xywh[:, 2:] / 2, each.xywh[:, :2] + each.xywh[:, 2:] / 2]
        for each in data
    }
    return {
        Path(each.path).as_posix(): sorted(
            (data.names[class_id], *box)
            for class_id, box in zip(each.class_ids, (corners[each.path] * (SIZE * 2)).round(1).tolist(), strict=True)
        )
        for each in data
    }


def ordered(meant):
    return {path: sorted(rows) for path, rows in meant.items()}


def one_image(source):
    image("set/0.png", SIZE)
    (rows,) = boxes_of(source).values()
    return rows, yc.load_dataset(source).left_out


@every_format
@pytest.mark.parametrize("from_folder", [False, True])
def test_every_command_reads_it(writer, from_folder):
    meant, labels = exported(writer)
    source = "set" if from_folder else labels
    assert not yc.prepare(FIXTURES / "model.yaml", source, "job").left_out
    assert_prepared(meant)
    write_labels(meant, "plain", "xml")
    for command in (
        ("anchors", "--num", 3),
        ("check", FIXTURES / "model.yaml"),
        ("update", FIXTURES / "region.cfg", "--diff", "--classes", 10),
    ):
        found, plain = (record(*command, "--labels", each, status=None) for each in (source, "plain"))
        assert (found["labels"], found["fitted"]["anchors"]) == (plain["labels"], plain["fitted"]["anchors"])


@every_format
@pytest.mark.parametrize("encoding, ending", [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_as_windows_saves_it(writer, encoding, ending):
    meant, labels = exported(writer)
    for path in labels.iterdir() if labels.is_dir() else [labels]:
        write(path, (path.read_text().replace("\n", ending) + ending * 2).encode(encoding))
    assert boxes_of("set") == ordered(meant)


@every_format
def test_a_lost_image_is_counted_and_without_any_the_size_can_be_given(writer):
    _, labels = exported(writer)
    os.remove("set/images/2.png")
    assert yc.load_dataset(labels).left_out == {"no-image": (1, 3)}
    shutil.rmtree("set/images")
    assert len(yc.load_labels(labels, image_size=SIZE).sizes) == 18
    with pytest.raises(yc.MissingDataError, match="images"):
        yc.load_dataset(labels)


@pytest.mark.parametrize(
    "writer, read",
    [
        (exports.labelme, lambda path: pytest.importorskip("globox").AnnotationSet.from_labelme(path)),
        (exports.cvat, lambda path: pytest.importorskip("globox").AnnotationSet.from_cvat(path)),
    ],
)
def test_a_second_reader_agrees(writer, read):
    _, labels = exported(writer)
    theirs = {
        "set/images/" + each.image_id.rpartition("\\")[2]: sorted((box.label, *box.ltrb) for box in each.boxes)
        for each in read(labels)
    }
    assert len(theirs) == 6 and boxes_of(labels) == theirs


@pytest.mark.parametrize(
    "writer, file, old, new, line, cause",
    [
        (exports.labelme, "0.json", "rectangle", "star", None, "unknown type 'star'"),
        (exports.labelme, "0.json", '"points"', '"dots"', None, "Shape 1, a rectangle"),
        (exports.labelme, "0.json", '"shapes": [', '"shapes": [,', 3, "not valid JSON"),
        (exports.cvat, "", ".00", ",00", 4, "is not a number"),
        (exports.label_studio, "", '"y"', '"why"', None, "region of task '1'"),
        (exports.tensorflow_csv, "", "bolt,", "bolt,x", 2, "coordinate 'x"),
        (exports.tensorflow_csv, "", "bolt,", "bolt, large,", 2, "9 cells"),
        (exports.retinanet_csv, "", ",nut", ",", 2, "no class"),
        (exports.keras, "", ",0 ", " ", 1, "not a box with a class id"),
        (exports.visdrone, "0.txt", ",1,5,", ",1,15,", 2, "no category '15'"),
        (exports.kitti, "0.txt", "nut 0.00", "nut", 2, "14 columns"),
    ],
)
def test_a_malformed_row_is_named_and_its_image_can_be_skipped(writer, file, old, new, line, cause):
    meant, labels = exported(writer)
    write(labels / file, edited((labels / file).read_text(), old, new, 1))
    for load in (yc.load_labels, yc.load_dataset):
        with pytest.raises(yc.LabelError, match=f"{cause}.*skip_bad") as caught:
            load(labels)
        assert (Path(caught.value.path), caught.value.line) == (labels / file, line)
    del meant["set/images/0.png"]
    assert boxes_of(labels, skip_bad=True) == ordered(meant)
    assert yc.load_labels(labels, skip_bad=True).skipped["bad"] == 1


def test_labelme_shapes():
    shapes = [
        ("round", "circle", [[50, 60], [53, 64]], {}),
        ("old", None, [[10, 30], [40, 10], [20, 50]], {}),
        ("split", "polygon", [[0, 0], [9, 0], [9, 9]], {"group_id": 1}),
        ("split", "polygon", [[30, 30], [39, 30], [39, 39]], {"group_id": 1}),
        ("corner", "point", [[5, 5]], {}),
        ("edge", "line", [[5, 5], [80, 80]], {}),
        ("__ignore__", "rectangle", [[5, 5], [80, 80]], {}),
    ]
    rows, left_out = one_image(write("set/0.json", labelme_text(shapes)))
    assert rows == [("old", 10, 10, 40, 50), ("round", 45, 55, 55, 65), ("split", 0, 0, 39, 39)]
    assert left_out == {"ignored": (0, 3)}


def test_labelme_images_are_not_kept_in_memory():
    for index in range(40):
        write(f"set/{index}.json", labelme_text([("a", "rectangle", [[1, 1], [9, 9]], {})], imageData="A" * 900_000))
    yc.load_labels("set/0.json")
    tracemalloc.start()
    assert len(yc.load_labels("set").sizes) == 40
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000


def test_cvat_shapes():
    shapes = (
        '<box label="bolt" xtl="60" ytl="90" xbr="140" ybr="110" rotation="90.00"/>'
        '<ellipse label="gear" cx="50" cy="50" rx="30" ry="10" rotation="90"/>'
        '<polygon label="nut" points="10.0,30.0;40,10;20,50"><attribute name="a">b</attribute></polygon>'
        '<mask label="nut" rle="0, 6" left="100" top="20" width="3" height="2"/>'
        '<polyline label="nut" points="1,1;9,9"/><points label="nut" points="1,1"/><tag label="nut"/>'
    )
    rows, left_out = one_image(write("set/a.xml", cvat_text(cvat_image("0.png", shapes))))
    assert rows == [
        ("bolt", 90, 60, 110, 140),
        ("gear", 40, 20, 60, 80),
        ("nut", 10, 10, 40, 50),
        ("nut", 100, 20, 103, 22),
    ]
    assert left_out == {"ignored": (0, 2)}


def test_cvat_for_video():
    frames = [image(f"set/images/frame_{number:06}.PNG", SIZE).as_posix() for number in (10, 12, 14, 16)]
    meta = "<start_frame>10</start_frame><stop_frame>90</stop_frame><frame_filter>step=2</frame_filter>"
    meta += "<original_size><width>{}</width><height>{}</height></original_size>".format(*SIZE)
    box = '<box frame="{}" outside="{}" xtl="{}" ytl="5" xbr="50" ybr="60"/>'
    track = f'<track id="0" label="nut">{box.format(10, 0, 1)}{box.format(12, 0, 2)}{box.format(14, 1, 3)}</track>'
    source = write("set/annotations.xml", cvat_text(track, meta))
    assert boxes_of(source) == dict(
        zip(frames, [[("nut", 1, 5, 50, 60)], [("nut", 2, 5, 50, 60)], [], []], strict=True)
    )
    assert yc.load_dataset(source).left_out == {"no-image": (37, 0)}  # frames that were not exported


def test_the_subsets_of_a_cvat_project_are_its_splits():
    meant = photos("set/images/Train") | photos("set/images/Validation")
    body = "".join(
        cvat_image(Path(path).name, cvat_boxes(rows), f'subset="{Path(path).parent.name}"')
        for path, rows in meant.items()
    )
    yc.prepare(FIXTURES / "model.yaml", write("set/annotations.xml", cvat_text(body)), "job")
    assert assert_prepared(meant) == {path: "train" if "Train" in path else "val" for path in meant}


def test_label_studio_shapes():
    box = region("", 10, 10, 20, 20)["value"]
    del box["rectanglelabels"]
    results = [
        region("turned", 100, 50, 180, 70, rotation=90),
        result("polygonlabels", {"points": [[0, 0], [100, 0], [50, 100]], "polygonlabels": ["outline"]}),
        result("rectangle", box, id="r"),
        result("labels", box | {"labels": ["paired"]}, id="r"),
        result("textarea", box | {"text": ["a note"]}, id="r"),
        result("keypointlabels", {"x": 5, "y": 5, "width": 0.3, "keypointlabels": ["nose"]}),
        result("choices", {"choices": ["day"]}),
    ]
    rows, left_out = one_image(write("set/a.json", json.dumps([task("s3://bucket/0.png?key=1", results)])))
    assert rows == [("outline", 0, 0, *SIZE), ("paired", 10, 10, 20, 20), ("turned", 80, 50, 100, 130)]
    assert left_out == {"ignored": (0, 1)}


def test_label_studio_takes_one_submitted_annotation_per_task():
    photos("set")
    old, new = ({"result": [region(day, 1, 1, 9, 9)], "updated_at": f"2024-01-{day}"} for day in ("01", "02"))
    cancelled = {"result": [region("no", 1, 1, 9, 9)], "was_cancelled": True}
    tasks = [task("0.png", new, old, cancelled), task("1.png", cancelled), task("2.png"), task("3.png", [])]
    source = write("set/a.json", json.dumps(tasks))
    assert boxes_of(source) == {"set/0.png": [("02", 1, 1, 9, 9)], "set/3.png": []}
    assert yc.load_dataset(source).left_out == {"ignored": (2, 2), "repeated": (0, 1)}


@pytest.mark.parametrize(
    "text",
    [
        "Label;YMAX;XMAX;YMIN;XMIN;Image\r\nnut;60;50;5;10,5;0.png\r\n;;;;;\r\n",
        'sep=,\nMy boxes\n\nfile_name, class, x1, y1, x2, y2\n0.png, nut , "10,5", 5, 50, 60\n',
        "filename\tclass\tx_min\ty_min\tx_max\ty_max\twidth\theight\n0.png\tnut\t10.5\t5\t50\t60\t39.5\t55\n",
        f"image,label,xmin,ymin,xmax,ymax\n0.png,nut,{10.5 / 311},{5 / 207},{50 / 311},{60 / 207}\n",
        "image,label,xmin,ymin,xmax,ymax\nimage,label,xmin,ymin,xmax,ymax\n0.png,nut,10.5,5,50,60\n",
        "My boxes,,,,,\n0.png,,,,,\n0.png,1.05e1,5,50,60,nut,\n",
    ],
    ids=["semicolons", "title", "box-size", "normalised", "appended", "retinanet"],
)
def test_csv_as_people_save_it(text):
    assert one_image(write("set/a.csv", text)) == ([("nut", 10.5, 5, 50, 60)], {})


@pytest.mark.parametrize(
    "text, cause",
    [
        ('image,label,xmin,ymin,xmax,ymax\n0.png,nut,1,5,"1,234",60\n', "a.csv:2: .*'1,234'"),
        ("image,x,y,w,h,label\n0.png,1,5,50,60,nut\n", "header with the columns"),
        ("image,xmin,ymin,xmax,ymax\n0.png,1,5,50,60\n", "no class column"),
    ],
)
def test_csv_that_cannot_be_understood(text, cause):
    with pytest.raises(yc.LabelError, match=cause):
        yc.load_labels(write("a.csv", text), image_size=99)


@pytest.mark.parametrize(
    "text, name",
    [
        ("10,5,40,55,1,4,0,0,\n1,1,90,90,0,0,0,0\n1,1,9,9,0,11,0,0\n", "car"),
        (
            "traffic light 0 0 0 10 5 50 60 0 0 0 0 0 0 0\n" + "DontCare -1 -1 -10 1 1 9 9 -1 -1 -1 -1 -1 -1 -10\n" * 2,
            "traffic light",
        ),
    ],
)
def test_ignored_regions(text, name):
    assert one_image(write("set/0.txt", text)) == ([(name, 10, 5, 50, 60)], {"ignored": (0, 2)})


def test_cocos_own_folder():
    meant = {split: photos(f"coco/{split}2017") for split in ("train", "val")}
    for split, own in meant.items():
        write(f"coco/annotations/instances_{split}2017.json", coco_text(by_name(own)))
        write(f"coco/annotations/captions_{split}2017.json", '{"images": [], "annotations": [{"caption": "a"}]}')
    yc.prepare(FIXTURES / "model.yaml", "coco", "job")
    assert assert_prepared(meant["train"] | meant["val"]) == {
        path: split for split, own in meant.items() for path in own
    }
    assert codes(yc.load_labels("coco").warnings) == ["mixed-splits"]


@pytest.mark.parametrize(
    "name, text, said",
    [
        ("a.json", '{"a.png9": {"regions": [{"shape_attributes": {}}]}}', "VIA"),
        ("a.csv", "filename,file_size,region_count,region_id,region_shape_attributes\n", "VIA"),
        ("a.json", '[{"image": "a.png", "annotations": [{"label": "a", "coordinates": {"x": 1}}]}]', "CreateML"),
        ("a.csv", "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax\na,b,c,1,0,1,0,1", "Open Images"),
        ("a.txt", "10 10 60 11 55 40 9 30 small-vehicle 0\n", "DOTA"),
        ("a.txt", "1,1,912,484,97,109,0,7,1\n2,1,912,484,97,109,0,7,1\n", "MOT"),
        ("a.zip", "PK\x03\x04\0\0", "Unzip"),
        ("a.xlsx", "PK\x03\x04\0\0", "Save it as CSV"),
    ],
)
def test_a_format_that_is_not_read_is_named(name, text, said):
    for source in write(f"set/{name}", text), "set":
        assert said in run("anchors", "--labels", source, "--skip-bad", status=2).err


@pytest.mark.parametrize("row", ["0,0.5,0.5,0.1,0.1", "0,0,5,0,5,0,1,0,1", "car 0.5 0.5 0.1 0.1", "0 120 80 40 40"])
def test_a_broken_yolo_label_is_taken_for_no_other_format(row):
    for source in write("set/a.txt", f"{row}\n{row}\n"), "set":
        with pytest.raises(yc.LabelError, match=r"a\.txt:1: .*(commas|is a word|0\.\.1)"):
            yc.load_labels(source)


def test_a_list_whose_labels_are_not_yolo_says_what_they_are():
    exports.kitti(photos("set/label_2"), "set")
    with pytest.raises(yc.LabelError, match="is KITTI"):
        yc.load_labels(write("train.txt", "set/label_2/0.png"))
