"""Files as editors, shells and scripts save them give the boxes of a clean file."""

import numpy as np
import pytest
from support import ROWS, load_rows, write

import yolo_cfgtool as yc
from yolo_cfgtool.commands.warnings import misread_warnings
from yolo_cfgtool.dataset.formats.yolo_bulk import parse_bulk
from yolo_cfgtool.trainers import ALEXEYAB, YOLOV5

POLYGONS = "0 .45 .4 .55 .4 .5 .6\n1 .25 .475 .55 .475 .55 .725 .25 .725\n0 .2 .15 .8 .15 .5 .85\n"


def trainers_that_misread(labels):
    return {kind for kind, trainer in (("cfg", ALEXEYAB), ("yaml", YOLOV5)) if list(misread_warnings(labels, trainer))}


@pytest.mark.parametrize(
    "content, misread_by",
    [
        (ROWS.rstrip(), set()),
        (ROWS.replace("\n", "\r\n\r\n"), set()),
        (ROWS.replace("\n", "\r"), set()),
        (ROWS.replace(" ", "\t"), set()),
        (ROWS.replace(" ", "  ").replace("\n", " \n "), set()),
        (ROWS.replace("0.5", "5e-1").replace("0.", "."), set()),
        (ROWS.replace("\n", "\n \n", 1), {"yaml"}),
        (ROWS.replace("\n1 ", "\n1.0 "), {"cfg"}),
        (ROWS.replace("\n1 ", "\n1.000000000000000000e+00 "), {"cfg"}),
        (ROWS.encode("utf-8-sig"), {"cfg", "yaml"}),
        (ROWS.encode("utf-16"), {"cfg", "yaml"}),
        (POLYGONS, {"cfg"}),
        (ROWS[:18] + POLYGONS.split("\n", 1)[1], {"cfg", "yaml"}),
        (ROWS.replace("0 0.5 0.5 0.1 0.2", "0 1.0 0.5 0.2 0.2"), set()),
        (ROWS.replace("0 0.5 0.5 0.1 0.2", "0 1.1 0.5 0.4 0.2"), {"yaml"}),
        (POLYGONS.replace(".45 .4 .55 .4 .5 .6", ".9 .4 1.0021 .4 .95 .6"), {"cfg"}),
    ],
)
def test_label_file(content, misread_by):
    write("a.txt", content)
    labels = load_rows(write("train.txt", "a.jpg"))
    assert trainers_that_misread(labels) == misread_by


def test_misread_warning_has_the_count_and_the_first_place():
    write("a.txt", ROWS)
    write("b.txt", "\n" + ROWS.replace("\n", "\n\n").replace("0 0.5", "0.0 0.5"))
    (warning,) = misread_warnings(yc.load_labels(write("train.txt", "a.jpg\nb.jpg")), ALEXEYAB)
    assert warning.code == "trainer-misreads" and warning.message.startswith("b.txt:2: Class ids are written")
    write("a.txt", "0.0" + ROWS[1:])
    assert "It happens 2 times." in next(misread_warnings(yc.load_labels("train.txt"), ALEXEYAB)).message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \r\n", "\r", ""])
def test_list(encoding, ending):
    write("données/a.txt", ROWS)
    labels = load_rows(write("train.txt", f"données/a.jpg{ending}".encode(encoding)))
    assert not labels.warnings


@pytest.mark.parametrize("style", ["%.6f", "%g", "%.8f", "%.9f", "%r", "%.2e"])
def test_every_spelling_of_a_number_gives_exactly_its_value(style):
    values = np.r_[np.random.default_rng(0).uniform(0.04, 1, 1995) ** 2, 1, 0.5, 2e-5, 1e-4, 0.99999999]
    words = np.array([style % value for value in values.tolist()]).reshape(-1, 4)
    text = "".join(f"{index} {' '.join(row)}\n" for index, row in enumerate(words))
    boxes = parse_bulk([text.encode()]).boxes
    assert boxes.xywh.tolist() == words.astype(float).tolist() and boxes.class_id.tolist() == list(range(500))
