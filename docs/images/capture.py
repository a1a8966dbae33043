"""Take the manual's pictures from the Adult report: `python docs/images/capture.py [REPORT]`."""

import shutil
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

FIGURES = {
    "graph": "What affects what",
    "waterfall": "From the gap to its parts",
    "effects": "What each decision does",
    "pairs": "Difference in chance against distance",
}
MARGIN = 16


def main(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1040, "height": 800}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        spans = {
            "opening": (page.locator(".brand"), page.locator(".terms").first),
            "findings": (page.locator("#findings h2"), page.locator("article").nth(2)),
        }
        for name, title in FIGURES.items():
            spans[name] = (page.locator("figure", has_text=title).first,) * 2
        for name, elements in spans.items():
            first, last = (element.bounding_box() for element in elements)
            clip = {
                "x": first["x"] - MARGIN,
                "y": first["y"] - MARGIN,
                "width": first["width"] + 2 * MARGIN,
                "height": last["y"] + last["height"] - first["y"] + MARGIN + 6,
            }
            image = Image.open(BytesIO(page.screenshot(clip=clip, full_page=True)))
            small = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
            small.save(Path(__file__).with_name(f"report-{name}.png"), optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "results/report.html"))
