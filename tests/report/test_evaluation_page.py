"""The pages of `evaluate` and `predict`, in a real browser."""

import numpy as np
import pytest
from pages import data_of, pixels_of, settled, shown
from scored import as_json, as_set, as_txt, coco_labels, coco_results, guessed, truth
from support import FIXTURES, SAMPLE, run, write

from yolo_cfgtool.report import evaluation_sheet

# Each image has a bolt, a nut and a gear. Rows are image, class, left, top, width and height.
LABELS = np.array([[image, place, 20 + 150 * place, 40, 80, 80] for image in range(12) for place in range(3)], float)
COUNTS = {
    "missed": 3,
    "background": 3,
    "likely label error": 1,
    "wrong class": 2,
    "loose box": 1,
    "loose and wrong class": 1,
    "duplicate": 1,
}


def predictions():
    found = np.c_[LABELS, np.full(len(LABELS), 0.9)]
    found[[1, 4], 1] = 0  # two nuts are called bolts
    found[6, 2] += 40  # loose
    found[9, 1:3] = 2, 60  # loose, and a gear
    extra = [
        [5, 0, 22, 40, 80, 80, 0.9],  # a second box
        [6, 1, 20, 200, 40, 40, 0.95],  # far from any label
        [7, 1, 95, 115, 40, 40, 0.95],  # touches one
        [8, 1, 20, 200, 40, 40, 0.4],
    ]
    found[-1, 6] = 0.4
    return np.r_[np.delete(found, [12, 13], axis=0), extra]


@pytest.fixture
def page(visit):
    run("evaluate", as_txt(predictions()), "--labels", as_set(LABELS), "--report", "r.html")
    return visit()


def counts_on(page):
    return {link.get_attribute("data-tag"): int(link.inner_text()) for link in page.locator("[data-tag]").all()}


def rows_of(page, table):
    return [row.locator("th, td").all_inner_texts() for row in page.locator(f"{table} tr").all()]


def test_each_kind_has_its_count_and_its_filter(page):
    assert counts_on(page) == COUNTS
    shown(page, view="Each box up close")
    for tag, count in COUNTS.items():
        page.click(f"[data-tag='{tag}']")
        assert len(shown(page)) == count


def test_a_wrong_class_is_one_mistake_and_is_shown_with_its_label(page):
    assert shown(page, problem="wrong class") == ["p0", "p1"]
    assert "bolt 0.90, should be nut" in page.inner_text(".tile")
    assert "p0" not in shown(page, problem="missed")


def test_the_worst_image_comes_first(page):
    assert shown(page)[:2] == ["p3", "p4"]


def test_the_matrix_leads_to_the_images_of_a_cell(page):
    assert rows_of(page, "#matrix") == [
        ["", "bolt", "nut", "gear", "missed"],
        ["bolt", "9", "", "", "2"],
        ["nut", "2", "9", "", "1"],
        ["gear", "", "", "12", ""],
        ["background", "", "3", "", ""],
    ]
    page.click("[title='nut taken for bolt']")
    assert shown(page) == ["p0", "p1"]
    page.click("[title='bolt: missed']")
    assert shown(page) == ["p3", "p4"]


def test_counts_rates_and_pictures_follow_the_threshold(page):
    assert page.input_value("#threshold") == "0.4"
    assert "p8" in shown(page, problem="background")
    page.locator("#slider").fill("0.6")
    assert counts_on(page) == COUNTS | {"missed": 4, "background": 2}
    assert shown(page) == ["p6", "p7"]
    assert set(page.locator(".threshold").all_inner_texts()) == {"0.600"}
    assert rows_of(page, "#classes tbody")[-1][-2:] == [f"{11 / 12:.3f}"] * 2
    assert float(page.get_attribute("circle[data-class='2']", "cx")) == pytest.approx(100 * 11 / 12)
    page.reload()
    assert counts_on(page)["missed"] == 4


def test_the_viewer_stresses_what_the_filters_ask_for(page):
    def right_boxes_in_view():
        page.locator(".tile button").first.click()
        settled(page)
        count = (np.abs(pixels_of(page) - [47, 214, 160]).max(axis=2) < 10).sum()
        page.keyboard.press("Escape")
        page.locator(".tile button:focus").wait_for()
        return count

    page.fill("input[name=name]", "p0")
    assert right_boxes_in_view() > 100
    shown(page, problem="wrong class")
    assert right_boxes_in_view() == 0


def test_the_table_starts_with_the_worst_class_sorts_and_links(page):
    def names():
        return [row[0] for row in rows_of(page, "#classes tbody")]

    assert names() == ["bolt", "nut", "gear"]
    page.click("#classes >> text=AP50:95")
    assert names() == ["gear", "nut", "bolt"]
    page.click("#classes button >> text=class")
    assert names() == ["bolt", "gear", "nut"]
    page.click("#classes >> text=gear")
    assert page.input_value("select[name=class]") == "2"


def test_the_commands_figures_are_on_the_page_and_fit_in_1280_pixels(visit):
    rows = truth()
    arguments = as_txt(guessed(rows)), "--against", as_txt(guessed(rows, 0.2), "old"), "--labels", as_set(rows)
    printed = run("evaluate", *arguments, "--report", "r.html").out
    page = visit()
    figures = {word.strip("().,") for word in printed.split() if any(map(str.isdigit, word))}
    assert not [figure for figure in figures if figure not in page.inner_text("body")]
    too_wide = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
    assert page.eval_on_selector_all("html, .scrolls", too_wide) == 0


def test_class_names_stay_text(visit):
    name = "<img src=x>{label}$&"
    as_set(LABELS)
    data = write("set/data.yaml", f"val: images/val\nnames: [bolt, '{name}', gear]\n")
    run("evaluate", as_txt(predictions()), "--labels", data, "--report", "r.html")
    shown(page := visit(), problem="wrong class")
    assert f"should be {name}" in page.inner_text(".tile")
    assert page.locator("img").count() == 0


def test_with_too_many_predictions_the_threshold_stops_where_they_are_left_out(visit, monkeypatch):
    monkeypatch.setattr(evaluation_sheet, "MOST_PREDICTIONS", 10)
    found = guessed(rows := truth())
    run("evaluate", as_txt(found), "--labels", as_set(rows), "--report", "r.html")
    lowest = float(visit().get_attribute("#slider", "min"))
    assert lowest > 0
    assert sum(image["count"] for image in data_of()["images"]) == len(rows) + (found[:, 6] >= lowest).sum()


def test_results_with_cocos_ids_are_shown_on_their_images():
    as_set(rows := truth(3))
    labels = as_json(coco_labels(rows), "set/images/val/all.json")
    run("evaluate", as_json(coco_results(guessed(rows))), "--labels", labels, "--report", "r.html")
    assert data_of()["embedded"] == 3
    assert data_of()["images"][0]["path"].startswith("set/images/val/p")


def test_the_page_of_predict_shows_the_least_certain_first_and_no_split(visit):
    arguments = FIXTURES / "trained" / "dn-csp.weights", SAMPLE.with_name("images")
    run("predict", *arguments, "--report", "r.html")
    page = visit()
    assert page.inner_text("#count") == "20 of 20 images"
    assert "model-labelled" in page.inner_text("header")
    assert page.inner_text(".tile figcaption").splitlines()[1].split()[0].isdigit()
