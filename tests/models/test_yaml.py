import json

import numpy as np
import pytest
import yaml
from support import MODEL, codes, edited, line_of, write

import yolo_cfgtool as yc
from yolo_cfgtool.core.text import to_bytes

ANCHORS = MODEL[MODEL.index("anchors:\n") : MODEL.index("\nbackbone")]
OLD = yaml.safe_load(MODEL)["anchors"]
BLOCK = "anchors:\n" + "".join(
    f"-  # row\n  - {row[0]}\n" + "".join(f"  - {value}  # was -{value}, once\n" for value in row[1:]) for row in OLD
)


def load(text, **options):
    return yc.load_config(write("m.yaml", text), **options)


def rows(per_head):
    return np.arange(1.0, 6 * per_head + 1).reshape(3, per_head, 2) * 7


def test_heads():
    config = load(MODEL)
    assert (config.size, config.resize) == ((640, 640), "letterbox")
    assert [(head.stride[0], head.grid[0], head.line) for head in config.heads] == [
        (8, 80, 6),
        (16, 40, 7),
        (32, 20, 8),
    ]
    assert [np.ravel(head.anchors).tolist() for head in config.heads] == OLD


def test_size_is_rounded_up_as_the_trainer_does():
    config = load(MODEL, size=500)
    assert (config.size, codes(config.warnings)) == ((512, 512), ["size"])


@pytest.mark.parametrize(
    "layers, stride",
    [
        ("[-1, 1, Conv, [8]]", 4),
        ("[-1, 1, Focus, [8, 3]]", 8),
        ("[-1, 1, GhostBottleneck, [8, 3, 2]]", 8),
        ("[-1, 4, Conv, [8, 3, 2]]", 16),
        ("[-1, 4, DownC, [8]]", 8),
        ("[-1, 1, nn.MaxPool2d, [3]]", 12),
        ("[-1, 1, nn.ZeroPad2d, [[0, 1, 0, 1]]], [-1, 1, nn.MaxPool2d, [2, 1, 0]]", 4),
        ("[-1, 1, nn.ConvTranspose2d, [8, 2, 2]]", 2),
        ("[-1, 1, Contract, [4]], [-1, 1, Expand, [2]]", 8),
        ("[-1, 1, MP, []], [-1, 1, SP, [5]], [-1, 1, ReOrg, []]", 16),
        ("[-1, 9, BottleneckCSPB, [8]], [-1, 1, SPPCSPC, [8]]", 4),
        ("[-1, 1, Forked, [8]], [[-1, 0], 1, Concat, [1]]", 4),
        ("[-1, 1, Forked, [8]], [-1, 1, Conv, [8]]", None),
        ("[-1, 1, MP, []], [[-1, 0], 1, Concat, [1]]", None),
        ("[7, 1, Conv, [8]]", None),
    ],
)
def test_stride_after(layers, stride):
    text = f"nc: 1\ndepth_multiple: 0.5\nanchors: 3\nbackbone: [[-1, 1, Stem, [8]], {layers}]\n"
    (head,) = load(text + "head: [[[-1], 1, Detect, [nc, anchors]]]").heads
    assert (head.stride, head.anchors) == (stride and (stride, stride), None)


def test_auxiliary_inputs_are_no_heads():
    assert len(load(edited(MODEL, "[2, 7, 4], 1, Detect", "[2, 7, 4, 2, 3, 4], 1, IAuxDetect")).heads) == 3


def test_rows_against_the_strides_are_turned_over_as_the_trainer_does():
    heads = load(edited(MODEL, ANCHORS, f"anchors: {OLD[::-1]}\n")).heads
    assert [np.ravel(head.anchors).tolist() for head in heads] == OLD


def test_rows_follow_the_order_of_the_heads_inputs(sample):
    change = yc.update(load(edited(MODEL, "[2, 7, 4]", "[7, 4, 2]")), sample, force=True)
    middle, coarse, fine = (np.reshape(row, (3, 2)).prod(1).mean() for row in yaml.safe_load(change.text)["anchors"])
    assert fine < middle < coarse and (change.metric, change.resize) == ("fitness", "letterbox")
    assert not yc.update(load(change.text), sample).changed


def test_rows_that_yolov7_would_turn_over_still_reach_their_heads():
    config = load(edited(MODEL, "[2, 7, 4], 1, Detect", "[4, 7, 2], 1, IDetect"))
    overlapping = np.array([[[30, 30], [300, 300]], [[60, 60], [70, 70]], [[5, 5], [40, 40]]])
    assert np.array_equal([head.anchors for head in load(config.rewrite(list(overlapping), None)).heads], overlapping)


def test_partly_traced_heads_are_fresh_after_an_update(sample):
    change = yc.update(load(edited(MODEL, "[2, 7, 4]", "[3, 2, 7]").replace("C3", "Forked")), sample, force=True)
    assert change.changed and not yc.check(load(change.text), sample).stale


