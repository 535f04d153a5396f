import numpy as np
import pytest
from scored import as_json, as_set, as_txt, coco_labels, coco_results, guessed, reference, truth
from support import FIXTURES, codes, record, run, write

import yolo_cfgtool as yc
from yolo_cfgtool.evaluation.resampling import Resampler

TRUTH = truth()


def with_crowds(labels):
    for note in labels["annotations"][::7]:
        note["iscrowd"] = 1
    return labels


@pytest.mark.parametrize("rows", [TRUTH, truth(2, 150)], ids=["usual", "crowded"])
def test_the_scores_are_pycocotools_with_crowds_and_stated_areas(rows):
    labels, found = with_crowds(coco_labels(rows)), guessed(rows)
    result, expected = (
        yc.evaluate(as_json(coco_results(found)), as_json(labels, "truth.json")),
        reference(labels, found),
    )
    assert [result.map, result.map50] == pytest.approx([expected[..., 0].mean(), expected[0, :, 0].mean()], abs=1e-9)
    assert [entry.ap for entry in result.classes] == pytest.approx(expected[..., 0].mean(axis=0), abs=1e-9)
    assert result.sizes == pytest.approx(
        {"small": np.nanmean(expected[..., 1]), "medium": np.nanmean(expected[..., 2]), "large": None}
    )
    assert (result.split, result.boxes) == ("all", len(rows) - len(rows[::7]))


def test_a_resample_scores_as_the_images_would_if_they_were_repeated():
    labels, found = with_crowds(coco_labels(TRUTH)), guessed(TRUTH)
    scores = yc.evaluate(as_json(coco_results(found)), as_json(labels, "truth.json")).scores
    drawn = np.sort(np.random.default_rng(4).integers(24, size=24))

    def repeated(rows):
        return np.vstack(
            [np.c_[np.full(sum(own := rows[:, 0] == old), new), rows[own, 1:]] for new, old in enumerate(drawn)]
        )

    flagged = repeated(np.c_[TRUTH, np.arange(len(TRUTH)) % 7 == 0])
    again = coco_labels(flagged[:, :6])
    for note, is_crowd in zip(again["annotations"], flagged[:, 6], strict=True):
        note["iscrowd"] = int(is_crowd)
    draws = np.array([np.ones(24), np.bincount(drawn, minlength=24)], int)
    expected = [scores.map, reference(again, repeated(found))[..., 0].mean()]
    assert Resampler([scores]).map_of(draws, draws) == pytest.approx(expected, abs=1e-4)


def test_each_threshold_has_the_best_f1():
    wrong = TRUTH * [1, 1, 0, 0, 0, 0] + [0, 0, 0, 0, 2, 2]
    ranks = np.linspace(0.01, 0.19, len(TRUTH))
    edges = np.array([0.2, 0.5, 0.7])[TRUTH[:, 1].astype(int)]
    result = yc.evaluate(as_txt(np.r_[np.c_[TRUTH, edges + ranks], np.c_[wrong, edges - ranks]]), as_set(TRUTH))
    for class_id, entry in enumerate(result.classes):
        assert (entry.precision, entry.recall) == (1, 1)
        assert entry.threshold == pytest.approx((edges + ranks)[TRUTH[:, 1] == class_id].min())
    assert result.threshold == result.classes[0].threshold


ERRORS = {
    "missed": lambda rows, some: rows[~some],
    "background": lambda rows, some: np.r_[rows, rows[some] * [1, 1, 0, 0, 0, 0, 1] + [0, 0, 0, 0, 2, 2, 0]],
    "class": lambda rows, some: np.c_[rows[:, 0], (rows[:, 1] + some) % 3, rows[:, 2:]],
    "place": lambda rows, some: rows * np.where(some[:, None], [1, 1, 1, 1, 0.3, 1, 1], 1),
    "duplicate": lambda rows, some: np.r_[rows, rows[some] * [1, 1, 1, 1, 1, 1, 0.99]],
}


@pytest.mark.parametrize("kind", ERRORS)
def test_the_most_costly_error_comes_first(kind):
    rows = np.c_[TRUTH, np.random.default_rng(0).uniform(0.01, 1, len(TRUTH))]
    errors = yc.evaluate(as_txt(ERRORS[kind](rows, np.arange(len(rows)) % 3 == 0)), as_set(TRUTH)).errors
    assert max(errors, key=errors.get) == kind


def test_a_class_that_is_never_predicted_is_missed():
    result = yc.evaluate(as_txt(np.c_[TRUTH, np.full(len(TRUTH), 0.02)][TRUTH[:, 1] > 0]), as_set(TRUTH))
    assert result.classes[0][2:] == (0, 0, None, 0, 0, None) and result.errors["missed"] == pytest.approx(
        1 / 3, abs=0.03
    )


