import sys
from typing import get_args

import numpy as np
import pytest
from support import plain_score, random_sizes

import yolo_cfgtool as yc
from yolo_cfgtool.anchors import classic
from yolo_cfgtool.core.options import Method

EVERY_METHOD = pytest.mark.parametrize("method", get_args(Method))


@EVERY_METHOD
def test_order_of_the_boxes_does_not_matter(method):
    sizes = random_sizes(1500)
    first, second = (yc.fit_anchors(each, 6, method=method, generations=50) for each in (sizes, sizes[::-1]))
    assert np.array_equal(first, second) and (np.diff(first.prod(1)) >= 0).all()
    assert plain_score(sizes, first) > 0.55


@EVERY_METHOD
def test_lopsided_and_nearly_equal_sizes_give_k_distinct_anchors(method):
    sizes = [[50, 50]] * 3000 + [[50 + step / 100, 50] for step in range(1, 6)]
    anchors = yc.fit_anchors(sizes, 6, method=method, generations=20)
    assert len(np.unique(anchors, axis=0)) == 6 and np.abs(anchors - 50).max() < 10


@pytest.mark.parametrize("method, centre", [("kmedians", [20, 10]), ("kmeans", [40, 20]), ("euclidean", [40, 20])])
def test_centre_of_one_cluster(method, centre):
    assert yc.fit_anchors([[10, 10], [20, 10], [90, 40]], 1, method=method).tolist() == [centre]


def test_iou_and_squared_distance_cluster_differently():
    sizes = [[4, 4], [16, 16]] * 50 + [[300, 300], [360, 360]] * 50
    assert yc.fit_anchors(sizes, 3, method="kmeans").tolist() == [[4, 4], [16, 16], [330, 330]]
    assert yc.fit_anchors(sizes, 3, method="euclidean").tolist() == [[10, 10], [300, 300], [360, 360]]


def test_seed_chooses_the_start():
    sizes = random_sizes(500)
    starts = [classic.lloyd(sizes, 5, "kmeans", seed, 0)[0].tolist() for seed in (1, 1, 2)]
    assert starts[0] == starts[1] != starts[2]


def test_empty_clusters_are_reseeded(monkeypatch):
    monkeypatch.setattr(classic, "_spread_start", lambda *args: np.full((3, 2), 10.0))
    sizes = [[10, 10], [50, 50], [200, 200]]
    assert yc.fit_anchors(sizes * 5, 3, method="kmedians").tolist() == sizes


def test_loop_ends_at_the_tolerance_or_the_round_limit(monkeypatch):
    sizes = random_sizes(3000)
    assert len(classic.lloyd(sizes, 9, "kmeans", 0, 1e9)) == 2 < 10 < len(classic.lloyd(sizes, 9, "kmeans", 0, 0))
    monkeypatch.setattr(classic, "MAX_ROUNDS", 4)
    assert len(classic.lloyd(sizes, 9, "kmeans", 0, 0)) == 5


def test_evolution_starts_from_kmedians_and_improves_the_metric():
    sizes = random_sizes(800)
    start, evolved = (yc.fit_anchors(sizes, 6, method="genetic", metric="fitness", generations=n) for n in (0, 300))
    assert np.array_equal(start, yc.fit_anchors(sizes, 6, method="kmedians"))
    assert plain_score(sizes, evolved, "fitness") > plain_score(sizes, start, "fitness")


def test_evolved_sides_stay_at_two_pixels():
    assert yc.fit_anchors(random_sizes(300) * [0.01, 1], 3, method="genetic", generations=100).min() == 2


def test_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(yc.OptionError, match=r'pip install "\.\[sklearn\]"'):
        yc.fit_anchors(random_sizes(50), 3, method="sklearn")
