import json
from pathlib import Path

import numpy as np
import pytest
from support import LABELS, TWO_HEADS, plain_score, record, run, write

from yolo_cfgtool.anchors.search import Found, Search


def sweep(*flags):
    return [json.loads(line)["fitted"] for line in run("anchors", *LABELS, *flags, "--json").out.splitlines()]


def test_defaults(sample):
    result = record("anchors", *LABELS)
    assert list(result) == ["size", "resize", "metric", "labels", "fitted", "warnings"]
    assert (result["size"], result["resize"], len(result["fitted"]["anchors"])) == ([416, 416], "stretch", 9)
    assert result["fitted"]["iou"] == pytest.approx(
        plain_score(sample.sizes * 416, result["fitted"]["anchors"]), abs=1e-6
    )


def test_range_gives_a_row_for_each_count():
    rows = run("anchors", *LABELS, "--num", "2-4").out.splitlines()[-3:]
    assert [row.split()[0] for row in rows] == ["2", "3", "4"]


def test_score_never_falls_even_if_one_search_does_badly(monkeypatch):
    search = Search.run
    monkeypatch.setattr(
        Search, "run", lambda self, sizes, k: Found(search(self, sizes, k).anchors * (9 if k == 3 else 1))
    )
    fits = sweep("--num", "1-4")
    assert [len(fit["anchors"]) for fit in fits] == [1, 2, 3, 4]
    assert [fit["iou"] for fit in fits] == sorted(fit["iou"] for fit in fits)


def test_file_in_grid_cells(sample):
    fitted = record("anchors", *LABELS, "--num", 5, "--stride", 32, "-o", "anchors.txt")["fitted"]
    line, iou = Path("anchors.txt").read_text().splitlines()
    cells = np.array(line.split(","), float).reshape(5, 2)
    np.testing.assert_allclose(cells * 32, fitted["anchors"])
    assert np.array_equal(cells, cells.round(4))
    assert float(iou) == pytest.approx(plain_score(sample.sizes * 416, cells * 32), abs=1e-6)


@pytest.mark.parametrize("command", [["anchors"], ["update", "a.cfg"]])
def test_genetic_reports_both_scores(command):
    write("a.cfg", TWO_HEADS)
    flags = (*command, *LABELS, "--method", "genetic", "--generations", 200)
    result = record(*flags)
    assert result["before_evolution"]["iou"] < result["fitted"]["iou"]
    assert "before evolution" in run(*flags).out


def test_another_method_refits_and_says_if_check_will_object():
    run("update", write("a.cfg", TWO_HEADS), *LABELS)
    flags = ("update", "a.cfg", *LABELS, "--method", "euclidean", "--tolerance", 0.001)
    result = record(*flags)
    assert result["written"] and not result["stale"] and result["warnings"][-1]["code"] == "still-stale"
    assert not record(*flags)["written"]


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--num", "9-3"], "rising range"),
        (["--num", "1-99999999999"], "from 1 to 128"),
        (["--num", "2-3", "-o", "a.txt"], "single count"),
        (["--stride", "0"], "--stride is"),
    ],
)
def test_bad_flags(flags, message):
    assert message in run("anchors", *LABELS, *flags, status=2).err


def test_boxes_of_one_size_still_give_as_many_anchors_with_a_warning():
    found = record("anchors", "--labels", write("a.txt", "0 .5 .5 .25 .5\n"), "--num", 3)
    anchors = found["fitted"]["anchors"]
    assert [104, 208] in anchors and len(set(map(tuple, anchors))) == 3
    assert "only 1 distinct size" in found["warnings"][-1]["message"]
