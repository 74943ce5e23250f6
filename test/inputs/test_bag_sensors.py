"""Bags from other drivers, and with clocks, lenses and joints that are wrong."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from av_localization.config.rig import Rig, save_rig
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle
from av_localization.errors import InputError
from av_tracker.methods import load_settings
from av_tracker.recordings.bag.encoder import (
    AUDIO_TOPIC,
    CAMERA_INFO_TOPIC,
    IMAGE_TOPIC,
    JOINT_TOPIC,
    Encoder,
    Message,
    nanoseconds,
)
from av_tracker.recordings.bag.writer import BagWriter
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import due
from av_tracker.tf.settings import FrameSettings
from drivers import Hark, Naoqi, Packets, TopicPerChannel, restamped

RIG = Rig.model_validate(
    {"array": {"preset": "ps-eye"}, "camera": {"horizontal_fov_deg": 60, "position": [0, 0, 0]}}
)
LENS = RIG.camera.lens(64, 48)
SOUND = np.random.default_rng(0).integers(-9000, 9000, (80_000, 4)).astype(np.float32) / 32768
CHUNKS = [AudioChunk(n / 16000, SOUND[n : n + 800], 16000) for n in range(0, len(SOUND), 800)]
FRAMES = [Frame(n / 20, LENS, lambda n=n: np.full((48, 64, 3), 20 + 2 * n, np.uint8)) for n in range(100)]
ANGLES = [HeadAngle(n / 20, n / 100) for n in range(100)]


@pytest.fixture
def read(tmp_path):
    """The chunks, frames and angles of a bag whose messages were altered. `late` delays a topic's logging."""

    def read(alter=lambda message: [message], late=lambda topic: 0, rig=RIG, **overrides):
        encoder, path = Encoder(RIG, compressed=False, sample_format="S16LE"), tmp_path / "bag"
        if not path.exists():
            messages = [
                (altered, nanoseconds(due(item) + late(altered.topic)))
                for item in sorted([*CHUNKS, *FRAMES, *ANGLES], key=due)
                for message in encoder.encode(item)
                for altered in alter(message)
            ]
            with closing(BagWriter(path)) as writer:
                for message, logged in sorted(messages, key=lambda entry: entry[1]):
                    writer.write(message, logged)
            save_rig(rig, path / "rig.yaml")
        inputs = list(open_recording(path, load_settings(overrides=overrides)).inputs())
        return [
            [item for item in inputs if isinstance(item, kind)] for kind in (AudioChunk, Frame, HeadAngle)
        ]

    return read


def on(topic, change):
    return lambda message: change(message) if message.topic == topic else [message]


def times(items):
    return np.array([item.time for item in items])


def taken_at(frames):
    """By what the pictures show."""
    return np.array([(frame.image.mean() - 20) / 40 for frame in frames])


def stamp_s(message):
    stamp = message.fields["header"]["stamp"]
    return stamp["sec"] % 1000 + stamp["nanosec"] / 1e9


@pytest.mark.parametrize("driver", [Naoqi(), TopicPerChannel(), Hark(160)], ids=["naoqi", "channels", "hark"])
def test_other_drivers_give_the_same_sound_at_the_same_time(read, caplog, driver):
    chunks, frames, _ = read(driver, **({"audio.rate": 16000} if isinstance(driver, Hark) else {}))
    assert np.array_equal(np.concatenate([chunk.samples for chunk in chunks]), SOUND)
    assert times(frames) == pytest.approx(taken_at(frames), abs=1e-3) and not caplog.text


def test_harks_overlapping_frames_need_a_rate_and_give_each_sample_once(read):
    with pytest.raises(InputError, match=r"/HarkWave: .*audio\.rate"):
        read(Hark())
    sound = np.concatenate([chunk.samples for chunk in read(**{"audio.rate": 16000})[0]])
    assert np.array_equal(sound[-79_000:], SOUND[-79_000:])


