import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("data:", "file:")) or trouble.append(request.url))
    yield lambda path="r.html": (page.goto(Path(path).absolute().as_uri()), page)[1]
    page.close()
    assert not trouble
