import itertools

import numpy as np
import pytest
from support import plain_score, random_sizes

import yolo_cfgtool as yc
from yolo_cfgtool.anchors.scoring import score
from yolo_cfgtool.anchors.summary import summarise

METRICS = pytest.mark.parametrize("metric", ["iou", "fitness"])


@METRICS
def test_matches_an_exhaustive_search(metric):
    sizes = random_sizes(300, median=5, spread=0.3).clip(max=9)
    grid = list(itertools.product(range(2, 10), repeat=2))
    optimum = max(plain_score(sizes, pair, metric) for pair in itertools.combinations(grid, 2))
    assert plain_score(sizes, yc.fit_anchors(sizes, 2, metric=metric), metric) == pytest.approx(optimum, abs=1e-5)


@METRICS
def test_finds_planted_clusters(metric):
    centres = np.array([[8, 8], [10, 40], [45, 12], [60, 70], [300, 90], [120, 320]])
    sizes = centres.repeat(2000, axis=0) * np.random.default_rng(1).lognormal(0, 0.02, (12000, 2))
    np.testing.assert_allclose(yc.fit_anchors(sizes, 6, metric=metric), centres, rtol=0.01)


def test_as_many_sizes_as_anchors_are_returned_exactly():
    sizes = [[10.25, 20.5], [33.75, 30], [200, 150.12]]
    assert yc.fit_anchors(sizes * 4, 3, decimals=2).tolist() == sizes


def test_same_boxes_in_any_order_give_the_same_anchors():
    sizes = random_sizes(50_000)
    assert np.array_equal(yc.fit_anchors(sizes, 9), yc.fit_anchors(np.random.default_rng(2).permutation(sizes), 9))


@pytest.mark.parametrize("low, high", [(50, 50.4), (0.2, 2.9)], ids=["nearly equal", "under 3 pixels"])
def test_crowded_sizes_still_give_distinct_positive_anchors(low, high):
    anchors = yc.fit_anchors(np.random.default_rng(0).uniform(low, high, (500, 2)), 12)
    assert len(np.unique(anchors, axis=0)) == 12
    assert anchors.min() >= 1 and np.array_equal(anchors, anchors.round())


def test_fewer_distinct_sizes_than_anchors():
    with pytest.raises(yc.LabelError, match="4 distinct sizes, fewer than the 9"):
        yc.fit_anchors([[10, 10], [20, 10], [30, 30], [40, 80]] * 50, 9)


@pytest.mark.parametrize("sizes", [[], [1, 2], [[1, 2, 3]], [[0, 5]], [[np.nan, 5]], [["a", "b"]], [[0.2, 0.3]]])
def test_sizes_that_are_no_pixel_pairs(sizes):
    with pytest.raises(yc.OptionError):
        yc.fit_anchors(sizes, 1)


def test_summary_scores_like_the_boxes():
    sizes, anchors = random_sizes(100_000), [[20, 25], [60, 50], [150, 170]]
    (cells,) = summarise(sizes, [2000])
    each = [plain_score([[w, h]], anchors) for w, h in zip(cells.w, cells.h, strict=True)]
    assert len(each) == 2000
    assert np.dot(each, cells.weight) == pytest.approx(plain_score(sizes, anchors), abs=3e-4)


def test_scores_by_hand():
    fit = score(np.array([[10.0, 10.0]]), np.array([[10.0, 20.0], [40.0, 10.0]]), anchor_t=4)
    assert (fit.iou, fit.fitness, fit.recall) == (0.375, 0.25, 0.5)


@pytest.mark.parametrize("metric, floor", [("iou", 0.722), ("fitness", 0.7847)])
def test_score_floor_that_clustering_alone_misses(metric, floor, monkeypatch):
    sizes = random_sizes(20_000)
    assert plain_score(sizes, yc.fit_anchors(sizes, 9, metric=metric), metric) > floor
    monkeypatch.setattr("yolo_cfgtool.anchors.best._evolve", lambda *args: None)
    assert plain_score(sizes, yc.fit_anchors(sizes, 9, metric=metric), metric) < floor
