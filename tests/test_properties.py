"""Promises that hold for any input. The examples are seeded, so a run always tries the same ones."""

import contextlib
import re
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import FIXTURES, MODEL, REGION, TWO_HEADS, cfg_with_heads, examples, write, write_sizes, yolo_cfg

import yolo_cfgtool as yc
from yolo_cfgtool.core.options import ConfigOptions
from yolo_cfgtool.core.text import to_bytes
from yolo_cfgtool.dataset.formats.yolo_bulk import parse_bulk
from yolo_cfgtool.dataset.formats.yolo_rows import parse_rows
from yolo_cfgtool.models import read_config
from yolo_cfgtool.models.darknet.syntax import parse
from yolo_cfgtool.trainers.darknet.dialects import Dialect


def parse_config(text, path):
    return read_config(path, ConfigOptions(), text)


PIECES = st.sampled_from(
    [*"[]=,#;:-&*!{}\"'\\\t\r\n .0", "1e999", "-1", "9" * 30, "\ufeff", "\udc80", "[yolo]\n", "anchors"]
)
SIDES = st.integers(3, 410)
SIZES = st.lists(st.tuples(SIDES, SIDES), min_size=1, max_size=60, unique=True)


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + "".join(draw(st.lists(PIECES, max_size=3))) + text[start + draw(st.integers(0, 12)) :]
    return text


@st.composite
def configs(draw):
    if draw(st.integers(0, 3)) == 0:
        return draw(st.sampled_from([REGION, MODEL, MODEL.replace("[2, 7, 4]", "[7, 4, 2]")]))
    strides = draw(st.lists(st.sampled_from([8, 16, 32]), min_size=1, max_size=3))
    count = len(strides) * draw(st.integers(1, 3))
    return yolo_cfg(strides, draw(st.lists(st.tuples(SIDES, SIDES), min_size=count, max_size=count)))


@pytest.mark.parametrize("name, sound", [("a.cfg", TWO_HEADS), ("b.cfg", REGION), ("m.yaml", MODEL)], ids=range(3))
@examples(150)
@given(data=st.data())
def test_any_text_gives_a_config_or_our_error(name, sound, data):
    path = write(name, to_bytes(data.draw(damaged(sound) | st.text())))
    with contextlib.suppress(yc.CfgToolError):
        assert all(problem.line >= 1 for problem in yc.lint(path))
    with contextlib.suppress(yc.CfgToolError):
        assert yc.load_config(path).heads


@pytest.mark.parametrize("name", ["labels/00.txt", "train.txt", "voc/Annotations/00.xml", "data.yaml", "coco.json"])
@examples(60)
@given(data=st.data())
def test_any_label_text_gives_boxes_or_our_error(name, data):
    sound = FIXTURES / "sample" / name
    with contextlib.suppress(yc.CfgToolError):
        sizes = yc.load_labels(write(sound.name, to_bytes(data.draw(damaged(sound.read_text()))))).sizes
        assert sizes.min() > 0 and sizes.max() <= 1 + 1e-9


@examples(100)
@given(
    configs(),
    st.sampled_from(["\n", "\r\n", "  \n", "\n# anchors = 1,2 \udcff\n"]),
    st.integers(1, 4),
    st.none() | st.integers(1, 99),
)
def test_a_rewrite_changes_only_the_intended_values(text, ending, per_head, classes):
    def without_values(text):
        text = re.sub(r"(?m)^((?:anchors|mask|num|classes|filters) ?= ?|nc: )[\d., ]*\d", r"\1", text)
        return re.sub(r"(?m)^  - \[[\d., ]+\]", "", text)

    config = parse_config(text.replace("\n", ending), "model")
    by_stride = [np.arange(1.0, 2 * per_head + 1).reshape(-1, 2) * head.stride[0] for head in config.heads]
    after = parse_config(config.rewrite(by_stride, classes), "model")
    assert without_values(after.text) == without_values(config.text) and not after.problems
    assert np.array_equal([head.anchors for head in after.heads], by_stride)


