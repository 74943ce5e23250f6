"""The report, clicked on in a real browser."""

import json
import os
import shutil
import subprocess
import time

import pytest

from av_tracker.tracking import Extras, track

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
ODD_NAME = "<img src=x onerror=alert(1)> & $name"


class Browser:
    """Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

    def __init__(self, profile):
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --mute-audio --remote-debugging-pipe"
        flags += " --window-size=1400,1000" + " --no-sandbox" * (os.geteuid() == 0)
        on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*on_pipes, CHROMIUM, *flags.split(), f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session, self.events = {}, []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params} | self.session
        os.write(self.process.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) not in b"\0":
                text += byte
            if "id" in (message := json.loads(text)):
                return message["result"]
            self.events.append(message)

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get("value")

    def wait(self, script):
        deadline = time.monotonic() + 60
        while self.value(script) is not True:
            assert time.monotonic() < deadline, script
            time.sleep(0.05)

    def click(self, selector, across=0.5):
        box = self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def close(self):
        self.process.terminate()
        self.process.communicate()


@pytest.fixture(scope="module")
def report(talk_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(talk_folder, folder / ODD_NAME)
    track(folder / ODD_NAME, folder / "out", extras=Extras(report=True))
    return folder / "out" / "report.html"


@pytest.fixture(scope="module")
def page(report, tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("there is no Chromium on the PATH")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    try:
        browser.call("Network.enable")
        browser.call("Runtime.enable")
        alone = shutil.copy(report, tmp_path_factory.mktemp("alone"))
        browser.call("Page.navigate", url=f"file://{alone}")
        browser.wait("document.querySelector('video')?.readyState >= 2")
        yield browser
    finally:
        browser.close()


def test_the_report_leaves_no_video_or_voice_beside_it(report):
    assert {path.suffix for path in report.parent.iterdir()} == {".csv", ".html", ".json", ".png", ".rttm"}


def test_the_page_fetches_nothing_and_raises_nothing(page):
    urls = [e["params"]["request"]["url"] for e in page.events if e["method"] == "Network.requestWillBeSent"]
    assert [url[-11:] for url in urls if not url.startswith(("data:", "blob:"))] == ["report.html"]
    assert not [event for event in page.events if event["method"] == "Runtime.exceptionThrown"]
    assert page.value("video.duration") == pytest.approx(8, abs=0.3)


def test_a_recordings_name_stays_text(page):
    assert page.value("document.querySelector('h1').textContent") == ODD_NAME


def test_the_health_of_each_input_is_listed(page):
    text = page.value("document.querySelector('table').innerText")
    assert "320 x 240, 15.0 Hz" in text
    assert "0.0 s lost" in text
    assert text.count("dBFS") == 8


def test_a_click_on_the_maps_moves_video_and_cursor_there(page):
    page.click("#plot", across=0.75)
    page.wait("Math.abs(video.currentTime - 6) < 0.1 && Math.abs(parseFloat(cursor.style.left) - 75) < 1")


def test_a_click_on_an_utterance_plays_it_and_the_cursor_follows(page):
    assert page.value("document.querySelectorAll('.lane').length") == 1
    page.click(".lane button")
    page.wait("voice.currentTime > 0.2 && video.played.length > 0 && video.played.end(0) > 1.7")
    assert page.value("voice.duration") == pytest.approx(3, abs=0.8)
    page.wait("voice.ended && video.paused && !video.muted")
    page.wait("Math.abs(parseFloat(cursor.style.left) - 100 * video.currentTime / duration) < 1")
