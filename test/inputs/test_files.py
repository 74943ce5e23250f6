"""Recordings as people have them: in one video, in a file for each microphone, raw, and under any names."""

import argparse
import math
import re
import shlex
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from av_localization.core.inputs import AudioChunk, Frame, HeadAngle
from av_localization.errors import InputError
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.recordings.folder.sound import pieces_of
from av_tracker.recordings.opening import open_recording

RATE, SECONDS = 16000, 4
WIDE = np.random.default_rng(0).integers(-9000, 9000, (SECONDS * RATE, 16)).astype(np.int16)
SAMPLES = WIDE[:, :4]
PICTURE = np.zeros((32, 48, 3), np.uint8)
PICTURE[:16, :16] = 255
HEAD = f"time_s,yaw_deg\n0,0\n{SECONDS},90\n"
ODAS = """raw: { fS = 16000; hopSize = 128; nBits = 16; nChannels = 4; interface: { type = "file"; } }
mapping: { map: (1, 2); } general: { mics = ({ mu = (0, 0.1, 0); }, { mu = (0, -0.1, 0); }); };
sss: { separated: { fS = 44100; nBits = 32; } }"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rig.yaml").write_text("array: {preset: ps-eye}\ncamera: {horizontal_fov_deg: 60}")
    return tmp_path


def write_video(path, tracks=(), start=0, seconds=SECONDS, codec="pcm_s16le", matrix=None, layout=None):
    with av.open(f"file:{path}", "w") as file:
        video = file.add_stream("libx264", 10, {"preset": "ultrafast"}, width=48, height=32)
        if matrix:
            video.set_display_rotation(*matrix)
        layouts = [
            layout or {1: "mono", 2: "stereo"}.get(t.shape[1], f"{t.shape[1]} channels") for t in tracks
        ]
        streams = [file.add_stream(codec, RATE, layout=name) for name in layouts]
        for stream, samples, name in zip(streams, tracks, layouts, strict=True):
            sound = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples).reshape(1, -1), "s16", name)
            sound.sample_rate, sound.pts = RATE, 0
            file.mux(stream.encode(sound) + stream.encode())
        for count in range(10 * start, 10 * seconds):
            frame = av.VideoFrame.from_ndarray(PICTURE, "bgr24")
            frame.pts, frame.time_base = count, Fraction(1, 10)
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return path


def write_sound(path, samples=SAMPLES):
    soundfile.write(path, samples, RATE)
    return path


def write_microphones(folder, pattern, samples=SAMPLES, first=1):
    return [write_sound(folder / pattern.format(n), wave) for n, wave in enumerate(samples.T, first)]


class Read:
    """A recording, opened with a command's options."""

    def __init__(self, path, *words):
        parser = argparse.ArgumentParser()
        add_input_options(parser)
        args = parser.parse_args(list(map(str, words)))
        self.recording = open_recording(path, settings_from(args), args.rig)
        inputs = list(self.recording.inputs())
        self.chunks, self.frames, self.angles = (
            [item for item in inputs if isinstance(item, kind)] for kind in (AudioChunk, Frame, HeadAngle)
        )

    def has_sound(self, samples=SAMPLES):
        return np.array_equal(np.concatenate([chunk.samples for chunk in self.chunks]) * 32768, samples)

    def is_whole(self, samples=SAMPLES):
        times = [frame.time for frame in self.frames]
        return self.has_sound(samples) and times == pytest.approx(np.arange(10 * SECONDS) / 10, abs=0.002)


def remedy(message):
    """The options that a message names last in each of its alternatives, as a shell would split them."""
    return shlex.split(" ".join(re.findall(r"--(?:set|rig) (?:'[^']*'|[^\s']*[^\s'.,])", str(message))))


def refusal(path, match, *words):
    with pytest.raises(InputError, match=match) as error:
        Read(path, *words)
    assert "\n" not in str(error.value)
    return error.value