@examples(80)
@given(configs(), SIZES, st.sampled_from(["stride", "area"]), st.sampled_from([0, 0.02]), st.booleans())
def test_check_passes_after_update_and_a_second_update_changes_nothing(text, sizes, assign, tolerance, force):
    labels, options = yc.load_labels(write_sizes(sizes)), {"assign": assign, "tolerance": tolerance}
    path = write("model", text)
    was_stale = yc.check(yc.load_config(path), labels, **options).stale
    change = yc.update(yc.load_config(path), labels, force=force, **options)
    assert change.write() == (change.text != text)
    assert (change.action != "kept") == (was_stale or force) and (change.changed or not was_stale)
    assert not yc.check(yc.load_config(path), labels, **options).stale
    assert not yc.update(yc.load_config(path), labels, force=force, **options).changed


@examples(100)
@given(
    st.sampled_from(["region", "yolo", "Gaussian_yolo"]),
    st.sampled_from(["", "softmax=1\nscale_x_y=1.2", "scale_x_y=2\nnew_coords=1"]),
    st.lists(st.tuples(*[st.floats(0, 416)] * 2, *[st.floats(1, 400)] * 2), max_size=3),
)
def test_decode_undoes_encode(kind, lines, boxes):
    anchors = "3,4, 5,5, 9,7" if kind == "region" else "100,130, 160,160, 290,220"
    config = parse_config(cfg_with_heads((kind, 32, 3, f"anchors={anchors}\nnum=3\n{lines}"), classes=3), "a.cfg")
    found = yc.decode(yc.encode(boxes, range(len(boxes)), config), config).filter(0.01)
    np.testing.assert_allclose(found.xywh[found.class_ids.argsort()], np.reshape(boxes, (-1, 4)), atol=1e-3)


@examples(30)
@given(SIZES.flatmap(lambda sizes: st.tuples(st.just(sizes), st.permutations(sizes))), st.integers(1, 6))
def test_order_of_the_boxes_does_not_matter(orders, count):
    count = min(count, len(orders[0]))
    assert np.array_equal(yc.fit_anchors(orders[0], count), yc.fit_anchors(orders[1], count))


@examples(200)
@given(
    st.lists(st.tuples(st.integers(0, 99) | st.just(10**9), *[st.floats(0, 1)] * 4), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.data(),
    st.sampled_from([1, 1000]),
)
def test_bulk_parsing_agrees_with_parsing_row_by_row(rows, ending, data, many_rows):
    sound = "".join(f"{row[0]} " + " ".join(f"{value:.6f}" for value in row[1:]) + ending for row in rows)
    position, character = data.draw(st.integers(0, len(sound) - 1)), data.draw(st.sampled_from("09 .-+,e/:\r\n"))
    files = [sound.encode(), b"", (sound[:position] + character + sound[position + 1 :]).encode()]
    with patch("yolo_cfgtool.dataset.formats.yolo_bulk._MANY_ROWS", many_rows):  # both ways of reading numbers
        bulk = parse_bulk(files)
    for index in set(range(3)) - set(bulk.irregular):
        expected = parse_rows(files[index], "a.txt", problems := [])
        boxes = bulk.boxes.take(bulk.boxes.image_index == index)
        assert not problems and boxes.line.tolist() == list(expected)
        assert np.c_[boxes.class_id, boxes.xywh].tolist() == [list(row) for row in expected.values()]
    parse_rows(files[0], "a.txt", problems := [])
    assert bool(parse_bulk(files[:2]).irregular) == bool(problems)


@examples(500)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_the_grammar_accepts_any_text_and_knows_each_items_place(text):
    cfg = parse(text := f"{text}\n[net]\nkey={text}", Dialect())
    for item in (item for option in cfg.sections[-1].options for item in option.items()):
        assert text[item.span.start : item.span.end].split() == item.text.split()
