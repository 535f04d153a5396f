"""Writes docs/report.png: the report of the sample, with two faults planted. Needs Chromium and the test extra."""

import os
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import yolo_cfgtool as yc
from yolo_cfgtool.cli import main

DOCS = Path(__file__).resolve().parent
FIXTURES = DOCS.parent / "fixtures"

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
    yc.prepare(FIXTURES / "model.yaml", FIXTURES / "sample" / "coco.json", Path(scratch, "job"))
    os.chdir(Path(scratch, "job"))
    first, second = sorted(Path("labels", "train").iterdir())[:2]
    first.write_text("".join(first.read_text().splitlines(keepends=True)[:5]) + "1 1.05 0.5 0.4 0.3\n")
    second.write_text(second.read_text() + second.read_text().splitlines(keepends=True)[0])
    main(["audit", "model.yaml", "--labels", "data.yaml", "--report", "report.html"])
    page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
        viewport={"width": 1000, "height": 520}
    )
    page.goto(Path("report.html").absolute().as_uri())
    page.locator("#gallery").evaluate("(gallery) => gallery.scrollIntoView()")
    page.wait_for_timeout(1000)
    page.screenshot(path="report.png")
    Image.open("report.png").convert("RGB").quantize(128).save(DOCS / "report.png", optimize=True)
    os.chdir(DOCS)