@pytest.mark.parametrize(("noise", "verdict"), [(0.03, "better"), (0.07, "unclear"), (0.15, "worse")])
def test_two_models(noise, verdict):
    old, new = guessed(TRUTH), guessed(TRUTH, noise, seed=2)
    args = "evaluate", as_txt(new), "--against", as_txt(old, "old"), "--labels", as_set(TRUTH)
    found = record(*args)["against"]
    difference = (reference(coco_labels(TRUTH), new) - reference(coco_labels(TRUTH), old))[..., 0]
    assert found["verdict"] == verdict and found["interval"][0] < found["difference"] < found["interval"][1]
    assert [entry["difference"] for entry in found["classes"]] == pytest.approx(difference.mean(axis=0), abs=1e-3)
    assert "not the luck of a training run" in run(*args).out


def test_a_drop_past_the_limit_fails():
    args = as_txt(guessed(TRUTH, 0.15)), as_set(TRUTH)
    drop = -yc.evaluate(*args, against=as_txt(guessed(TRUTH), "old")).against.difference
    assert yc.evaluate(*args, against="old", max_drop=drop + 0.001).passed
    assert (
        "max-drop"
        in run("evaluate", args[0], "--labels", args[1], "--against", "old", "--max-drop", drop - 0.001, status=1).out
    )
    assert "--against" in run("evaluate", args[0], "--labels", args[1], "--max-drop", 0.1, status=2).err


@pytest.mark.parametrize(("images", "verdict"), [(9, "unclear"), (10, "better")])
def test_a_verdict_needs_ten_images(images, verdict):
    rows = truth(images)
    result = yc.evaluate(as_txt(guessed(rows, 0.01)), as_set(rows), against=as_txt(guessed(rows, 0.2), "old"))
    assert result.against.verdict == verdict


def test_each_head_has_the_recall_of_its_band():
    is_large = (TRUTH[:, 4] * 416 / 480) * (TRUTH[:, 5] * 416 / 270) >= 96**2
    rows = np.c_[TRUTH, np.full(len(TRUTH), 0.02)][~is_large]
    assert yc.evaluate(as_txt(rows), as_set(TRUTH), config=FIXTURES / "two-heads.cfg").heads == [
        {"stride": 16, "boxes": (~is_large).sum(), "recall": 1},
        {"stride": 32, "boxes": is_large.sum(), "recall": 0},
    ]


def moved(rows, scale=(1, 1, 1, 1), shift=(0, 0, 0, 0)):
    return np.c_[rows[:, :2], rows[:, 2:6] * scale + shift, rows[:, 6]]


MISTAKES = [
    ("class-ids", lambda rows: np.c_[rows[:, 0], (rows[:, 1] + 1) % 3, rows[:, 2:]]),
    ("class-offset", lambda rows: np.c_[rows[:, 0], rows[:, 1] + 1, rows[:, 2:]]),
    ("letterbox", lambda rows: moved(rows, (1, 9 / 16, 1, 9 / 16), (0, 270 * 7 / 32, 0, 0))),
    ("letterbox", lambda rows: moved(rows, (1, 9 / 16, 1, 9 / 16))),
    ("box-layout", lambda rows: np.c_[rows[:, :2], rows[:, 2:4] - rows[:, 4:6] / 2, rows[:, 4:]]),
    ("box-layout", lambda rows: moved(rows, (480, 270, 480, 270))),
]


@pytest.mark.parametrize(("code", "spoil"), MISTAKES)
def test_a_misreading_is_named_in_either_model_and_not_corrected(code, spoil):
    labels, wrong = as_set(TRUTH), as_txt(spoil(guessed(TRUTH)), "wrong")
    result = yc.evaluate(wrong, labels)
    assert codes(result.problems) == [code] and not result.passed and result.map < 0.1
    assert codes(yc.evaluate(as_txt(guessed(TRUTH)), labels, against=wrong).problems) == [code]


def test_a_model_that_is_just_poor_is_not_excused():
    result = yc.evaluate(as_txt(guessed(TRUTH, 0.5)), as_set(TRUTH))
    assert result.map < 0.02 and not result.problems


@pytest.mark.parametrize(("lowest", "found"), [(0.039, []), (0.041, ["cut-scores"])])
def test_scores_that_were_cut(lowest, found):
    rows = guessed(TRUTH)
    rows[:, 6] = rows[:, 6].clip(lowest)
    result = yc.evaluate(as_txt(rows), as_set(TRUTH))
    assert codes(result.problems) == found and result.passed


def test_the_project_file_gives_the_labels_but_not_the_report():
    as_set(TRUTH)
    write("yolo-cfgtool.toml", '[[models]]\nlabels = "set/data.yaml"\nreport = "audit.html"\n')
    out = run("evaluate", as_txt(guessed(TRUTH))).out
    assert out.startswith("found: mAP50:95 0.") and "audit.html" not in out


