"""`--report`, as text and opened as a file in a real browser."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from datasets import coco_text, photos
from pages import data_of, pixels_of, settled, shown
from PIL import Image
from projects import lay_out
from support import TWO_HEADS, image, run, write

from yolo_cfgtool.report import sheet

AUDIT = "audit", "model.yaml", "--labels", "data.yaml", "--report", "r.html"
ODD_NAME = '</script><img src=x onerror="alert(1)">{{ 1 }}' + "w" * 90
ODD_FILE = "a #1 100%25 ü"


@pytest.fixture
def project():
    changes = {
        f"set/images/train/{ODD_FILE}.png": "image 1200x900",
        f"set/labels/train/{ODD_FILE}.txt": "2 0.75 0.25 0.01 0.01\n",
        "set/labels/train/b.txt": "0 0.5 0.5 0.2 0.2\n1 1.3 0.5 0.9 0.2\n",
        "set/labels/train/d.txt": "",
        "set/labels/val/e.txt": "0 0.500000 0.500000 0.200000 0.200000\n" * 2,
        "set/images/train/c.jpg": b"not an image",
        "data.yaml": f"train: set/images/train\nval: set/images/val\nnames: [cat, dog, '{ODD_NAME}']\n",
    }
    lay_out("yolo", changes)
    run(*AUDIT, status=1)


def test_the_worst_come_first_and_every_filter_counts_the_whole_set(project, visit):
    page = visit()
    assert set(shown(page)[:2]) == {"b", "c"} and page.inner_text("#count") == "7 of 7 images"
    assert shown(page, split="val") == ["e", "f"] and page.inner_text("#count") == "2 of 7 images"
    assert shown(page, problem="duplicate-row") == ["e"]
    assert shown(page, split="All", problem="All", class_="No boxes") == ["d"]
    assert shown(page, class_=ODD_NAME) == [ODD_FILE] and page.locator("img").count() == 0
    page.fill("input[name=name]", "VAL/")
    assert shown(page, class_="dog", view="Each box up close") == ["f"] * 3
    assert page.inner_text("#count") == "3 boxes in 1 of 7 images"


def test_filters_and_images_agree_after_going_back(project, visit):
    shown(page := visit(), split="val")
    visit(write("other.html", "<p>Another page"))
    page.go_back()
    assert page.input_value("select[name=split]") == "val" and shown(page) == ["e", "f"]


def test_a_crop_opens_its_image_from_disk_at_that_box_by_keyboard(project, visit):
    shown(page := visit(), view="Each box up close", order="Smallest box", class_=ODD_NAME)
    page.locator(".tile button").focus()
    page.keyboard.press("Enter")
    assert settled(page).strip() == "In train, 1200x900 pixels." and int(page.inner_text("#zoom")[5:-1]) > 1000
    page.keyboard.press("1")
    assert page.inner_text("#zoom") == "Zoom 100%"
    page.click("#copy")
    assert page.evaluate("getSelection().toString()") == f"set/images/train/{ODD_FILE}.png"
    page.keyboard.press("Escape")
    assert not page.locator("dialog").is_visible()


def test_a_page_that_is_sent_away_still_shows_pictures_and_says_so(project, visit):
    assert os.getcwd() not in Path("r.html").read_text("utf-8")
    os.renames("r.html", "far/away/r.html")
    shown(page := visit("far/away/r.html"), split="val")
    page.locator(".tile button").first.click()
    assert "cannot be loaded from disk" in settled(page) and "own picture of 160x160" in settled(page)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#path").endswith("f.jpg") and page.inner_text("#position") == "2 of 2"


@pytest.mark.parametrize("width", [320, 1400])
def test_nothing_is_cut_off(project, visit, width):
    page = visit()
    page.set_viewport_size({"width": width, "height": 700})
    shown(page, view="Each box up close", class_=ODD_NAME)
    too_wide = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length"
    assert page.eval_on_selector_all("html, figcaption, td, summary", too_wide) == 0


def stored_photo(kind, orientation):
    """A photo with a bright shape in one corner of its stored pixels."""
    pixels = np.full((120, 200), 60, np.uint8)
    pixels[12:48, 120:180] = 250
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    if kind == "deep.tiff":
        Image.frombytes("I;16B", (200, 120), (pixels.astype(">u2") * 256).astype(">u2").tobytes()).save(file, "TIFF")
    elif kind == "xmp.jpg":
        xmp = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'
        Image.fromarray(pixels).save(file, "JPEG", xmp=xmp.encode())
    else:
        Image.fromarray(pixels).save(file, Image.registered_extensions()[f".{kind}"], exif=exif)
    return file.getvalue()


def shape_in(pixels):
    """The centre and size of the bright shape, as shares of the sides."""
    rows, cols = np.nonzero(pixels > 200)
    low, high = np.array([cols.min(), rows.min()]), np.array([cols.max(), rows.max()]) + 1
    return np.r_[(low + high) / 2, high - low] / np.tile(pixels.shape[::-1], 2)


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("trainer", ["alexeyab", "pjreddie"])
def test_every_picture_is_turned_as_the_trainer_loads_it(visit, trainer, is_moved):
    cv2 = pytest.importorskip("cv2")
    kinds = [
        *((kind, turn) for kind in ("jpg", "png") for turn in range(1, 9)),
        ("webp", 6),
        ("deep.tiff", 1),
        ("xmp.jpg", 6),
    ]
    flags, shapes = cv2.IMREAD_GRAYSCALE | (cv2.IMREAD_IGNORE_ORIENTATION if trainer == "pjreddie" else 0), {}
    for kind, orientation in kinds:
        path = write(f"d/{orientation}{kind[0]}.{kind}", stored_photo(kind, orientation))
        shapes[path.as_posix()] = shape_in(loaded := cv2.imread(str(path), flags)), loaded.shape[1] / loaded.shape[0]
        write(path.with_suffix(".txt"), "0 {} {} {} {}\n".format(*shapes[path.as_posix()][0]))
    run(
        "audit",
        "--labels",
        write("train.txt", "\n".join(shapes)),
        "--trainer",
        trainer,
        "--report",
        "r.html",
        status=None,
    )
    os.rename("d", "gone" if is_moved else "d")
    page = visit()
    page.locator(".tile button").first.click()
    page.keyboard.press("b")
    for _ in kinds:
        assert ("cannot be loaded" in settled(page)) == (is_moved and "tiff" not in page.inner_text("#path"))
        screen = pixels_of(page).mean(axis=2)
        rows, cols = np.nonzero(screen > 50)
        expected, ratio = shapes.pop(page.inner_text("#path"))
        picture = screen[rows.min() : rows.max() + 1, cols.min() : cols.max() + 1]
        assert shape_in(picture) == pytest.approx(expected, abs=0.025), page.inner_text("#path")
        assert picture.shape[1] / picture.shape[0] == pytest.approx(ratio, 0.05)
        page.keyboard.press("ArrowRight")
    assert not shapes


def test_a_box_is_drawn_where_its_label_says(visit):
    write("d/a.jpg", stored_photo("jpg", 1))
    write("d/a.txt", "0 0.75 0.25 0.3 0.3\n")
    run("audit", "--labels", "d", "--report", "r.html", status=None)
    page = visit()
    page.locator(".tile button").click()
    settled(page)
    screen = pixels_of(page)
    is_orange = screen[..., 0] - screen[..., 2] > 200
    assert shape_in(is_orange * 255) == pytest.approx(shape_in(screen[..., 2]), abs=0.012)


def test_only_tiles_near_the_window_exist_and_the_last_can_be_reached(visit):
    files = {f"set/images/train/{index:04}.png": "image 16x16" for index in range(1200)}
    lay_out("yolo", files | {f"set/labels/train/{index:04}.txt": "0 0.5 0.5 0.5 0.5" for index in range(1200)})
    run(*AUDIT, status=None)
    page = visit()
    page.keyboard.press("End")
    page.locator(".tile", has_text="f.jpg").wait_for()
    assert page.locator(".tile").count() < 100 and page.inner_text("#count") == "1,206 of 1,206 images"


def test_past_its_limit_the_page_says_which_images_it_holds(project, monkeypatch):
    monkeypatch.setattr(sheet, "MOST_IMAGES", 5)
    run(*AUDIT, status=1)
    assert "holds 5 of the 7 images" in Path("r.html").read_text("utf-8")
    assert {"b", "c", "e", ODD_FILE} < {Path(image["path"]).stem for image in data_of()["images"]}


def test_the_page_stays_small_enough_to_send_and_embeds_the_rare_class():
    Image.effect_noise((420, 420), 90).convert("RGB").save(noise := io.BytesIO(), "JPEG")
    files = {f"set/images/train/z{index:03}.jpg": noise.getvalue() + b"%d" % index for index in range(300)}
    labels = {f"set/labels/train/z{index:03}.txt": f"{2 * (index == 299)} 0.5 0.5 0.3 0.3" for index in range(300)}
    lay_out("yolo", files | labels | {"data.yaml": "train: set/images/train\nval: set/images/val\nnames: [a, b, c]"})
    run(*AUDIT, status=None)
    embedded = {Path(image["path"]).stem for image in data_of()["images"] if "picture" in image}
    assert 14e6 < os.path.getsize("r.html") <= 15e6 and "z299" in embedded and len(embedded) < 300


def test_only_an_earlier_report_is_overwritten(project):
    run(*AUDIT, status=1)
    write("r.html", "<html>my own page")
    assert "would be lost" in run(*AUDIT, status=2).err and Path("r.html").read_text() == "<html>my own page"


def test_an_export_is_shown_before_it_is_prepared():
    meant = {Path(path).name: rows for path, rows in photos("export").items()}
    source = write("export/all.json", coco_text(meant)).absolute()
    out = run("audit", write("a.cfg", TWO_HEADS), "--labels", source, "--report", write("in/r.html", ""), status=1).out
    data = data_of("in/r.html")
    assert "prepare" in out and data["classes"][2]["name"] == "gear" and data["embedded"] == 6
    assert data["images"][0]["path"] == "../export/0.png" and os.getcwd() not in Path("in/r.html").read_text("utf-8")


def open_only_image(visit, folder="d"):
    run("audit", "--labels", folder, "--report", "r.html", status=None)
    page = visit()
    page.locator(".tile button").click()
    settled(page)
    return page


def test_a_box_under_a_screen_pixel_gets_a_marker(visit):
    Image.new("RGB", (4000, 3000)).save(write("d/a.jpg", ""))
    write("d/a.txt", "0 0.5 0.5 0.0015 0.002\n")
    page = open_only_image(visit)
    page.keyboard.press("Escape")
    screen = pixels_of(page, ".tile canvas")
    assert (screen[..., 0] - screen[..., 2] > 150).sum() > 30


def test_transparency_is_dropped_as_the_trainer_does(visit):
    Image.new("RGBA", (200, 120), (0, 200, 0, 0)).save(write("d/a.png", ""))
    write("d/a.txt", "0 0.2 0.2 0.1 0.1\n")
    page = open_only_image(visit)
    assert "transparency" in settled(page)
    assert pixels_of(page)[300, 600] == pytest.approx([0, 200, 0], abs=4)


def test_what_is_left_of_a_cut_off_jpeg_is_shown(visit):
    noise = np.random.default_rng(0).integers(0, 40, (400, 600, 3)) + np.array([0, 200, 0])
    Image.fromarray(noise.astype("u1")).save(path := write("d/a.jpg", ""))
    write(path, path.read_bytes()[: path.stat().st_size // 2])
    write("d/a.txt", "0 0.1 0.9 0.1 0.1\n")
    page = open_only_image(visit)
    assert "cut off" in settled(page)
    assert pixels_of(page)[60, 600] == pytest.approx([20, 220, 20], abs=25)


@pytest.mark.parametrize("family", ["darknet", "yolo"])
def test_a_missing_image_is_among_the_bad_ones(visit, family):
    for name in "abc":
        image(f"d/images/{name}.jpg", (64, 64))
        write(f"d/{'images' if family == 'darknet' else 'labels'}/{name}.txt", "0 0.5 0.5 0.2 0.2\n")
    write("d/images/b.jpg", "no image")
    os.remove("d/images/c.jpg")
    write("all.txt", "".join(f"./d/images/{name}.jpg\n" for name in "abc"))
    data = write("data.yaml", "train: all.txt\nval: all.txt\nnames: [a]")
    if family == "darknet":
        data = write("obj.data", f"classes=1\ntrain=all.txt\nnames={write('obj.names', 'a')}\nbackup=.\n")
    run("audit", "--labels", data, "--report", "r.html", status=1)
    page = visit()
    page.click("a[href='#problem=bad-image']")
    assert set(shown(page)) == {"b", "c"}


def test_back_closes_the_viewer_and_escape_leaves_no_step_behind(project, visit):
    visit(write("other.html", "<p>Another page"))
    shown(page := visit(), split="val")
    page.locator(".tile button").first.click()
    page.go_back()
    page.locator("dialog").wait_for(state="hidden")
    assert shown(page) == ["e", "f"]
    page.locator(".tile button").first.click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    page.locator("button[aria-label$='f.jpg']:focus").wait_for()
    page.go_back()
    assert page.url.endswith("other.html")


def test_a_link_keeps_the_other_filters_and_clear_drops_them(project, visit):
    shown(page := visit(), split="val")
    page.click("text=Go to the images")
    page.click("table >> text=dog")
    assert shown(page) == ["f"]
    assert page.input_value("select[name=split]") == "val"
    page.click("text=Clear")
    assert page.inner_text("#count") == "7 of 7 images"


def test_each_class_has_a_colour_of_its_own_in_the_key(visit):
    image("d/a.jpg", (300, 300))
    write("d/a.txt", "".join(f"{index} 0.5 0.5 0.2 0.2\n" for index in range(30)))
    page = open_only_image(visit)
    colours = "(keys) => keys.map((key) => getComputedStyle(key, '::before').backgroundColor)"
    in_gallery = page.eval_on_selector_all("#gallery .key", colours)
    assert len(set(in_gallery)) == 30
    assert page.eval_on_selector_all("#viewer .key", colours) == in_gallery


def test_resizing_keeps_the_place(visit):
    files = {f"set/images/train/{index:04}.png": "image 16x16" for index in range(400)}
    lay_out("yolo", files | {f"set/labels/train/{index:04}.txt": "0 0.5 0.5 0.5 0.5" for index in range(400)})
    run(*AUDIT, status=None)
    page = visit()
    page.evaluate("scrollTo(0, 15000)")
    page.wait_for_timeout(300)
    in_view = """(tiles) => tiles.filter((tile) => {
        const { top } = tile.getBoundingClientRect();
        return top >= 0 && top < innerHeight;
    }).map((tile) => tile.querySelector("code").textContent)"""
    first = page.eval_on_selector_all(".tile", in_view)[0]
    for width in 1000, 500, 1500:
        page.set_viewport_size({"width": width, "height": 720})
        page.wait_for_timeout(300)
        assert first in page.eval_on_selector_all(".tile", in_view)
