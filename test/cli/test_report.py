"""The report, clicked on in a real browser."""

import io
import re
import shutil
from base64 import b64decode
from contextlib import closing
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from av_localization.core.geometry import Pose
from av_tracker.core.estimates import Estimate, Track
from av_tracker.outputs.maps import DirectionMaps
from av_tracker.outputs.palette import COLOURS
from av_tracker.outputs.report.activity import Activity
from av_tracker.outputs.report.page import LONGEST_S, Report
from av_tracker.outputs.tables import SpeechTable
from av_tracker.tracking import Extras, track
from browser import CHROMIUM, Browser

ODD_NAME = "<img src=x onerror=alert(1)> & $name"
STOPPED = "voice.paused && video.paused && !document.querySelector('.playing')"


@pytest.fixture(scope="module")
def report(talk_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(talk_folder, folder / ODD_NAME)
    track(folder / ODD_NAME, folder / "out", extras=Extras(report=True))
    return folder / "out" / "report.html"


@pytest.fixture(scope="module")
def long_report(tmp_path_factory):
    """Two hours. Of each 12 s, person 1 speaks for 6 and person 2 for 2. Radio 3 speaks 2 s; 40 pass."""
    folder, activity = tmp_path_factory.mktemp("long"), Activity()
    with (
        closing(SpeechTable(folder / "speech.rttm", "long", 0.4)) as speech,
        closing(DirectionMaps(folder / "tracks.png", 0.0)) as maps,
    ):
        for step in range(1, 10 * LONGEST_S + 1):
            speaks = [10 <= step % 120 < 70, 80 <= step % 120 < 100]
            tracks = [Track(n + 1, n / 2, 0, 1, on, 1, on) for n, on in enumerate(speaks)] + [
                Track(3, -1, 0, 1, 1, step <= 20, step <= 20)
            ]
            tracks += [Track(4 + step // 1800, 2, 0, 1, 0, 0, 0)] * (30 <= step % 1800 < 60)
            estimate = Estimate(step / 10, Pose(), None, tuple(tracks))
            for output in (speech, activity, *[maps] * (step % 20 == 0)):
                output.take(estimate)
    with av.open(str(folder / "annotated.mp4"), "w") as file:
        stream = file.add_stream("libx264", 1, {"preset": "ultrafast"}, width=64, height=48)
        for second in range(LONGEST_S):
            file.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((72, 64), second % 256, "u1"), "yuv420p"))
            )
        file.mux(stream.encode())
    Report(folder, "long", LONGEST_S, speech.turns, activity, {}, {}, ["<b>A fault</b>"]).write()
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("there is no Chromium on the PATH")
    with closing(Browser(tmp_path_factory.mktemp("profile"))) as browser:
        browser.call("Network.enable")
        browser.call("Runtime.enable")
        yield browser
        assert not [event for event in browser.events if event["method"] == "Runtime.exceptionThrown"]


@pytest.fixture
def page(browser, report):
    return browser.open(report)


@pytest.fixture
def playing(page):
    """The page, with a clip that would never end by itself."""
    page.value("voice.loop = video.loop = true; video.playbackRate = 0.25")
    page.click(".lane button")
    page.wait("voice.currentTime > 0 && !video.seeking && !video.paused")
    return page


def media(report, name):
    pieces = re.findall(rf'data-media="({name})">([^<]*)<', report.read_text())
    return [(key, io.BytesIO(b64decode(data))) for key, data in pieces]


def shot(page, selector):
    box = page.box(selector)
    clip = {key: box[key] for key in ("x", "y", "width", "height")} | {"scale": 1}
    data = page.call("Page.captureScreenshot", clip=clip)["data"]
    return np.asarray(Image.open(io.BytesIO(b64decode(data))).convert("RGB"), int)


def test_the_report_leaves_no_video_or_voice_beside_it(report):
    assert {path.suffix for path in report.parent.iterdir()} == {".csv", ".html", ".json", ".png", ".rttm"}


def test_the_page_fetches_nothing(browser, report, tmp_path):
    browser.events.clear()
    shutil.copy(report, tmp_path)
    page = browser.open(tmp_path / report.name)
    urls = [e["params"]["request"]["url"] for e in page.events if e["method"] == "Network.requestWillBeSent"]
    assert [url[-11:] for url in urls if not url.startswith(("data:", "blob:"))] == ["report.html"]
    assert page.value("video.duration") == pytest.approx(8, abs=0.3)