def test_a_message_lost_on_one_channels_topic_shifts_no_channel(read):
    driver, sent = TopicPerChannel(), iter(range(1000))
    chunks, *_ = read(lambda m: [x for x in driver(m) if x.topic != "/audio/channel2" or next(sent) != 30])
    assert len(chunks) == 99
    assert all(np.array_equal(chunk.samples, CHUNKS[round(chunk.time * 20)].samples) for chunk in chunks)


@pytest.mark.parametrize("options", [{}, {"rc-lookahead": "20", "bf": "2"}], ids=["prompt", "looking ahead"])
def test_h264_packets_are_pictures_with_their_own_stamps(read, caplog, options):
    _, frames, _ = read(Packets(**options))
    assert len(frames) > 60 and frames[0].lens == LENS and not caplog.text
    assert times(frames) == pytest.approx(taken_at(frames), abs=0.1)


def test_the_encoding_tells_depth_from_colour_and_the_nearest_camera_info_is_taken(read):
    def depth_camera(message):
        colour, depth = "/depth_camera/sensor_1/color", "/depth_camera/sensor_0/depth"
        if message.topic == IMAGE_TOPIC:
            distances = message.fields | {"encoding": "mono16", "step": 128, "data": bytes(128 * 48)}
            yield replace(message, topic=f"{colour}/image/data")
            yield replace(message, topic=f"{depth}/image/data", fields=distances)
        elif message.topic == CAMERA_INFO_TOPIC:
            yield replace(message, topic=f"{colour}/info/camera_info")
            yield replace(
                message, topic=f"{depth}/info/camera_info", fields=message.fields | {"k": [30.0] * 9}
            )
        else:
            yield message

    _, frames, _ = read(depth_camera, rig=Rig(array=RIG.array))
    assert times(frames) == pytest.approx(taken_at(frames)) and frames[0].lens == LENS


def test_a_camera_that_cannot_be_read_is_named_with_its_type(read, caplog):
    read(on(IMAGE_TOPIC, lambda _: [Message("/camera/theora", "std_msgs/msg/String", {"data": ""})]))
    assert "camera is not used" in caplog.text and "/camera/theora (std_msgs/msg/String)" in caplog.text


@pytest.mark.parametrize("error", [-0.95, -0.4, 0.6, -86_400, 1000])
def test_a_camera_whose_stamps_are_off_is_put_right_by_the_times_of_arrival(read, caplog, error):
    _, frames, _ = read(on(IMAGE_TOPIC, lambda m: [restamped(m, error)]), lambda t: 0.03 * (t == IMAGE_TOPIC))
    assert len(frames) >= 99 and times(frames) == pytest.approx(taken_at(frames), abs=0.01)
    assert caplog.text.count(f"stamps are {abs(error):.2f} s {'early' if error < 0 else 'late'}") == 1


def test_a_camera_driver_that_starts_anew_with_another_error_is_followed(read):
    _, frames, _ = read(on(IMAGE_TOPIC, lambda m: [restamped(m, -0.9 if stamp_s(m) < 2 else -0.5)]))
    wrong = np.abs(times(frames) - taken_at(frames)) > 0.05
    assert not wrong[(taken_at(frames) < 2) | (taken_at(frames) > 2.8)].any()


@pytest.mark.parametrize(
    ("late", "overrides"),
    [
        (lambda topic: 0.7, {}),
        (lambda topic: 0.45 * (topic == AUDIO_TOPIC), {}),
        (lambda topic: 0.45 * (topic == IMAGE_TOPIC), {"sight.restamp": False}),
    ],
    ids=["the recorder's clock", "slow sound", "slow pictures"],
)
def test_right_stamps_are_left_alone(read, caplog, late, overrides):
    _, frames, _ = read(late=late, **overrides)
    assert times(frames) == pytest.approx(taken_at(frames)) and not caplog.text


def test_stamps_that_the_rigs_delay_puts_right_are_not_corrected_twice(read):
    rig = RIG.model_copy(update={"camera": RIG.camera.model_copy(update={"delay_s": -0.7})})
    _, frames, _ = read(on(IMAGE_TOPIC, lambda m: [restamped(m, -0.7)]), rig=rig)
    assert times(frames) == pytest.approx(taken_at(frames), abs=1e-3)


