"""`audit --report`, as text and in a real browser."""

import io
import re
import shutil
from pathlib import Path

import pytest
from datasets import coco_text, photos
from PIL import Image, ImageDraw
from projects import lay_out
from support import TWO_HEADS, needs, run, write

AUDIT = "audit", "model.yaml", "--labels", "data.yaml", "--report", "r.html"
ODD_NAME = '<img src=x onerror="alert(1)">$x'


@pytest.fixture
def project():
    """Image a is stored on its side. Upright, it has a red shape where its one box is."""
    upright = Image.new("RGB", (300, 200), "grey")
    ImageDraw.Draw(upright).rectangle((180, 20, 269, 79), "red")
    exif = Image.Exif()
    exif[274] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(stored := io.BytesIO(), "JPEG", exif=exif)
    changes = {
        "set/images/train/a.jpg": stored.getvalue(),
        "set/labels/train/a.txt": "0 0.75 0.25 0.3 0.3\n",
        "set/labels/train/b.txt": "0 0.5 0.5 0.2 0.2\n1 1.3 0.5 0.9 0.2\n",
        "set/labels/val/e.txt": "0 0.500000 0.500000 0.200000 0.200000\n" * 2,
        "set/images/train/c.jpg": b"not an image",
        "data.yaml": f"train: set/images/train\nval: set/images/val\nnames: [cat, '{ODD_NAME}']\n",
    }
    lay_out("yolo", changes)
    run(*AUDIT, status=1)


@pytest.fixture
def page(project):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = browser.new_page(), []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith("data:") or trouble.append(request.url))
        page.goto(address := Path("r.html").absolute().as_uri())
        yield page
        assert trouble == [address]


def shown(page):
    return [Path(path).stem for path in page.locator(".cards .card:visible .path").all_inner_texts()]


@needs("chromium")
def test_the_worst_come_first_and_the_filters_work(page):
    assert set(shown(page)[:2]) == {"b", "c"} and len(shown(page)) == 6
    assert page.locator(".placeholder").count() == 1 and page.locator(".lost rect").count() == 2
    page.get_by_label("Split").first.select_option("val")
    assert sorted(shown(page)) == ["e", "f"]
    page.get_by_label("Split").first.select_option("train")
    page.locator("select[name=classes]").select_option(label=ODD_NAME)
    assert sorted(shown(page)) == ["b", "c", "d"] and page.locator(".class-row:visible").count() == 1
    page.locator("select[name=codes]").select_option(index=1)
    assert len(shown(page)) < 2 and page.locator("img").count() == 0


@needs("chromium")
def test_an_enlarged_box_lies_on_its_shape(page):
    page.locator(".card", has_text="a.jpg").click()
    box = page.locator("dialog rect").bounding_box()
    screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")

    def is_red(across, down):
        red, green, _ = screen.getpixel((box["x"] + across * box["width"], box["y"] + down * box["height"]))
        return red > 200 and green < 60

    assert all(is_red(across, down) for across in (0.07, 0.93) for down in (0.1, 0.9))
    assert not any(is_red(*point) for point in ((-0.07, 0.5), (1.07, 0.5), (0.5, -0.1), (0.5, 1.1)))
    page.keyboard.press("Escape")
    assert not page.locator("dialog").is_visible()


@needs("chromium")
def test_a_phone_needs_no_scrolling_sideways(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_only_an_earlier_report_is_overwritten(project):
    run(*AUDIT, status=1)
    write("r.html", "<html>my own page")
    assert "would be lost" in run(*AUDIT, status=2).err and Path("r.html").read_text() == "<html>my own page"


def test_an_export_is_shown_before_it_is_prepared():
    meant = {Path(path).name: rows for path, rows in photos("export").items()}
    source = write("export/all.json", coco_text(meant))
    out = run("audit", write("a.cfg", TWO_HEADS), "--labels", source, "--report", "r.html", status=1).out
    text = Path("r.html").read_text("utf-8")
    assert "prepare" in out and "gear" in text and text.count('class="card"') == 6


def test_the_page_has_a_limit_whatever_the_images():
    Image.effect_noise((640, 640), 90).convert("RGB").save(noise := io.BytesIO(), "JPEG")
    rows = "".join(f"{index % 2} 0.5 0.5 0.{index + 1:02} 0.3\n" for index in range(60))
    files = {f"set/images/train/{index}.jpg": noise.getvalue() for index in range(400)}
    lay_out("yolo", files | {f"set/labels/train/{index}.txt": rows + rows[:20] * (index % 2) for index in range(400)})
    run(*AUDIT, status=None)
    text = Path("r.html").read_text("utf-8")
    assert 100 < len(set(re.findall(r"train.\d+\.jpg", text))) <= 300 and len(text) < 15e6
