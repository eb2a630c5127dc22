"""Driving review pages in a real browser, as a person would."""

import shutil
from contextlib import contextmanager

import pytest

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_SHOWN = "video.readyState >= 2 && !video.seeking && position.textContent !== ''"


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_OFFLINE)


class Reviewer:
    """One tab of a browser that remembers nothing from other tests."""

    def __init__(self, browser):
        self.context = browser.new_context(viewport={"width": 1280, "height": 760}, offline=True)
        self.page, self.errors = self.context.new_page(), []
        self.page.set_default_timeout(20_000)
        self.page.on("pageerror", self.errors.append)

    def open(self, path):
        self.page.goto(path.as_uri())
        self.settle()

    def settle(self):
        self.page.wait_for_function(_SHOWN)

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def name(self, text, finish="Enter"):
        self.press("n")
        self.page.keyboard.insert_text(text)
        self.press(finish)

    def click(self, command):
        self.page.click(f"[data-command={command}]")

    @property
    def frame(self):
        return int(self.page.inner_text("#position").split()[-1])

    def on_video(self, x, y):
        """The place on screen of a point that is given in fractions of the frame."""
        box = self.page.locator("#video").bounding_box()
        width, height = self.page.evaluate("[video.videoWidth, video.videoHeight]")
        scale = min(box["width"] / width, box["height"] / height)
        centre_x, centre_y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return centre_x + (x - 0.5) * width * scale, centre_y + (y - 0.5) * height * scale

    def on_timeline(self, share, y_px=55):
        box = self.page.locator("#timeline").bounding_box()
        return box["x"] + share * box["width"], box["y"] + y_px

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)
        mouse.up()

    def save(self):
        """Saves the open tab's table, and puts it where the page says."""
        with self.page.expect_download() as started:
            self.press("Control+s")
        download = started.value
        path = f"{self.page.inner_text('#save-folder')}/{download.suggested_filename}"
        download.save_as(path)
        return path