def test_only_the_numbers_change():
    odd = (
        b"\xef\xbb\xbf# \xe9\xf0\x9f\x9a\x80\n"
        + edited(MODEL, "[8,8, 16,16, 32,32]", "[ 8,8,  16,16,  32,32, ]").encode()
    )
    new = [np.array([[8, 9.5], [16, 16], [30, 32]]), *np.reshape(OLD[1:], (2, 3, 2))]
    expected = odd.replace(b"8,8,  16,16,  32,32", b"8,9.5,  16,16,  30,32").replace(b"nc: 2 ", b"nc: 11 ")
    assert to_bytes(load(odd.replace(b"\n", b"\r\n")).rewrite(new, 11)) == expected.replace(b"\n", b"\r\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("per_head", [1, 3, 4])
@pytest.mark.parametrize(
    "anchors",
    [
        ANCHORS,
        BLOCK,
        f"anchors: {OLD}  # all flow\n",
        f'"anchors" : &shared {OLD}\nalso: *shared\n',
        f"anchors: 5\n{ANCHORS}",
        edited(ANCHORS, ", ", ",  # pair, 1\n     "),
        edited(ANCHORS, "\n  - [8", "\n  # - [1,1, 2,2]\n  - [8"),
        edited(ANCHORS, "8,8,", "010, !!float 8,"),
        "anchors: 3  # a count\n  # - [1,1]\n",
        "anchors:  # none yet\n",
        "anchors: []\n",
        edited(ANCHORS, "8,8, ", ""),
        edited(ANCHORS, "  - [8,8", "  - [2,2, 3,3, 4,4]  # spare\n  - [8,8"),
        f"anchors: {np.ravel(OLD).tolist()}  # flat\n",
        f"anchors: {np.reshape(OLD, (3, 3, 2)).tolist()}\n",
    ],
)
def test_any_form_takes_any_count_and_keeps_its_comments(anchors, per_head, ending):
    before = edited(MODEL, ANCHORS, anchors).replace("\n", ending)
    after = load(before).rewrite(rows(per_head), None)
    assert yaml.safe_load(after)["anchors"] == rows(per_head).reshape(3, -1).tolist()
    assert [line.partition("#")[2] for line in after.split("\n") if "#" in line] == [
        line.partition("#")[2] for line in before.split("\n") if "#" in line
    ]
    assert after.count(ending) == after.count("\n") and after.endswith(before[before.index("backbone") :])


def test_a_count_becomes_the_usual_rows():
    after = load(edited(MODEL, ANCHORS, "anchors: 2  # per head\n")).rewrite(rows(2), None)
    assert "anchors:  # per head\n  - [7,14, 21,28]\n  - [35,42, 49,56]\n  - [63,70, 77,84]\n\nbackbone" in after


@pytest.mark.parametrize("anchors", [3, OLD])
@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_machine_written_files(dump, anchors):
    model = yaml.safe_load(MODEL) | {"anchors": anchors}
    after = load(dump(model)).rewrite(rows(4), 9)
    assert yaml.safe_load(after) == model | {"anchors": rows(4).reshape(3, -1).tolist(), "nc": 9}


def test_literals_in_the_head_are_used_instead_of_the_keys():
    config = load(edited(MODEL, "[nc, anchors]", "[5, [[1,2], [3,4], [5,6]]]"))
    assert (config.heads[1].anchors, config.heads[1].classes) == (((3, 4),), 5)
    after = config.rewrite(rows(1), 7)
    assert "[7, [[7,14], [21,28], [35,42]]]" in after and ANCHORS in after


def test_an_edit_that_would_reach_other_values_is_refused():
    with pytest.raises(yc.WriteError, match="aliases"):
        load(edited(MODEL, "nc: 2", "nc: &n 2\nother: *n")).rewrite(None, 3)


def test_num_must_give_equal_rows(sample):
    with pytest.raises(yc.ConfigError, match="multiple of 3"):
        yc.update(load(MODEL), sample, num=10)


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (ANCHORS, "anchors: 2.0\n", "not a size"),
        ("16,16", "1e1,16", "not a size"),
        ("16,16", "16 16", "not a size"),
        ("16,16", ".nan,16", "not a size"),
        ("nc: 2", "nc: two", "number of classes"),
        ("nc: 2", "nc: '2'", "without quotes"),
        ("nc: 2", "nc:\u00a02", "U.00A0"),
        ("  - [50", "\t- [50", "no tab"),
        ("nc: 2", "nc: !!python/object/apply:os.getcwd []", "not plain YAML"),
        ("width_multiple: 1.0", "width_multiple: 2024-13-45", "not plain YAML"),
        ("[-1, 1, C3, [64]]", "[-1, C3]", "layer"),
    ],
)
def test_refusals_name_the_line_and_the_cause(old, new, cause):
    text = edited(MODEL, old, new, 1)
    with pytest.raises(yc.ConfigError, match=f"m.yaml:{line_of(text, new)}: .*{cause}"):
        load(text)


def test_files_that_are_no_anchor_model():
    with pytest.raises(yc.ConfigError, match="anchor-free"):
        load(edited(MODEL, ANCHORS, ""))
    with pytest.raises(yc.ConfigError, match="goes after --labels"):
        load("train: images\n")


@pytest.mark.parametrize("head, first", [("Detect", (30, 30)), ("IDetect", (5, 5))])
def test_yolov7_orders_rows_by_their_outermost_anchors_and_yolov5_by_their_means(head, first):
    text = edited(MODEL, ANCHORS, "anchors: [[30,30, 40,40], [60,60, 70,70], [300,300, 5,5]]\n")
    assert first in load(edited(text, "Detect", head)).heads[0].anchors


def test_numbers_that_are_not_where_they_are_written_are_not_edited():
    with pytest.raises(yc.ConfigError, match="cannot be edited in place"):
        load(edited(MODEL, "[8,8,", "[&side 8,*side,")).rewrite(rows(3), None)