def test_a_recordings_name_stays_text(page):
    assert page.each("h1", "it.textContent") == [ODD_NAME]


def test_the_health_of_each_input_is_listed_and_a_healthy_page_has_no_warning(page):
    (text,) = page.each("table")
    assert "320 x 240, 15.0 Hz" in text and "0.0 s lost" in text and text.count("dBFS") == 8
    assert not page.each("#faults, .note")


def test_the_talker_has_a_face_and_the_music_is_named_as_another_source(page, talk_folder):
    assert re.fullmatch(r"Person \d+ at 1\d°", page.each(".speaker b")[0])
    assert re.fullmatch(r"[45]\.\d s · 100% of the talk · 2 turns", *page.each(".speaker .facts"))
    assert re.match(r"Other source \d+ at −[23]\d°", page.each(".other b")[0])
    red, green, blue = shot(page, ".speaker img.face")[20:28, 18:30].mean(axis=(0, 1))
    assert red > green > blue and red > 1.2 * blue
    assert page.each("#key i", "getComputedStyle(it).borderTopColor") == [f"rgb{c}" for c in COLOURS.values()]


def test_a_click_on_the_axis_the_maps_or_a_person_goes_there(page):
    page.click(".speaker .who")
    page.wait("Math.abs(video.currentTime - 1.5) < 0.4")
    page.click("#axis", across=0.25)
    page.wait("Math.abs(video.currentTime - 2) < 0.1")
    page.value("plot.scrollIntoView()")
    page.click("#plot", across=0.75)
    page.wait("Math.abs(video.currentTime - 6) < 0.1 && Math.abs(parseFloat(cursor.style.left) - 75) < 1")


def test_a_click_on_a_turn_plays_it_to_its_end_and_the_cursor_follows(page):
    page.click(".lane button")
    page.wait("voice.currentTime > 0.2 && video.played.length > 0 && video.played.end(0) > 1.7")
    assert page.value("voice.duration") == pytest.approx(3, abs=0.8)
    page.wait(f"voice.ended && {STOPPED}")
    page.wait("Math.abs(parseFloat(cursor.style.left) - 100 * video.currentTime / duration) < 1")


@pytest.mark.parametrize("how", ["second click", "escape", "seek", "pause"])
def test_a_clip_stops_and_the_video_has_its_own_sound_again(playing, how):
    playing.value("var meter = videoGain.context.createAnalyser(), wave = new Float32Array(512)")
    playing.value("videoGain.connect(meter)")
    playing.value("var heard = () => meter.getFloatTimeDomainData(wave) || wave.some(Boolean)")
    playing.wait("videoGain.gain.value === 0 && !heard()")
    {
        "second click": lambda: playing.click(".playing"),
        "escape": lambda: playing.press("Escape"),
        "seek": lambda: playing.value("video.currentTime = 6"),
        "pause": lambda: playing.value("video.pause()"),
    }[how]()
    playing.wait(STOPPED)
    playing.value("video.playbackRate = 1; video.play()")
    playing.wait("heard()")


def test_a_clip_obeys_the_players_volume_and_mute_and_leaves_them_alone(playing):
    assert playing.value("[video.muted, voice.muted]") == [False, False]
    playing.value("video.volume = 0.25; video.muted = true")
    playing.wait("voice.volume === 0.25 && voice.muted")
    playing.click(".lane button:last-child")
    playing.wait("!voice.paused && video.currentTime > 4")
    playing.press("Escape")
    assert playing.value("[video.muted, video.volume, voice.muted, voice.volume]") == [True, 0.25] * 2


def test_a_clip_is_as_loud_as_the_video(report):
    with av.open(media(report, "video")[0][1]) as file:
        sound = np.concatenate([part.to_ndarray()[0] for part in file.decode(audio=0)])
    clips = media(report, r"\d+-[\d.]+")
    for name, data in clips:
        clip, rate = soundfile.read(data)
        start = round((float(name.partition("-")[2]) - 0.3) * rate)
        assert abs(20 * np.log10(clip.std() / sound[start : start + len(clip)].std())) < 1.5
    assert len(clips) == 2