def test_the_interval_holds_95_percent_of_the_resamples_or_a_little_more():
    old = yc.evaluate(as_txt(guessed(TRUTH), "old"), labels := as_set(TRUTH))
    new = yc.evaluate(as_txt(guessed(TRUTH, seed=2)), labels, against="old")
    draws = np.random.default_rng(9).multinomial(24, np.full(24, 1 / 24), 4000)
    differences = Resampler([new.scores]).map_of(draws, draws) - Resampler([old.scores]).map_of(draws, draws)
    low, high = new.against.interval
    assert 0.945 < ((low < differences) & (differences < high)).mean() < 0.99


def in_memory(rows, images):
    corners = np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6], rows[:, 1]]
    return {f"p{index}.jpg": corners[rows[:, 0] == index] for index in range(images)}


def test_two_draws_of_one_model_are_seldom_told_apart_though_each_class_is_on_one_image():
    rows = truth(10, 2)
    as_set(rows)
    rows[:, 1] = rows[:, 0]
    as_txt(rows, "set/labels/val")
    data = yc.load_dataset(write("set/data.yaml", f"train: images/val\nnames: {list('abcdefghij')}\n"))

    def draw(seed):
        found = guessed(rows, seed=seed)
        found[:, 1] = found[:, 0]
        return in_memory(found, 10)

    verdicts = [yc.evaluate(draw(seed), data, against=draw(seed + 1000)).against.verdict for seed in range(100)]
    assert verdicts.count("unclear") >= 94


def test_a_model_that_guesses_its_classes_is_not_excused():
    rows = truth(12, 2)
    labels = as_set(rows)
    for seed in range(40):
        found = guessed(rows, 0.01, seed)
        found[:, 1] = np.random.default_rng(seed).integers(3, size=len(found))
        assert yc.evaluate(in_memory(found, 12), labels).passed


@pytest.mark.parametrize(("boxes", "has_threshold"), [(9, False), (10, True)])
def test_a_threshold_needs_ten_boxes(boxes, has_threshold):
    rows = truth(boxes, 1) * [1, 0, 1, 1, 1, 1]
    found = as_txt(np.c_[rows, np.linspace(0.9, 0.01, boxes)])
    entry = yc.evaluate(found, as_set(rows)).classes[0]
    assert (entry.threshold is not None) == has_threshold
    assert (entry.precision, entry.recall) == (1, 1)


def test_the_range_of_a_threshold_keeps_f1_within_two_percent():
    rows = truth(100, 1) * [1, 0, 1, 1, 1, 1]
    scores = np.linspace(1, 0.01, 100).round(2) - 0.005
    entry = yc.evaluate(as_txt(np.c_[rows, scores]), as_set(rows)).classes[0]
    # With 97 of 100 found, F1 is 0.985. With 96 it is 0.9796.
    assert entry.threshold_range == pytest.approx((scores[99], scores[96]))


def test_a_long_table_shows_the_ten_worst_classes():
    rows = truth(30, 1)
    as_set(rows)
    rows[:, 1] = rows[:, 0]
    as_txt(rows, "set/labels/val")
    labels = write("set/data.yaml", f"train: images/val\nnames: {[f'kind{index}' for index in range(30)]}\n")
    out = run("evaluate", as_txt(np.c_[rows, np.full(30, 0.02)][:20]), "--labels", labels).out
    assert [line.split()[0] for line in out.splitlines() if line.startswith("kind")] == [
        f"kind{index}" for index in range(20, 30)
    ]


def test_labels_among_the_results_give_no_verdict():
    hybrid = as_txt(np.r_[np.c_[TRUTH, np.ones(len(TRUTH))], guessed(TRUTH)])
    result = yc.evaluate(hybrid, as_set(TRUTH), against=as_txt(guessed(TRUTH), "old"))
    assert codes(result.problems) == ["labels-in-results"]
    assert result.against.verdict == "unclear"


@pytest.mark.parametrize("predicts_it", [True, False])
def test_a_difficult_box_is_neither_missed_nor_false(predicts_it):
    box = "<bndbox><xmin>{0}</xmin><ymin>10</ymin><xmax>{1}</xmax><ymax>50</ymax></bndbox>"
    things = [f"<object><name>cat</name><difficult>{n}</difficult>{box}</object>" for n in (0, 1)]
    size = "<size><width>200</width><height>100</height></size>"
    write("set/a.xml", f"<annotation>{size}{things[0].format(10, 50)}{things[1].format(100, 150)}</annotation>")
    found = {"a.jpg": [[10, 10, 50, 50, 0.02, 0], *[[100, 10, 150, 50, 0.9, 0]] * (2 * predicts_it)]}
    result = yc.evaluate(found, "set", skip_difficult=True)
    assert (result.map, result.boxes) == (1, 1)
    assert yc.evaluate(found, "set").map < 0.9


def test_equal_results_are_said_to_score_the_same():
    found = as_txt(guessed(rows := truth()))
    assert "It scores the same as found" in run("evaluate", found, "--against", found, "--labels", as_set(rows)).out
