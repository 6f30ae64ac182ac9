"""Drives a report in headless Chromium. Usage: report.py ABBE [SCREENSHOT.png]"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

NAME = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"

# The left half of the image is a lamp of radiance 2, and the right half a noisy floor.
SCENE = """
film = { resolution = [32, 32], filter = "box" }
camera = { position = [0, 0, 1], look_at = [0, 0, 0], fov = 90 }
integrator = { type = "naive", sampling = "uniform" }
lights = [{ type = "constant", radiance = [1, 1, 1] }]
shapes = [
  { type = "rectangle", transform = [{ scale = 2 }] },
  { type = "rectangle", transform = [{ translate = [-1, 0, 0.001] }], emission = [2, 2, 2] },
]
"""

EXPERIMENT = f"""
title = '''{NAME}'''
scenes = ["scene.toml"]
seeds = 3
spp = [1, 4]
exposure = 0.25
variants = [{{ name = '''{NAME}''', set.sampler.type = "independent" }}, {{ name = "sobol" }}]
"""


def colour(page: Page, x: float, y: float) -> list[int]:
    """At a place on the canvas, given from 0 to 1."""
    script = "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]"
    return page.eval_on_selector("canvas", script, [x, y])[:3]


def near(actual: list[int], level: float) -> bool:
    return all(abs(value - level) <= 2 for value in actual)


def check(page: Page) -> None:
    def picture() -> str:
        return page.eval_on_selector("canvas", "c => c.toDataURL()")

    def chosen() -> str:
        return page.inner_text("[aria-pressed=true]")

    assert page.title() == NAME and page.inner_text("h1") == NAME and chosen() == NAME
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert page.locator("svg").count() == 5

    # 2 × 0.25 is 188 in sRGB, and half of it 137.
    assert near(colour(page, 0.25, 0.5), 188)
    page.fill("[name=stops]", "-1")
    assert near(colour(page, 0.25, 0.5), 137)
    page.fill("[name=stops]", "0")

    first = picture()
    page.click("canvas", position={"x": 110, "y": 110})
    values = page.inner_text("output").split("pixel 5,5: ")[1].split()
    assert len(values) == 3 and all(abs(float(value) - 2) < 0.1 for value in values), values
    page.keyboard.press("ArrowRight")
    assert chosen() == "sobol" and picture() != first
    page.keyboard.down(" ")
    assert chosen() == "reference"
    page.keyboard.up(" ")
    page.keyboard.press("ArrowLeft")
    assert picture() == first

    for mode in ["flip", "relmse", "difference"]:
        page.select_option("[name=mode]", mode)
        lamp, floor = (sum(sum(colour(page, x, y / 16)) for y in range(16)) for x in (0.1, 0.9))
        assert floor > 2 * lamp, (mode, lamp, floor)
    page.select_option("[name=mode]", "image")

    # Zooming in on the lamp leaves only the lamp, and a drag brings the floor back.
    page.hover("canvas", position={"x": 100, "y": 300})
    for _ in range(8):
        page.mouse.wheel(0, -100)
    page.wait_for_function("() => document.querySelector('[name=zoom]').value === '2'")
    assert near(colour(page, 0.95, 0.5), 188)
    for _ in range(3):
        page.drag_and_drop("canvas", "canvas", source_position={"x": 600, "y": 300}, target_position={"x": 20, "y": 300})
    assert not all(near(colour(page, 0.95, y / 8), 188) for y in range(8))

    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "scene.toml").write_text(SCENE)
        (folder / "experiment.toml").write_text(EXPERIMENT)
        command = [Path(sys.argv[1]).resolve(), "run", "experiment.toml", "-o", "out"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        report = Path(shutil.copy(folder / "out/report.html", folder))

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        faults: list[object] = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.goto(report.as_uri())
        if len(sys.argv) > 2:
            page.screenshot(path=sys.argv[2], full_page=True)
        check(page)
        assert not faults, faults
        print("The report works in Chromium.")


if __name__ == "__main__":
    main()