@pytest.mark.parametrize(
    ("width", "height"), [(360, 640), (639, 800), (640, 360), (800, 600), (1075, 800), (1920, 1080)]
)
def test_the_time_line_shares_the_screen_with_the_video_and_is_readable(browser, long_report, width, height):
    page = browser.open(long_report, width, height)
    page.value("document.querySelector('main').scrollIntoView()")
    assert page.value("document.documentElement.scrollWidth") <= width
    video, axis, lane = map(page.box, ("video", "#axis", ".lane"))
    assert min(video["top"], axis["top"]) > -1 and max(video["bottom"], lane["bottom"]) <= height
    assert (video["right"] <= axis["left"] or video["bottom"] <= axis["top"]) and lane["width"] > 280
    ticks = page.each("#axis span", "it.getBoundingClientRect().toJSON()")
    assert len(ticks) >= 3 and all(
        a["right"] < b["left"] for a, b in pairwise([*ticks, {"left": axis["right"]}])
    )
    assert min(page.each("#speech *", "parseFloat(getComputedStyle(it).fontSize)")) >= 12


def test_two_hours_are_summed_up_and_zoom_in_to_single_turns(browser, long_report):
    page = browser.open(long_report)
    assert page.each(".speaker .facts") == [
        "1:00:00 · 75% of the talk · 600 turns",
        "20:00 · 25% of the talk · 600 turns",
    ]
    assert len(page.each(".row")) == 16 and page.each(".row b")[-1] == "28 more tracks"
    assert page.each(".other .facts")[0].endswith("passed for one for 2.0 s")
    assert "2 people spoke, in 1200 turns" in page.each("#summary")[0]
    page.click("#axis", across=0.75)
    for _ in range(9):
        page.click("#in")
    time, view = page.value("video.currentTime"), page.box("#scroller")
    assert time == pytest.approx(5400, abs=15) and view["left"] < page.box("#cursor")["left"] < view["right"]
    assert page.box(".lane button")["width"] > 200 and page.box(".who")["left"] == pytest.approx(
        view["left"], abs=2
    )
    label = f"1:{int(time) // 60 % 60:02}:{int(time) % 60 // 2 * 2:02}"
    ticks = dict(page.each("#axis span", "[it.innerText, it.getBoundingClientRect().left]"))
    assert len(ticks) < 60 and -120 < ticks[label] - page.box("#cursor")["left"] < 2
    page.click("#all")
    assert page.box("#timeline")["width"] <= view["width"]


def test_the_bars_survive_printing_and_high_contrast(browser, long_report):
    page = browser.open(long_report, 800, 2400)
    for scheme in ("light", "dark"):
        page.emulate(forced_colors="active", prefers_color_scheme=scheme)
        bar, beside = shot(page, ".speaker .lane")[2].mean(axis=0), shot(page, ".other .lane")[2].mean(axis=0)
        assert np.abs(bar - beside).max() > 100
    page.click("#in")
    page.emulate("print")
    assert page.box("#timeline")["width"] <= 800 and page.value(
        "scroller.scrollHeight <= scroller.clientHeight + 1"
    )
    # A printer leaves out backgrounds.
    page.value("document.querySelectorAll('*').forEach(it => it.style.background = 'none')")
    assert tuple(np.median(shot(page, ".speaker .lane")[2], axis=0)) == COLOURS["speaking"]


def test_a_fault_stays_text(browser, long_report):
    assert browser.open(long_report).each("#faults li") == ["<b>A fault</b>"]


def test_faults_come_first_and_no_camera_and_no_speech_are_explained(browser, render, tmp_path):
    scene = {
        "duration_s": 3,
        "picture": None,
        "loudspeakers": [{"name": "radio", "sound": "music", "azimuth_deg": 60}],
    }
    file = shutil.copytree(render(scene), tmp_path / "dead") / "audio.flac"
    samples, rate = soundfile.read(file)
    soundfile.write(file, samples * (np.arange(8) != 5), rate)
    track(file.parent, tmp_path / "out", extras=Extras(report=True))
    page = browser.open(tmp_path / "out" / "report.html")
    assert "channel 5" in page.each("#faults[role=alert]")[0].lower()
    assert page.box("#faults")["bottom"] < min(page.box("video")["top"], page.box(".note")["top"])
    camera, speech = page.each(".note")
    assert "no camera" in camera and "No person was heard" in speech and not page.each(".lane button")
