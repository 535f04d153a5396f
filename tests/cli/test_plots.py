import sys
from pathlib import Path

import numpy as np
import pytest
from support import LABELS, MODEL, TWO_HEADS, edited, random_sizes, run, write, write_sizes

import yolo_cfgtool as yc
from yolo_cfgtool.cli.plots import change_figure, survey_figure
from yolo_cfgtool.commands.anchors import survey
from yolo_cfgtool.core.options import FitOptions, SearchOptions


def drawn(axes, marker):
    return [line for line in axes.lines if line.get_marker() == marker]


@pytest.mark.parametrize(
    "command, name, start, status",
    [
        (["update", "$x^$.cfg"], "a.png", b"\x89PNG", 0),
        (["check", "m.yaml"], "a.PDF", b"%PDF", 1),
        (["anchors", "--num", "2-4"], "a.svg", b"<?xml", 0),
    ],
)
def test_formats(command, name, start, status):
    write("$x^$.cfg", TWO_HEADS)
    write("m.yaml", edited(MODEL, "anchors:\n", "anchors: 3\nunused:\n"))
    run(*command, *LABELS, "--plot", name, status=status)
    assert Path(name).read_bytes().startswith(start)


def test_old_and_new_anchors_by_head(sample):
    change = yc.update(yc.load_config(write("a.cfg", TWO_HEADS)), sample)
    sizes, _, to_scale = change_figure(change).axes
    assert (sizes.get_xscale(), sizes.get_yscale(), len(sizes.collections[0].get_offsets())) == ("log", "log", 480)
    for marker, heads in ("s", change.config.heads), ("o", change.heads):
        assert np.array_equal([line.get_xydata() for line in drawn(sizes, marker)], [h.anchors for h in heads[::-1]])
    assert len({line.get_markerfacecolor() for line in drawn(sizes, "o")}) == 2
    assert [[box.get_width(), box.get_height()] for box in to_scale.patches[1:]] == change.fitted.anchors.tolist()


def test_many_boxes_become_a_density_and_lloyd_shows_its_steps():
    result = survey(
        yc.load_labels(write_sizes(random_sizes(5000))), [4], None, None, FitOptions(), SearchOptions(method="kmeans")
    )
    axes = survey_figure(result).axes[0]
    assert axes.collections[0].get_array().sum() > 4990
    assert np.array_equal([line.get_xydata() for line in drawn(axes, ".")], result.trials[0].found.path.swapaxes(0, 1))


def test_curve(sample):
    result = survey(sample, range(2, 5), None, None, FitOptions(), SearchOptions())
    expected = [[len(trial.fit.anchors), trial.fit.iou] for trial in result.trials]
    assert survey_figure(result).axes[0].lines[0].get_xydata().tolist() == expected


@pytest.mark.parametrize("name, message", [("a.jpg", ".png, .svg or .pdf"), ("a.png", "pip install matplotlib")])
def test_a_plot_that_cannot_be_made_stops_the_update_first(monkeypatch, name, message):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert message in run("update", write("a.cfg", TWO_HEADS), *LABELS, "--plot", name, status=2).err
    assert Path("a.cfg").read_text() == TWO_HEADS
