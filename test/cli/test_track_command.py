import csv
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile
from PIL import Image
from pystoi import stoi
from rosbags.highlevel import AnyReader

from av_localization.core.evidence import Face, FaceEvidence
from av_localization.core.geometry import Pose
from av_localization.core.inputs import AudioChunk, Frame
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_tracker.cli.main import main
from av_tracker.core.estimates import Estimate, Head, Track
from av_tracker.core.settings import Settings
from av_tracker.evaluation import evaluate
from av_tracker.outputs import azimuth_plot, maps
from av_tracker.outputs.palette import COLOURS
from av_tracker.outputs.tables import TrackTable
from av_tracker.outputs.video import AnnotatedVideo
from av_tracker.recordings.bag.encoder import Encoder, nanoseconds
from av_tracker.recordings.bag.writer import BagWriter
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import due
from av_tracker.tracking import Extras, track
from track_command import BRIEF, avtrack, contents

ALWAYS = {"avtrack.json", "speaker.csv", "speech.rttm", "tracks.csv", "tracks.png"}


@pytest.fixture
def brief(render):
    return render(BRIEF)


@pytest.fixture(scope="module")
def everything(talk_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("everything")
    assert avtrack(talk_folder, "--out", out, "--video", "--voices", "--bag") == 0
    return out


def test_the_talker_is_in_the_tables(talk_folder, everything):
    figures = evaluate(talk_folder, everything)
    assert figures["total"] < 0.15 and figures["head_lost"] < 0.2
    turns = [line.split(" ") for line in (everything / "speech.rttm").read_text().splitlines()]
    assert {(len(turn), *turn[:3]) for turn in turns} == {(10, "SPEAKER", "recording", "1")}
    assert [float(turn[3]) for turn in turns] == pytest.approx([1.5, 5], abs=0.4)


def test_the_voice_is_on_the_recordings_time_line_and_clearer_than_a_microphone(talk_folder, everything):
    (path,) = (everything / "voices").iterdir()
    assert path.stem == (everything / "speech.rttm").read_text().split()[7]
    voice, rate = soundfile.read(path)
    dry, microphones = (soundfile.read(talk_folder / name)[0] for name in ("dry-talker.flac", "audio.flac"))
    assert voice.shape == dry.shape
    assert stoi(dry, voice, rate) > stoi(dry, microphones[:, 0], rate) + 0.12


def test_the_video_rings_the_talker_and_its_sound_keeps_time(talk_folder, everything):
    with av.open(str(everything / "annotated.mp4")) as file:
        pictures = {
            round(picture.time, 2): picture.to_ndarray(format="rgb24") for picture in file.decode(video=0)
        }
        file.seek(0)
        sound = np.concatenate([part.to_ndarray()[0] for part in file.decode(audio=0) if part.time >= 0])
    assert len(pictures) == 8 * 15
    with (talk_folder / "truth.csv").open() as file:
        head = next(
            row for row in csv.DictReader(file) if (row["time_s"], row["target"]) == ("3.0", "talker")
        )
    rows, columns = np.nonzero(np.abs(pictures[3.0][:170].astype(int) - COLOURS["speaking"]).sum(axis=2) < 70)
    assert np.median(columns) == pytest.approx(float(head["u_px"]), abs=15)
    assert rows.min() < float(head["v_px"]) < rows.max()
    microphone = soundfile.read(talk_folder / "audio.flac")[0][:, 0]
    assert np.corrcoef(sound[:100_000], microphone[:100_000])[0, 1] > 0.9


def test_the_bag_holds_the_same_tracks_and_their_markers(everything):
    with AnyReader([everything / "bag"]) as bag:
        messages = [(link.topic, bag.deserialize(data, link.msgtype)) for link, _, data in bag.messages()]
    azimuths = [
        track.azimuth for topic, message in messages if topic == "/tracks" for track in message.tracks
    ]
    with (everything / "tracks.csv").open() as file:
        assert np.degrees(azimuths) == pytest.approx(
            [float(r["azimuth_deg"]) for r in csv.DictReader(file)], abs=0.01
        )
    labels = [marker.text for topic, message in messages if topic == "/markers" for marker in message.markers]
    assert any(label.endswith("speaking") for label in labels)


def test_facing_is_the_last_column_and_empty_where_unknown(tmp_path):
    tracks = Track(1, 0, 0, 1, 1, 1, 1, p_facing=0.25), Track(2, 0, 0, 1, 1, 1, 1)
    with closing(TrackTable(tmp_path / "tracks.csv")) as table:
        table.take(Estimate(0, Pose(), None, tracks))
    lines = (tmp_path / "tracks.csv").read_text().splitlines()
    assert [line.split(",")[15:] for line in lines] == [["p_facing"], ["0.2500"], [""]]


def test_without_a_camera_the_video_shows_the_plan(brief, tmp_path):
    track(brief, tmp_path, extras=Extras(video=True))
    with av.open(str(tmp_path / "annotated.mp4")) as file:
        assert sum(1 for _ in file.decode(video=0)) == pytest.approx(30, abs=1)


def test_a_long_recording_fits_the_same_picture(tmp_path):
    picture = maps.DirectionMaps(tmp_path / "maps.png")
    for time in range(3600):
        speaker = Track(1, np.radians(45), 0, 1, 1, 1, p_speech=float(900 <= time < 1800))
        picture.take(Estimate(1e9 + time, Pose(), None, (speaker,)))
    picture.close()
    columns = np.nonzero((np.asarray(Image.open(tmp_path / "maps.png")) == COLOURS["speaking"]).all(axis=2))[
        1
    ]
    assert (
        np.array([columns.min(), columns.max()]) - azimuth_plot.LEFT
    ) / azimuth_plot.PLOT_WIDTH == pytest.approx([0.25, 0.5], abs=0.01)


@pytest.mark.parametrize("azimuths", [(10, 30), (170, -170)])
def test_the_picture_spans_the_azimuths_that_are_used_and_has_ids_in_every_panel(tmp_path, azimuths):
    picture = maps.DirectionMaps(tmp_path / "maps.png", 0.0)
    tracks = tuple(Track(n, np.radians(azimuth), 0, 1, 1, 1, 1) for n, azimuth in enumerate(azimuths))
    for step in range(100):
        picture.take(Estimate(step / 10, Pose(), None, tracks * (step >= 50)))
    picture.close()
    pixels = np.asarray(Image.open(tmp_path / "maps.png"), int)[:, 500:]
    for kind in ("person", "sound", "speaking"):
        rows = np.nonzero((pixels == COLOURS[kind]).all(axis=2))[0]
        assert np.ptp(rows) == pytest.approx(90, abs=6)
        for row in (rows.min(), rows.max()):
            assert (pixels[row - 16 : row, :30].max(axis=2) < 130).any()


def test_rings_stay_on_a_head_while_a_late_camera_turns(tmp_path):
    """The head turns at 40°/s, the picture is 0.15 s late, and every third picture is searched."""
    lens, person = Lens.from_fov(320, 240, 70), Track(1, 0, 0, 1, 1, 1, 1, distance=1.5)

    def yaw(time):
        return np.radians(40 * time - 15)

    def column(time):
        return lens.cx + lens.fx * np.tan(yaw(time - 0.15))

    with closing(AnnotatedVideo(tmp_path / "video.mp4", 0.0)) as video:
        for time in np.arange(31) / 30:
            video.take(Frame(time, lens, lambda: np.zeros((240, 320, 3), np.uint8)))
            if round(30 * time) % 3 == 0:
                video.take(FaceEvidence(time, lens, faces=(Face(7, column(time), lens.cy, 26, 0.9),)))
                head = Pose.from_rpy((0, 0, yaw(time)))
                video.take(Estimate(time, head, head, (person,)))
    errors = []
    with av.open(str(tmp_path / "video.mp4")) as file:
        for picture in file.decode(video=0):
            columns = np.nonzero(picture.to_ndarray(format="rgb24")[115:125, :, 1] > 100)[1]
            errors.append(abs((columns.min() + columns.max()) / 2 - column(picture.time)))
    assert len(errors) == 31 and max(errors) < 2


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_video_of_a_rolled_camera_is_upright_with_the_outline_on_the_head(tmp_path, turns):
    upright = np.zeros((240, 320, 3), np.uint8)
    upright[50:70, 90:110] = (0, 0, 255)
    stored = np.rot90(upright, -turns).copy()
    lens = Lens.from_fov(*stored.shape[1::-1], 70)
    u, v = lens.turned(turns).unturned(100, 60)
    size = (60, 40) if turns % 2 else (40, 60)
    with closing(AnnotatedVideo(tmp_path / "video.mp4", 0.0)) as video:
        for time in np.arange(10) / 10:
            video.take(Frame(time, lens, lambda: stored))
            video.take(FaceEvidence(time, lens.turned(turns)))
            video.take(Estimate(time, Pose(), heads=(Head(time, u, v, *size),)))
    with av.open(str(tmp_path / "video.mp4")) as file:
        picture = next(file.decode(video=0)).to_ndarray(format="rgb24")
    assert picture.shape == upright.shape and picture[60, 100, 0] > 200
    rows, columns = np.nonzero(picture[:150, :, 1] > 130)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == pytest.approx((30, 90, 80, 120), abs=2)


def test_nothing_said_or_seen_is_stored_unasked_and_the_seed_decides(brief, tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        assert avtrack(brief, "--out", tmp_path / name, "--seed", seed) == 0
    first, again, other = (contents(tmp_path / name) for name in "abc")
    assert set(first) == ALWAYS
    assert first == again and first["tracks.csv"] != other["tracks.csv"]


def test_earlier_results_are_replaced_only_on_request_and_other_files_never(brief, tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    assert avtrack(brief, "--out", tmp_path, "--voices") == 0
    (tmp_path / "voices" / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert any(name.endswith(".wav") for name in before)

    assert avtrack(brief, "--out", tmp_path) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert contents(tmp_path) == before

    assert avtrack(brief, "--out", tmp_path, "--overwrite") == 0
    assert set(contents(tmp_path)) == ALWAYS | {"report.html", "voices/notes.txt"}


@pytest.mark.parametrize("error", [InputError, KeyboardInterrupt])
def test_a_run_that_stops_halfway_leaves_nothing_and_keeps_earlier_results(brief, tmp_path, error):
    def stop(done, duration):
        if done > 1:
            raise error

    track(brief, tmp_path / "old")
    before = contents(tmp_path)
    for out in ("old", "new/deep"):
        with pytest.raises(error):
            track(brief, tmp_path / out, extras=Extras(True, True, True, True), overwrite=True, progress=stop)
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


def test_an_out_that_is_a_file_is_refused(brief, tmp_path, capsys):
    (tmp_path / "out").write_text("mine")
    assert avtrack(brief, "--out", tmp_path / "out") == 1
    assert "is a file" in capsys.readouterr().err


def test_a_dead_microphone_is_named_once(brief, tmp_path, capsys):
    samples, rate = soundfile.read(shutil.copytree(brief, tmp_path / "dead") / "audio.flac")
    soundfile.write(tmp_path / "dead" / "audio.flac", samples * (np.arange(8) != 5), rate)
    assert avtrack(tmp_path / "dead", "--out", tmp_path / "out") == 0
    assert capsys.readouterr().err.lower().count("channel 5") == 1


def test_one_bad_recording_does_not_stop_the_rest_even_if_their_names_clash(brief, tmp_path, capsys):
    recordings = [shutil.copytree(brief, tmp_path / day / "run") for day in ("mon", "tue", "wed")]
    (recordings[0] / "audio.flac").write_text("not sound")
    assert avtrack(*recordings, "--out", tmp_path / "out", "--jobs", 2) == 1
    assert "audio.flac" in capsys.readouterr().err
    assert set(contents(tmp_path / "out")) == {
        f"{day}/run/{name}" for day in ("tue", "wed") for name in ALWAYS
    }


def test_a_fault_is_all_that_the_real_command_prints_on_standard_error(talk_folder, tmp_path):
    command = [sys.executable, "-m", "av_tracker", "track", talk_folder, "--out", tmp_path / "out"]
    (tmp_path / "rig.yaml").write_text((talk_folder / "rig.yaml").read_text().partition("camera:")[0])
    run = subprocess.run(
        [*command, "--rig", tmp_path / "rig.yaml"], capture_output=True, text=True, check=True
    )
    (line,) = run.stderr.splitlines()
    assert "does not say where the camera is" in line


def test_names_with_a_colon_are_not_taken_for_addresses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.yaml").write_text("duration_s: 1")
    (tmp_path / "out:1").mkdir()
    assert main(["simulate", "scene.yaml", "--out", "T08:00/run"]) == 0
    assert avtrack("T08:00/run", "--out", "out:1", "--video") == 0
    assert set(contents(tmp_path / "out:1")) == ALWAYS | {"annotated.mp4"}


def restamped(recording, path, kind, shift):
    """The recording as a bag, with `shift(time)` added to the stamps of one kind of input."""
    opened = open_recording(recording, Settings())
    encoder = Encoder(opened.rig)
    with closing(BagWriter(path)) as bag:
        for item in opened.inputs():
            stamped = replace(item, time=item.time + shift(item.time)) if isinstance(item, kind) else item
            for message in encoder.encode(stamped):
                bag.write(message, nanoseconds(due(item)))
    shutil.copy(recording / "rig.yaml", path)
    return path


def test_a_clock_that_is_set_meanwhile_is_tracked_but_gives_no_hours_of_silence(brief, tmp_path):
    bag = restamped(brief, tmp_path / "bag", AudioChunk, lambda time: 7200 * (time > 2))
    with pytest.raises(InputError, match="leap by 2 h"):
        track(bag, tmp_path / "out", extras=Extras(voices=True))
    assert track(bag, tmp_path / "out")[0].start == pytest.approx(0.5, abs=0.4)


def test_a_clock_that_steps_back_gives_one_time_line(brief, tmp_path):
    bag = restamped(brief, tmp_path / "bag", AudioChunk, lambda time: -300 * (time > 1.8))
    turns = track(bag, tmp_path / "out", extras=Extras(True, True, True, True))
    with (tmp_path / "out/tracks.csv").open() as file:
        rows = [(float(row["time_s"]), int(row["track_id"])) for row in csv.DictReader(file)]
    assert rows == sorted(set(rows)) and rows[-1][0] == pytest.approx(3, abs=0.4)
    assert turns and all(0 <= turn.start < turn.end < 3.5 for turn in turns)


@pytest.mark.parametrize("shift", [-1e6, 1e6])
def test_a_camera_on_another_clock_is_reported_and_put_on_the_videos_time(
    talk_folder, tmp_path, caplog, shift
):
    bag = restamped(talk_folder, tmp_path / "bag", Frame, lambda time: shift)
    track(bag, tmp_path / "out", extras=Extras(video=True))
    assert "against the pictures' arrival" in caplog.text
    with av.open(str(tmp_path / "out" / "annotated.mp4")) as file:
        assert file.duration / av.time_base == pytest.approx(8, abs=0.3)
