"""Post-processors with planted mistakes, written without the product's formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, example, given, strategies as st
from support import MODEL, REGION, TWO_HEADS, cfg_with_heads, codes, edited, examples, record, run, write

import yolo_cfgtool as yc

SIZES = "anchors=30,40, 90,60, 150,210\nnum=3"
FAMILIES = {
    "region": REGION,
    "yolo": TWO_HEADS,
    "scaled": edited(TWO_HEADS, "num=6", "num=6\nscale_x_y=1.1"),
    "new_coords": edited(TWO_HEADS, "num=6", "num=6\nscale_x_y=2\nnew_coords=1"),
    "gaussian": cfg_with_heads(("Gaussian_yolo", 16, 3, SIZES), size=(512, 320), classes=5),
    "corner": cfg_with_heads(("Gaussian_yolo", 16, 3, f"{SIZES}\nyolo_point=left_top")),
    "yolov5": edited(MODEL, "nc: 2", "nc: 80"),
    "one class": edited(MODEL, "nc: 2", "nc: 1"),
}
MISTAKES = ["anchors", "head-order", "scale-x-y", "size-formula", "transposed", "corners", "objectness", "letterbox"]
MISTAKES += ["sigmoid", "input-size", "class-index", "missing-boxes"]
HABITS = ["half", "rounded", "truncated", "clipped", "suppressed", "shuffled", "capped"]
IMAGES = [(1280, 720), (500, 333), (600, 900)]


def postprocess(outputs, config, image, mistakes=(), habits=()):
    real = np.float16 if "half" in habits else np.float64
    anchors = [np.array(head.anchors) for head in config.heads]
    if "head-order" in mistakes:
        anchors = [own[::-1] for own in anchors] if len(anchors) == 1 else anchors[::-1]
    if "anchors" in mistakes:
        anchors = [own * [1.3, 0.8] + 1 for own in anchors]
    if "input-size" in mistakes:
        anchors = [own * 0.65 for own in anchors]
    rows = np.concatenate(
        [head_rows(*each, mistakes, real) for each in zip(outputs, config.heads, anchors, strict=True)]
    )
    rows[:, 5] += "class-index" in mistakes
    if "capped" in habits:
        rows = rows[np.argsort(-rows[:, 4])[:27]]
    size = np.array(config.size)
    inner = size if "letterbox" in mistakes else np.round(np.multiply(image, (size / image).min()))
    rows[:, :2] -= ((size - inner) // 2).astype(real)
    rows[:, :4] *= np.tile(image / inner, 2).astype(real)

    edges = np.c_[rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2].astype(float)
    if "suppressed" in habits:
        kept = unsuppressed(edges, rows[:, 4])
        edges, rows = edges[kept], rows[kept]
    edges = edges.clip(0, np.tile(image, 2) - 1) if "clipped" in habits else edges
    edges = np.trunc(edges) if "truncated" in habits else edges
    boxes = edges if "corners" in mistakes else np.c_[(edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2]]
    rows = (
        np.c_[boxes.round(), rows[:, 4:].astype(float).round(2)] if "rounded" in habits else np.c_[boxes, rows[:, 4:]]
    )
    return np.random.default_rng(0).permutation(rows) if "shuffled" in habits else rows


def head_rows(output, head, anchors, mistakes, real):
    name, spread = head.decoding.formula.name, head.decoding.scale_x_y
    raw = output.reshape(len(anchors), -1, *head.grid[::-1]).transpose(0, 2, 3, 1).astype(float)
    if name == "new_coords":
        raw = np.log(raw.clip(1e-9) / (1 - raw).clip(1e-9))
    raw = raw.clip(-10, 10).astype(real)
    shares, box, first = (
        1 / (1 + np.exp(-raw)),
        slice(0, 8, 2) if name == "gaussian" else slice(4),
        9 if name == "gaussian" else 5,
    )
    classes = shares[..., first:]
    if name == "region":
        classes = np.exp(raw[..., 5:]) / np.exp(raw[..., 5:]).sum(-1, keepdims=True)
    if name == "gaussian":
        classes = classes * (1 - shares[..., 1:8:2].mean(-1, keepdims=True))
    scores = classes.max(-1) * shares[..., first - 1]
    if "missing-boxes" in mistakes:
        scores[-1] = 0
    slot, row, col = chosen = np.nonzero(scores >= 0.25)
    logits, shares = raw[chosen][:, box], shares[chosen][:, box]
    if "sigmoid" in mistakes:
        shares[:, :2] = 1 / (1 + np.exp(-shares[:, :2]))
    spread = (2 if spread == 1 else 1) if "scale-x-y" in mistakes else spread
    cells = np.c_[row, col] if "transposed" in mistakes else np.c_[col, row]
    squared = (name in ("new_coords", "yolov5")) != ("size-formula" in mistakes)
    sizes = anchors[slot].astype(real) * ((2 * shares[:, 2:]) ** 2 if squared else np.exp(logits[:, 2:]))
    centres = (shares[:, :2] * spread - (spread - 1) / 2 + cells.astype(real)) * head.stride[
        0
    ] + head.decoding.centre_shift * sizes
    score = classes[chosen].max(-1) if "objectness" in mistakes else scores[chosen]
    return np.column_stack([centres, sizes, score, classes[chosen].argmax(-1).astype(real)])


def unsuppressed(edges, scores):
    kept, areas = [], (edges[:, 2:] - edges[:, :2]).prod(1)
    for index in np.argsort(-scores):
        shared = (
            (np.minimum(edges[index, 2:], edges[kept, 2:]) - np.maximum(edges[index, :2], edges[kept, :2]))
            .clip(0)
            .prod(1)
        )
        if not (shared > 0.45 * (areas[index] + areas[kept] - shared)).any():
            kept.append(index)
    return kept


def noise(config, seed):
    """Like a real dump: most cells are empty."""
    rng, outputs = np.random.default_rng(seed), []
    for head, empty in zip(config.heads, yc.encode([], [], config), strict=True):
        raw = rng.normal(0, 0.8, (len(head.mask), len(empty) // len(head.mask), *empty.shape[1:]))
        raw[:, head.decoding.box_entries] += np.where(rng.random(raw[:, 0].shape) < 40 / raw[:, 0].size, 2, -9)
        outputs.append((1 / (1 + np.exp(-raw)) if head.decoding.formula.activated else raw).reshape(empty.shape))
    return outputs


def explained(family, mistakes=(), habits=(), image=IMAGES[0], seed=None):
    config = yc.load_config(write("model", FAMILIES[family]))
    outputs = yc.probe(config) if seed is None else noise(config, seed)
    return yc.explain(
        postprocess(outputs, config, image, mistakes, habits), outputs, config, image_size=image, resize="letterbox"
    )


FAMILY, HABIT_SETS, SEED = (
    st.sampled_from(list(FAMILIES)),
    st.sets(st.sampled_from(HABITS)),
    st.none() | st.integers(0, 999),
)


@examples(250)
@given(FAMILY, HABIT_SETS, st.sampled_from(IMAGES), SEED)
def test_a_correct_post_processor_draws_nothing(family, habits, image, seed):
    assert explained(family, (), habits, image, seed) == []


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("family", FAMILIES)
def test_each_mistake_is_named(family, mistake):
    assert codes(explained(family, [mistake])) == [mistake]


@examples(150)
@given(FAMILY, st.sampled_from(MISTAKES), HABIT_SETS, st.sampled_from(IMAGES))
def test_a_mistake_is_named_whatever_the_habits(family, mistake, habits, image):
    assert codes(explained(family, [mistake], habits, image)) == [mistake]


# Other anchors cover any other fault of the anchors. A wrong sigmoid is judged by a sample, which shows no loss.
ONE_MISTAKE = [*itertools.combinations(["anchors", "head-order", "input-size"], 2), ("sigmoid", "missing-boxes")]
PAIRS = [pair for pair in itertools.combinations(MISTAKES, 2) if pair not in ONE_MISTAKE]


@examples(250)
@given(FAMILY, st.sampled_from(PAIRS), HABIT_SETS, st.sampled_from(IMAGES), SEED)
@example("corner", ("head-order", "letterbox"), set(), (1280, 720), 0)  # one box fits by chance, and tells one side
def test_two_mistakes_are_both_named_or_unexplained(family, mistakes, habits, image, seed):
    # As the manual says, an error of under a pixel can hide in a real dump's rounded boxes.
    is_under_a_pixel = family == "scaled" and "scale-x-y" in mistakes
    assume(not (is_under_a_pixel and seed is not None and habits & {"rounded", "truncated"}))
    assert set(codes(explained(family, mistakes, habits, image, seed))) in (set(mistakes), {"unexplained"})


def test_two_mistakes_are_usually_both_named():
    assert all(set(codes(explained("yolov5", pair))) == set(pair) for pair in PAIRS)


def test_the_users_anchors_are_recovered_and_a_stock_set_is_named():
    config = yc.load_config(write("model", TWO_HEADS))
    stock = yc.load_config(
        write(
            "other",
            edited(
                TWO_HEADS,
                "12,12,  24,24,  48,48,  100,100,  180,180,  320,320",
                "10,14, 23,27, 37,58, 81,82, 135,169, 344,319",
            ),
        )
    )
    (finding,) = yc.explain(postprocess(yc.probe(config), stock, (416, 416)), yc.probe(config), config)
    assert "81,82, 135,169, 344,319 | 10,14, 23,27, 37,58, which are the stock ones of yolov3-tiny" in finding.message


@pytest.mark.parametrize(
    "spoil, said",
    [
        (lambda rows: rows[:, [0, 1, 3, 2, 4, 5]], "nearest of the reference"),
        (lambda rows: rows + np.array([8, 8, 0, 0, 0, 0]), "the x is off by a constant offset of +8"),
        (lambda rows: np.r_[rows[:15] + np.array([3, 0, 0, 0, 0, 0]), rows[15:]], "Most are in output 0"),
        (lambda rows: rows * np.array([1, 1, np.nan, 1, 1, 1]), "not finite"),
        (lambda rows: rows[::2], "but not the reference's"),
        (lambda rows: [], "but not the reference's"),
    ],
)
def test_other_faults_are_unexplained(spoil, said):
    config = yc.load_config(write("model", FAMILIES["yolov5"]))
    (finding,) = yc.explain(spoil(postprocess(yc.probe(config), config, (640, 640))), yc.probe(config), config)
    assert finding.code == "unexplained" and said in finding.message


def test_one_box_per_slot_is_too_little_to_blame_the_anchors():
    config = yc.load_config(write("model", TWO_HEADS))
    (finding,) = yc.explain([[200, 180, 190, 250, 1, 1]], yc.encode([[200, 180, 150, 220]], [1], config), config)
    assert finding.code == "unexplained" and "Only the sizes differ" in finding.message


@pytest.mark.parametrize("old, new", [("12,12", "12,13"), ("24,24", "23,24"), ("320,320", "320,324")])
def test_a_typo_in_one_anchor_shows(old, new):
    config, typed = (yc.load_config(write("model", text)) for text in (TWO_HEADS, edited(TWO_HEADS, old, new)))
    outputs = yc.probe(config)
    (finding,) = yc.explain(postprocess(outputs, typed, (416, 416)), outputs, config)
    assert finding.code == "anchors" and new in finding.message


def own_decoder(outputs, sigmoids=1, classes=80, heads=3):
    """For the YOLOv5 family alone, with mistakes that let empty cells through."""
    config, rows = yc.load_config(write("model", FAMILIES["yolov5"])), []
    for output, head in list(zip(outputs, config.heads, strict=True))[:heads]:
        values = output.reshape(3, 85, *head.grid).transpose(0, 2, 3, 1)[..., : 5 + classes].astype(float)
        for _ in range(sigmoids):
            values = 1 / (1 + np.exp(-values))
        slot, row, col = chosen = np.nonzero(values[..., 4] * values[..., 5:].max(-1) >= 0.25)
        found = values[chosen]
        centres = (2 * found[:, :2] - 0.5 + np.c_[col, row]) * head.stride
        sizes = (2 * found[:, 2:4]) ** 2 * np.array(head.anchors)[slot]
        rows += np.c_[centres, sizes, found[:, 4] * found[:, 5:].max(1), found[:, 5:].argmax(1)].tolist()
    return rows


@pytest.mark.parametrize(
    "mistake, said",
    [
        ({"sigmoids": 0}, "is not applied to every value"),
        ({"sigmoids": 2}, "is applied twice to every value"),
        ({"classes": 79}, "a class above"),
        ({"heads": 2}, "no box of output 2"),
    ],
)
def test_the_message_says_which_part_is_wrong(mistake, said):
    outputs = yc.probe(write("model", FAMILIES["yolov5"]))
    (finding,) = yc.explain(own_decoder(outputs, **mistake), outputs, "model")
    assert said in finding.message


def test_a_wrong_input_size_is_given():
    assert "for 640x640" in explained("yolo", ["input-size"])[0].message


def after_nms(rows, how):
    """Suppression within each class, with one mistake or none."""
    rows = sorted(rows, key=lambda row: row[4], reverse=how != "worst first")
    kept = []
    for row in rows:
        rivals = np.array([row, *(other for other in kept if other[5] == row[5])])
        low = rivals[:, :2] - rivals[:, 2:4] / 2 * (how != "centres as corners")
        sizes = rivals[:, 2:4] + low * (how == "corners as sizes")
        shared = (np.minimum(low[0] + sizes[0], low + sizes) - np.maximum(low[0], low)).clip(0).prod(1)
        areas = sizes.prod(1)
        whole = np.minimum(areas[0], areas) if how == "over the smaller" else areas[0] + areas - shared
        if how == "none" or not (shared > 0.45 * whole)[1:].any():
            kept.append(row)
    return kept


@pytest.mark.parametrize(
    "how", ["right", "none", "worst first", "corners as sizes", "centres as corners", "over the smaller"]
)
@pytest.mark.parametrize("family", ["region", "yolo", "yolov5", "one class"])
def test_suppression_is_demanded_only_on_request(family, how):
    config = yc.load_config(write("model", FAMILIES[family]))
    outputs = yc.probe(config, overlaps=True)
    boxes = after_nms(postprocess(outputs, config, config.size), how)
    assert codes(yc.explain(boxes, outputs, config, require_nms=True)) == ([] if how == "right" else ["nms"])
    assert how not in ("right", "none") or yc.explain(boxes, outputs, config) == []


@examples(100)
@given(FAMILY, HABIT_SETS, st.sampled_from(IMAGES), SEED)
def test_correct_suppression_draws_nothing_when_it_is_demanded(family, habits, image, seed):
    config = yc.load_config(write("model", FAMILIES[family]))
    outputs = yc.probe(config, overlaps=True) if seed is None else noise(config, seed)
    boxes = postprocess(outputs, config, image, (), habits | {"suppressed"})
    assert yc.explain(boxes, outputs, config, image_size=image, resize="letterbox", require_nms=True) == []


def test_box_formats_and_the_warning_about_suppression():
    outputs = yc.probe(write("m.yaml", FAMILIES["yolov5"]), overlaps=True)
    np.savez("heads.npz", *outputs)
    rows = np.array(own_decoder(outputs))
    np.savetxt("xyxy.txt", np.c_[rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2, rows[:, 4:]], "%g")
    np.savetxt("yolo.txt", np.c_[rows[:, 5], rows[:, :4] / 640, rows[:, 4]], "%g")
    against = "decode", "m.yaml", "heads.npz", "--against"
    for name, other in itertools.permutations(["xyxy", "yolo"]):
        assert codes_of(record(*against, f"{name}.txt", "--box-format", name)["warnings"]) == ["nms"]
        run(*against, f"{name}.txt", "--box-format", name, "--require-nms", status=1)
        for wrong in (other, "cxcywh"):
            assert f"Pass --box-format {name}" in run(*against, f"{name}.txt", "--box-format", wrong, status=2).err


def codes_of(records):
    return [each["code"] for each in records]


def test_the_decoded_rows_of_an_export_give_the_same_boxes():
    config = yc.load_config(write("model", FAMILIES["yolov5"]))
    outputs = yc.probe(config)
    raw = yc.decode(outputs, config)
    rows = np.c_[raw.xywh, raw.objectness, raw.scores / raw.objectness[:, None]][None].astype("f4")
    found = yc.decode(rows, config).filter(0.25)
    np.testing.assert_allclose(found.xywh, raw.filter(0.25).xywh, atol=1e-3)
    assert (found.index == raw.filter(0.25).index).all() and yc.explain(own_decoder(outputs), rows, config) == []


def boxes_and_parts(config):
    found = yc.decode(yc.probe(config), config).filter(0.25)
    return np.c_[found.xywh, found.best_scores, found.class_ids], found


@pytest.mark.parametrize(
    "score, said",
    [
        (lambda found: found.best_scores * found.objectness, "applied twice"),
        (lambda found: found.objectness, "objectness alone"),
        (lambda found: found.best_scores**0.5, "At worst you have"),
    ],
)
def test_scores_that_differ_where_the_boxes_agree(score, said):
    config = yc.load_config(write("model", FAMILIES["yolov5"]))
    rows, found = boxes_and_parts(config)
    rows[:, 4] = score(found)
    (finding,) = yc.explain(rows, yc.probe(config), config)
    assert finding.code == "scores" and said in finding.message


@pytest.mark.parametrize("offset, said", [(1, "1 too high"), (-1, "1 too low")])
def test_the_direction_of_a_class_offset(offset, said):
    config = yc.load_config(write("model", FAMILIES["yolov5"]))
    rows, _ = boxes_and_parts(config)
    rows[:, 5] += offset
    assert said in yc.explain(rows, yc.probe(config), config)[0].message


def test_a_centre_taken_for_a_corner_and_a_swapped_grid():
    config = yc.load_config(write("model", FAMILIES["yolov5"]), size=(640, 384))
    rows, found = boxes_and_parts(config)
    shifted = np.c_[rows[:, :2] + rows[:, 2:4] / 2, rows[:, 2:]]
    assert "takes the centre for the top left corner" in yc.explain(shifted, yc.probe(config), config)[0].message
    for box, (head, _, row, col) in zip(rows, found.index, strict=True):
        (cols, height), stride = config.heads[head].grid, config.heads[head].stride[0]
        box[:2] += stride * np.subtract(divmod(row * cols + col, height)[::-1], (col, row))
    assert [finding.code for finding in yc.explain(rows, yc.probe(config), config)] == ["grid"]


@pytest.mark.parametrize("kind, kept", [("", 1), ("nms_kind=greedynms", 2), ("nms_kind=diounms\nbeta_nms=2", 1)])
def test_nms_follows_the_cfg(kind, kept):
    config = yc.load_config(write("a.cfg", f"{TWO_HEADS}\n{kind}\n"))
    boxes = np.array([[100, 100, 70, 70], [121.5, 100, 70, 70]])
    outputs = yc.encode(boxes, [0, 0], config)
    assert len(yc.decode(outputs, config).filter(0.5).nms(0.45)) == kept
    assert len(yc.explain(np.c_[boxes, [1, 1], [0, 0]], outputs, config, require_nms=True)) == 2 - kept
