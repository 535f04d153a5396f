"""No group of boxes is left without an anchor, the verdict holds still, and AutoAnchor's is told."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from support import MODEL, codes, edited, examples, record, run, write, write_sizes, yolo_cfg

import yolo_cfgtool as yc

THREE_HEADS = yolo_cfg((8, 16, 32), [(side, side) for side in (10, 20, 30, 50, 70, 90, 120, 200, 350)], size=(640, 640))
SEEDS = st.integers(0, 2**16)


def cloud(count, size, spread=0.25, seed=0):
    return (np.array(size) * np.random.default_rng(seed).lognormal(0, spread, (count, 2))).clip(2.1, 640)


def labels_of(*groups):
    return yc.load_labels(write_sizes(np.concatenate(groups), side=640))


def recall(groups, heads):
    ratios = np.concatenate(groups)[:, None] / np.concatenate([head.anchors for head in heads])
    return (np.maximum(ratios, 1 / ratios).max(2).min(1) < 4).mean()


def fitted(text, *groups):
    change = yc.update(yc.load_config(write("model", text)), labels_of(*groups), force=True)
    change.write()
    return change


def is_stale(*groups):
    return yc.check(yc.load_config("model"), labels_of(*groups)).stale


@examples(40)
@given(
    SEEDS,
    st.integers(15, 300),
    st.lists(
        st.tuples(st.integers(11, 60), st.sampled_from([(3, 3), (150, 3), (4, 300), (600, 20)])), min_size=1, max_size=2
    ),
)
def test_small_groups_keep_an_anchor_and_anchors_keep_their_bands(seed, side, minorities):
    groups = [cloud(950, (side, side), seed=seed), *(cloud(count, size, 0.1, seed) for count, size in minorities)]
    heads = fitted(MODEL, *groups).heads
    assert recall(groups, heads) > 0.99 and not is_stale(*groups)
    assert [np.digitize(np.sqrt(np.prod(head.anchors, 1)), [48, 96]).tolist() for head in heads] == [
        [0] * 3,
        [1] * 3,
        [2] * 3,
    ]


@examples(30)
@given(SEEDS, st.sampled_from([MODEL, THREE_HEADS]), st.sampled_from([3, 9, 60]), st.integers(1, 900))
def test_boxes_of_exactly_one_size_get_that_size(seed, text, side, count):
    groups = [np.full((count, 2), side), cloud(300, (250, 250), 0.15, seed)]
    assert any((side, side) in head.anchors for head in fitted(text, *groups).heads) and not is_stale(*groups)


def test_a_neighbouring_head_helps_where_a_band_has_more_groups_than_anchors():
    groups = [cloud(200, size, 0.05) for size in ((3, 3), (200, 3), (3, 200), (40, 40), (600, 2.5), (14, 14))]
    assert recall(groups, fitted(MODEL, *groups).heads) == 1


@pytest.mark.parametrize("text", [MODEL, THREE_HEADS], ids=["yaml", "cfg"])
@pytest.mark.parametrize("majority, minority", [((28, 28), (3, 3)), ((200, 200), (20, 30))])
def test_one_more_box_never_turns_a_fresh_fit_stale(text, majority, minority):
    many, few = cloud(500, majority), cloud(70, minority, 0.1)
    for count in range(len(few)):
        fitted(text, many, few[:count])
        assert not is_stale(many, few[: count + 1])


def test_the_same_labels_twice_give_the_same_anchors_and_gaps():
    groups = [cloud(350, (200, 200)), cloud(20, (14, 14))]
    once, twice = (fitted(MODEL, *groups * times) for times in (1, 2))
    assert once.text == twice.text and once.gaps == pytest.approx(twice.gaps)


def test_a_band_with_few_boxes_is_no_reason_to_retrain():
    many = cloud(200, (250, 250), 0.15)
    fitted(THREE_HEADS, many)
    assert not is_stale(many, cloud(20, (25, 70), 0.05)) and is_stale(many, cloud(60, (25, 70), 0.05))


@pytest.mark.parametrize("command", ["update", "check"])
def test_autoanchor_counts_the_boxes_that_the_fit_leaves_out(command):
    fitted(MODEL, cloud(900, (40, 40)), np.full((100, 2), 0.24))
    result = record(command, "model", "--labels", "set")
    assert (
        result["autoanchor"] == {"recall": 0.9, "keeps": False}
        and "--noautoanchor" in result["warnings"][-1]["message"]
    )
    assert "AutoAnchor will try to replace" in run(command, "model", "--labels", "set", "--quiet").out


def test_only_anchors_that_match_are_kept_for_that():
    flags = write("model", MODEL), "--labels", write_sizes(cloud(900, (20, 60)), side=640)
    assert "seldom helps" in run("check", *flags).out
    assert "--force" in run("update", *flags).out
    write("model", edited(MODEL, "anchors:\n", "anchors: 3\nunused:\n"))
    run("check", *flags, status=1)
    assert "autoanchor" in codes(yc.check(yc.load_config("model"), yc.load_labels("set")).warnings)
