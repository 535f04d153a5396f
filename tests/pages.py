"""Reads a report: its data, or what a browser shows."""

import io
import json
import re
from pathlib import Path

import numpy as np
from PIL import Image


def data_of(path="r.html"):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(path).read_text("utf-8"))[1])


def shown(page, **filters):
    for name, label in filters.items():
        page.select_option(f"select[name={name.rstrip('_')}]", label=label)
    page.locator("#grid").scroll_into_view_if_needed()
    return [Path(path).stem for path in page.locator(".tile code").all_inner_texts()]


def settled(page):
    """Waits until the viewer has tried the file, and returns what it says of it."""
    page.wait_for_timeout(50)
    page.locator("#source", has_text="In ", has_not_text="Loading").wait_for()
    return page.inner_text("#source")


def pixels_of(page, selector="#stage"):
    screen = Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("RGB")
    return np.asarray(screen, int)[5:-5, 5:-5]
