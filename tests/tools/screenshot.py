"""Makes docs/page.png from the bundled sample: python -m tests.tools.screenshot"""

import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.rigs.browser import chromium
from tests.rigs.newsroom import newsroom, serving

HEIGHT, MARGIN = 820, 20
VIEWS = (("", 1000, "light"), ("recording-1", 375, "dark"))


def main():
    width = sum(width + MARGIN for _, width, _ in VIEWS) + MARGIN
    sheet, left = Image.new("RGB", (width, HEIGHT + 2 * MARGIN), "#d9d1c3"), MARGIN
    with tempfile.TemporaryDirectory() as folder, serving(newsroom(folder)) as box, chromium() as browser:
        for name, width, scheme in VIEWS:
            page = browser.new_page(viewport={"width": width, "height": HEIGHT}, color_scheme=scheme)
            page.goto(box.page + name)
            if not name:
                page.locator("a.play").nth(1).click()
                page.locator("a.play.sounding").wait_for()
                page.wait_for_timeout(3000)
            sheet.paste(Image.open(BytesIO(page.screenshot())), (left, MARGIN))
            left += width + MARGIN
    sheet.save(Path(__file__).parents[2] / "docs" / "page.png", optimize=True)


if __name__ == "__main__":
    main()