@pytest.mark.parametrize("step", [2, 256])
def test_time_only_grows_when_a_bags_clock_steps_back(read, caplog, step):
    def set_back(message):
        return [
            restamped(message, -step) if "header" in message.fields and stamp_s(message) > 2.52 else message
        ]

    chunks, frames, angles = read(set_back)
    assert times(chunks) == pytest.approx(times(CHUNKS), abs=1e-3) and "step back" in caplog.text
    assert times(frames) == pytest.approx(times(FRAMES), abs=1e-3)
    assert times(angles) == pytest.approx(times(ANGLES), abs=1e-3)


def test_joints_that_start_late_are_still_asked_about_and_hold_from_the_start(read):
    def pan_tilt(message):
        fields = message.fields | {"name": ["pan", "tilt"], "position": [*message.fields["position"], 0.1]}
        return [replace(message, fields=fields)] * (stamp_s(message) >= 3.5)

    with pytest.raises(InputError, match="has pan, tilt"):
        read(on(JOINT_TOPIC, pan_tilt))
    angles = read(**{"frames.joint": "pan", "frames.tilt_joint": "tilt"})[2]
    assert angles[:2] == [HeadAngle(0, 0.7, 0.1), HeadAngle(3.5, 0.7, 0.1)]
    assert read(**{"frames.joint": "none"})[2] == []


def test_a_tilt_is_played_under_its_joints_name():
    frames, angle = FrameSettings(joint="pan", tilt_joint="tilt"), HeadAngle(1, 0.5, -0.2)
    (message,) = Encoder(RIG, frames).encode(angle)
    assert (message.fields["name"], message.fields["position"]) == (["pan", "tilt"], [0.5, -0.2])


def test_a_second_joint_that_appears_late_is_not_taken_for_the_head(read):
    def with_arm(message):
        return [message] + [replace(message, fields=message.fields | {"name": ["arm"]})] * (
            stamp_s(message) > 4
        )

    with pytest.raises(InputError, match=r"unclear which joint.* arm"):
        read(on(JOINT_TOPIC, with_arm))


def with_lens(fx, cx, distortion, topic=IMAGE_TOPIC):
    """For 640 x 480. P is the true lens."""

    def alter(message):
        if message.topic == CAMERA_INFO_TOPIC:
            k, p = [fx, 0, cx, 0, fx, 239.5, 0, 0, 1], [10 * LENS.fx, 0, 319.5, 0, 0, 10 * LENS.fx, 239.5]
            lens = {"width": 640, "height": 480, "k": k, "p": [*p, 0, 0, 0, 1, 0], "d": distortion}
            return [replace(message, fields=message.fields | lens)]
        return [replace(message, topic=topic) if message.topic == IMAGE_TOPIC else message]

    return alter


def test_usb_cams_sample_calibration_does_not_override_the_rig(read, caplog):
    assert read(with_lens(438.783367, 305.593336, [-0.36, 0.11, 0, 0, 0]))[1][0].lens == LENS
    assert "usb_cam's sample" in caplog.text and "the rig gives 60°" in caplog.text


def test_where_rig_and_camera_info_disagree_a_fault_shows_both(read, caplog):
    assert read(with_lens(320, 319.5, [0] * 5))[1][0].lens.fx == 32
    assert "field of view of 90°, but the rig gives 60°" in caplog.text


def test_rectified_pictures_take_the_projection_without_distortion(read, caplog):
    lens = read(with_lens(620, 300, [-0.36, 0.11, 0, 0, 0], "/image_rect_color"))[1][0].lens
    assert (lens.fx, lens.cx, lens.distortion) == (pytest.approx(LENS.fx), LENS.cx, ()) and not caplog.text


def test_pictures_that_end_early_are_said(read, caplog):
    read(on(IMAGE_TOPIC, lambda message: [message] * (stamp_s(message) < 2.1)))
    assert "pictures end 3 s before the sound" in caplog.text