@pytest.mark.parametrize(
    ("name", "tracks", "codec"),
    [
        ("meeting.mkv", [SAMPLES], "pcm_s16le"),
        ("Meeting 1.MOV", [SAMPLES], "pcm_s16le"),
        ("meeting.mp4", [SAMPLES], "flac"),
        ("mix first.mkv", [WIDE[:, 4:6], SAMPLES], "pcm_s16le"),
        ("a track each.mov", np.hsplit(SAMPLES, 4), "pcm_s16le"),
        ("eight.mkv", [WIDE[:, :8]], "flac"),
        ("sixteen.mkv", [WIDE], "pcm_s16le"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_video_with_its_sound_is_a_recording(folder, caplog, name, tracks, codec):
    video, samples = write_video(folder / name, tracks, codec=codec), WIDE[:, : max(tracks[-1].shape[1], 4)]
    assert Read(folder).is_whole(samples) and Read(video).is_whole(samples)
    assert Read(video).recording.duration == pytest.approx(SECONDS, abs=0.01) and not caplog.text


@pytest.mark.parametrize("layout", ["5.1", "7.1"])
def test_a_microphone_on_the_bass_channel_of_a_surround_codec_is_named(folder, caplog, layout):
    samples = WIDE[:, : int(layout[0]) + 1]
    heard = np.vstack(
        [c.samples for c in Read(write_video(folder / "a.mp4", [samples], codec="aac", layout=layout)).chunks]
    )
    assert "only the bass of channel 3" in caplog.text
    assert all(np.corrcoef(heard[: len(samples), n], samples[:, n])[0, 1] > 0.5 for n in range(3))
    assert not heard[:, 3].any()


def test_a_cameras_own_stereo_gives_way_to_the_array_and_is_refused_alone(folder):
    video = write_video(folder / "GOPR0001.MP4", [WIDE[:, 4:6]], codec="aac")
    refusal(video, "GOPR0001.MP4: The sound has 2 channels")
    sound = write_sound(folder / "ZOOM0007.WAV")
    assert all(Read(path).is_whole() for path in (folder, video, sound))


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        ("audio_c{}.wav", 1),
        ("{}.flac", 0),
        ("ES2002a.Array1-{:02}.wav", 1),
        ("ch{}_16k.WAV", 1),
        ("mic{}.wav", 8),
    ],
)
def test_a_file_for_each_microphone_gives_the_channels_in_the_order_of_their_numbers(
    folder, caplog, pattern, first
):
    files = write_microphones(folder, pattern, first=first)
    write_video(folder / "camera.mp4")
    (folder / f"._{files[0].name}").write_text("from a Mac")
    write_sound(folder / "dry-ann.flac", WIDE[:, 9])
    assert Read(folder).is_whole() and Read(files[2]).is_whole() and not caplog.text


def test_a_gap_among_the_microphones_files_is_refused_and_a_short_one_is_named(folder, caplog):
    files = write_microphones(folder, "mic{}.wav", WIDE[:, :5])
    files[1].unlink()
    assert Read(folder, *remedy(refusal(folder, "Number 2 of"))).has_sound(WIDE[:, [0, 2, 3, 4]])
    write_sound(files[1], WIDE[:RATE, 1])
    padded = WIDE[:, :5].copy()
    padded[RATE:, 1] = 0
    assert Read(folder).has_sound(padded) and "mic2.wav ends at 1.0 s" in caplog.text


def test_numbered_takes_are_not_taken_for_microphones(folder):
    for number in range(4):
        write_sound(folder / f"take{number}.wav", SAMPLES[: RATE * (number + 1), 0])
    refusal(folder, "No one sound")


@pytest.mark.parametrize("names", [["left.wav", "right.wav"], ["a, b.wav", "it's [2].wav"]])
def test_channels_in_files_without_numbers_are_joined_as_the_message_says(tmp_path, names):
    for name, wave in zip(names, SAMPLES.T, strict=False):
        write_sound(tmp_path / name, wave)
    message = str(refusal(tmp_path, "No one sound", "--rig", "stereo:0.2"))
    options = shlex.split(message.partition("as in ")[2][:-1])
    assert Read(tmp_path, "--rig", "stereo:0.2", *options).has_sound(SAMPLES[:, :2])


def test_where_it_is_unclear_each_message_lists_the_candidates_and_its_remedy_works(folder):
    write_microphones(folder, "array1-{}.wav")
    write_microphones(folder, "array2-{}.wav", WIDE[:, 4:8])
    for name in ("cam left", "cam right"):
        write_video(folder / f"{name}.mp4")
        (folder / f"{name}.csv").write_text(HEAD)
        (folder / f"{name}.yaml").write_text((folder / "rig.yaml").read_text())
    (folder / "rig.yaml").unlink()
    words = []
    for candidates in (
        "left.yaml, cam right",
        r"array1-\*.wav, array2",
        "left.mp4, cam right",
        "left.csv, cam right",
    ):
        words += remedy(refusal(folder, candidates, *words))
    assert Read(folder, *words).is_whole() and Read(folder, *words).angles
    refusal(folder, "no nothing.wav .* Choose from: array1-1.wav", *words, "--set", "files.audio=nothing.wav")


def test_files_under_any_names_are_found_from_the_folder_and_from_each_of_them(folder, caplog):
    paths = [folder, write_sound(folder / "mics.flac"), write_video(folder / "camera.mp4")]
    (folder / "turntable log.csv").write_text(HEAD)
    (folder / "notes.csv").write_text("a,b\n1,2")
    (folder / "rig.yaml").rename(folder / "robot.yml")
    write_video(folder / "annotated.mp4", seconds=1)
    for path in paths[:2]:
        assert Read(path).is_whole() and len(Read(path).angles) == 2
    assert Read(paths[2]).is_whole() and not caplog.text


def test_the_usual_sound_file_stands_for_its_folder(folder):
    write_sound(folder / "audio.flac"), write_sound(folder / "other.wav", WIDE[:, 4:8])
    write_video(folder / "video.mp4")
    (folder / "head.csv").write_text(HEAD)
    for name in ("audio.flac", "video.mp4"):
        assert Read(folder / name).is_whole() and len(Read(folder / name).angles) == 2


def test_a_file_among_other_recordings_takes_only_its_own_and_names_what_it_leaves(folder, caplog):
    for name, samples in {"monday": SAMPLES, "tuesday": WIDE[:, 4:8], "friday": SAMPLES}.items():
        write_sound(folder / f"{name}.wav", samples)
    write_video(folder / "monday.mp4"), write_video(folder / "tuesday.mp4", seconds=2)
    assert Read(folder / "monday.wav").is_whole() and Read(folder / "monday.mp4").is_whole()
    assert not caplog.text and not Read(folder / "friday.wav").frames
    (warning,) = caplog.messages
    assert "monday.mp4, tuesday.mp4" in warning
    assert Read(folder / "friday.wav", *remedy(warning)[:2]).is_whole()


def test_a_video_takes_the_microphones_that_are_named_after_it_but_not_the_next_takes(folder):
    write_video(folder / "talk.mkv"), write_microphones(folder, "talk_ch{}.wav")
    write_video(folder / "talk-2.mkv"), write_sound(folder / "talk-2.wav", WIDE[:, 4:8])
    assert Read(folder / "talk.mkv").is_whole() and Read(folder / "talk-2.mkv").is_whole(WIDE[:, 4:8])


def test_a_file_of_only_sound_may_have_a_videos_suffix(tmp_path, caplog):
    with av.open(str(tmp_path / "talk.mkv"), "w") as file:
        stream = file.add_stream("flac", RATE, layout="stereo")
        sound = av.AudioFrame.from_ndarray(SAMPLES[:, :2].reshape(1, -1), "s16", "stereo")
        sound.sample_rate, sound.pts = RATE, 0
        file.mux(stream.encode(sound) + stream.encode())
    for path in (tmp_path, tmp_path / "talk.mkv"):
        assert Read(path, "--rig", "stereo:0.1").has_sound(SAMPLES[:, :2]) and not caplog.text


def test_a_missing_sensor_of_the_rig_is_named_and_can_be_left_out_as_the_message_says(folder, caplog):
    sound = write_sound(folder / "audio.wav")
    Read(folder)
    assert "The rig has a camera" in caplog.text
    assert Read(folder, *remedy(caplog.messages[0])).has_sound() and len(caplog.messages) == 1
    (folder / "video.mp4").write_text("not a video")
    assert Read(folder, *remedy(refusal(folder, "as video"))).has_sound()
    write_video(folder / "video.mp4")
    sound.unlink()
    assert Read(folder, *remedy(refusal(folder, "has no sound"))[2:]).frames


def test_raw_samples_take_their_format_from_odas_or_from_the_settings(folder):
    WIDE[:, :6].tofile(folder / "mics.raw")
    words = remedy(refusal(folder / "mics.raw", "no header").args[0].partition("as in")[2])
    assert Read(folder / "mics.raw", *words).has_sound(WIDE[:, :6])
    (folder / "mics.raw").write_bytes(SAMPLES.tobytes() + b"odd")
    (folder / "odas.cfg").write_text(ODAS)
    assert Read(folder / "mics.raw", "--rig", folder / "odas.cfg").has_sound()
    (folder / "rig.yaml").unlink()
    assert Read(folder).has_sound()


def test_a_recording_without_a_rig_takes_the_preset_that_the_message_names(tmp_path):
    video = write_video(tmp_path / "meeting.mkv", [WIDE[:, :6]])
    assert Read(video, *remedy(refusal(video, "There is no"))).is_whole(WIDE[:, :6])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_videos_rotation_tag_turns_the_pictures_and_the_lens(folder, turns, mirrored):
    write_video(folder / "video.mp4", [SAMPLES], codec="flac", matrix=(90 * turns, mirrored))
    frame, shown = Read(folder).frames[0], np.rot90(PICTURE, turns)[:, :: -1 if mirrored else 1]
    assert np.array_equal(frame.image > 128, shown > 128)
    assert (frame.lens.height, frame.lens.width) == shown.shape[:2]


@pytest.mark.parametrize("name", ["video.mkv", "video.mov"])
@pytest.mark.parametrize("sound", ["inside", "beside"])
def test_pictures_that_start_late_keep_their_place_and_it_is_said(folder, caplog, name, sound):
    write_video(folder / name, [SAMPLES] * (sound == "inside"), start=2)
    if sound == "beside":
        write_sound(folder / "audio.flac")
    assert Read(folder).frames[0].time == pytest.approx(2, abs=0.01)
    assert ["start 2.0 s after the sound" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("name", ["video.ts", "video.mkv"])
def test_a_video_whose_stamps_merely_begin_elsewhere_starts_with_the_sound(folder, caplog, name):
    write_sound(folder / "audio.flac"), write_video(folder / name, start=3, seconds=3 + SECONDS)
    assert Read(folder).is_whole() and not caplog.text


def test_videos_that_were_joined_end_to_end_follow_on(folder):
    half = write_video(folder / "video.ts", seconds=SECONDS // 2)
    half.write_bytes(2 * half.read_bytes())
    write_sound(folder / "audio.flac")
    assert Read(folder).is_whole()


@pytest.mark.parametrize(("heard", "seen", "left"), [(4, 2, "sound"), (2, 4, "sight")])
def test_sound_or_pictures_that_end_early_are_named(folder, caplog, heard, seen, left):
    (
        write_sound(folder / "audio.flac", SAMPLES[: heard * RATE]),
        write_video(folder / "video.mp4", seconds=seen),
    )
    assert Read(folder).recording.duration == pytest.approx(4)
    assert f"ends at {heard}.0 s" in caplog.text and f"tracked by {left} alone" in caplog.text


@pytest.mark.parametrize("suffix", ["wav", "aiff", "w64", "rf64"])
def test_a_sound_file_shorter_than_its_header_says_where_it_ends(folder, caplog, suffix):
    file = write_sound(folder / f"audio.{suffix}")
    file.write_bytes(file.read_bytes()[: -SAMPLES.nbytes // 4])
    assert Read(folder).has_sound(SAMPLES[: 3 * RATE])
    assert "cut short or damaged: the sound ends at 3.0 s" in caplog.text


@pytest.mark.parametrize("size", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_file_whose_length_was_never_written_is_read_whole(folder, caplog, size):
    file = write_sound(folder / "audio.wav")
    data = bytearray(file.read_bytes())
    at = data.index(b"data") + 4
    data[at : at + 4] = size.to_bytes(4, "little")
    file.write_bytes(data)
    assert Read(folder).has_sound() and "cut short" not in caplog.text


def test_a_table_of_radians_says_so_in_its_header_and_a_late_one_is_named(folder, caplog):
    write_sound(folder / "audio.flac")
    (folder / "head.csv").write_text("time_s,yaw_rad\n2,0.5\n4,1")
    assert Read(folder).angles == [HeadAngle(0, 0.5), HeadAngle(2, 0.5), HeadAngle(4, 1)]
    assert "covers 2.0 to 4.0 s" in caplog.text
    (folder / "head.csv").write_text(HEAD)
    assert Read(folder).angles[-1].yaw == math.pi / 2


@pytest.mark.parametrize("seed", range(20))
def test_cutting_sound_anew_loses_and_moves_no_sample(seed):
    rng = np.random.default_rng(seed)
    size, first = rng.integers(1, 900, 2)
    pieces = list(pieces_of(np.split(SAMPLES[:3000], np.sort(rng.integers(0, 3000, 9))), size, first))
    assert np.array_equal(np.concatenate(pieces), SAMPLES[:3000])
    assert len(pieces[0]) == first and {len(piece) for piece in pieces[1:-1]} <= {size}
