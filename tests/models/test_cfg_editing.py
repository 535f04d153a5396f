import numpy as np
import pytest
from support import LIST, REGION, TWO_HEADS, cfg_with_heads, edited, write

import yolo_cfgtool as yc
from yolo_cfgtool.core.text import to_bytes

COARSE, FINE = np.array([[110, 90], [150, 200], [300, 310]]), np.array([[5, 9], [20, 30], [60, 40]])
NEW_LIST = "5,9,  20,30,  60,40,  110,90,  150,200,  300,310"


def rewritten(content, anchors, classes=None):
    return yc.load_config(write("a.cfg", content)).rewrite(anchors, classes)


def test_every_other_byte_stays():
    odd = b"\xef\xbb\xbf# caf\xe9\n" + edited(TWO_HEADS, LIST, f" {LIST}\t# old: 1,2").encode().rstrip()
    odd = odd.replace(b"\n", b"\r\n")
    assert to_bytes(rewritten(odd, [COARSE, FINE])) == odd.replace(LIST.encode(), NEW_LIST.encode())


def test_a_longer_list_keeps_its_spacing_and_filters_follow():
    text = rewritten(TWO_HEADS, [COARSE, np.vstack([FINE, [70, 70]])])
    assert text.count("anchors = 5,9,  20,30,  60,40,  70,70,  110,90,  150,200,  300,310\n") == 2
    assert text.count("num=7") == 2
    assert text.index("filters=21") < text.index("mask = 4,5,6") < text.index("filters=28") < text.index("= 0,1,2,3\n")


def test_region_gets_cells():
    text = rewritten(REGION, [np.array([[8, 16], [20, 48], [64, 64], [100, 128], [320, 416]])])
    assert "anchors = 0.25,0.5, 0.625,1.5, 2,2, 3.125,4, 10,13\n" in text


def test_gaussian_filters():
    text = cfg_with_heads(("Gaussian_yolo", 8, 2, "anchors=1,1,2,2\nnum=2"))
    assert rewritten(text, None, 5) == text.replace("filters=22", "filters=28").replace("classes=2", "classes=5")


@pytest.mark.parametrize(
    "lines, expected",
    [
        ("num=3", "[yolo]\r\nanchors=5,9, 20,30, 60,40\r\nclasses=2\r\nnum=3\r\n"),
        ("num=3\nanchors=", "[yolo]\r\nclasses=2\r\nnum=3\r\nanchors=5,9, 20,30, 60,40\r\n"),
        ("num=3\nanchors", "[yolo]\r\nclasses=2\r\nnum=3\r\nanchors=5,9, 20,30, 60,40\r\n"),
        ("mask=0,1,2\nanchors=1,1", "[yolo]\r\nnum=3\r\nclasses=2\r\nmask=0,1,2\r\nanchors=5,9,20,30,60,40\r\n"),
    ],
)
def test_a_key_is_added_only_when_needed(lines, expected):
    text = cfg_with_heads(("yolo", 8, 3, lines)).replace("\n", "\r\n")
    assert rewritten(text, [FINE]).endswith(expected)


def test_wrong_filters_stay_unless_the_count_or_classes_change():
    text = edited(TWO_HEADS, "filters=21", "filters=99")
    assert rewritten(text, [COARSE, FINE]).count("filters=99") == 2
    assert rewritten(text, None, 2) == TWO_HEADS


@pytest.mark.parametrize(
    "old, new, cause",
    [("[yolo]", "[dropout]\n[yolo]", "convolution"), ("num=6", "num=6\ncounters_per_class=4,5", "tied to")],
)
def test_classes_are_refused_where_they_cannot_follow(old, new, cause):
    with pytest.raises(yc.ConfigError, match=cause):
        rewritten(edited(TWO_HEADS, old, new), None, 3)
