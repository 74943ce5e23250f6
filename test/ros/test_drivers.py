"""Whatever the microphones' driver sends, the sound node hears the talker or says why it cannot."""

import math
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
from av_msgs.msg import SoundEvidence as SoundMessage

from av_localization.core.evidence import SoundEvidence
from av_localization.ros.messages import from_message
from av_tracker.recordings.bag.encoder import AUDIO_INFO_TOPIC, AUDIO_TOPIC, Message
from ros.harness import WORKSPACE
from ros.robot import Robot

TALKER_DEG = 60

MGONZS13_DRIVER = """
import array, itertools, sys, time
import rclpy, soundfile
from audio_common_msgs.msg import AudioStamped
from rclpy.qos import qos_profile_sensor_data

samples, rate = soundfile.read(sys.argv[1], dtype="int16")
rclpy.init()
publisher = rclpy.create_node("capturer").create_publisher(AudioStamped, "audio", qos_profile_sensor_data)
message = AudioStamped()
info = message.audio.info
info.format, info.channels, info.rate, info.chunk = 8, samples.shape[1], rate, 512
for start in itertools.takewhile(lambda _: rclpy.ok(), itertools.count(rate, 512)):
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(start * 10**9 // rate, 10**9)
    message.audio.audio_data.int16_data = array.array("h", samples[start % len(samples) :][:512].tobytes())
    try:
        publisher.publish(message)
        time.sleep(512 / rate)
    except (KeyboardInterrupt, RuntimeError):
        break
"""


@pytest.fixture
def folder(render):
    talker = {"name": "talker", "azimuth_deg": TALKER_DEG, "distance": 1.0, "turns": [[0, 3.2]]}
    return render({"duration_s": 3.2, "people": [talker]})


def loudest_deg(messages):
    sounds = [from_message(SoundEvidence, message) for message in messages]
    x, y, _ = max((sound for sound in sounds if len(sound.votes)), key=lambda sound: sound.votes[0]).peaks[0]
    return math.degrees(math.atan2(y, x))


def only_sound(change=lambda message: message, info=lambda message: message):
    """An `alter` that keeps the sound and its format, each changed or, for None, left out."""
    changes = {AUDIO_TOPIC: change, AUDIO_INFO_TOPIC: info}
    return lambda message: list(filter(None, [message.topic in changes and changes[message.topic](message)]))


def test_the_driver_of_audio_utils_is_found_on_its_own_topic(graph, folder):
    def as_frame(message):
        data, channels = message.fields["audio"]["data"], len(robot.rig.array.channels)
        form = {"format": "float", "channel_count": channels, "sampling_frequency": 16000}
        fields = {"header": message.fields["header"], "frame_sample_count": len(data) // 4 // channels}
        return Message("/audio_out", "audio_utils_msgs/msg/AudioFrame", form | fields | {"data": data})

    robot = Robot(graph, folder, alter=only_sound(as_frame, info=lambda _: None))
    robot.start("sound")
    robot.ready("sound").play(pace=["sound"])
    assert loudest_deg(robot.sounds) == pytest.approx(TALKER_DEG, abs=8)


def test_the_driver_of_mgonzs13_is_found_on_its_own_topic(graph, folder):
    if not (WORKSPACE / "mgonzs13").exists():
        pytest.skip("make setup builds the other audio_common_msgs")
    (packages,) = WORKSPACE.glob("mgonzs13/install/lib/python*/site-packages")
    paths = {"PYTHONPATH": packages, "LD_LIBRARY_PATH": packages.parents[1]}
    environment = {name: f"{path}:{os.environ.get(name, '')}".rstrip(":") for name, path in paths.items()}
    sounds = graph.listen(SoundMessage, "sound_evidence")
    graph.run("driver", [sys.executable, "-c", MGONZS13_DRIVER, folder / "audio.flac"], environment)
    graph.start("sound", {"rig": folder / "rig.yaml"}, environment=environment)
    graph.until(lambda: len(sounds) > 15)
    assert loudest_deg(sounds) == pytest.approx(TALKER_DEG, abs=8)


def test_unstamped_sound_with_no_format_message_is_heard_through_settings(graph, folder):
    def bare(message):
        return Message("/microphones", "audio_common_msgs/msg/AudioData", message.fields["audio"])

    robot = Robot(graph, folder, alter=only_sound(bare, info=lambda _: None))
    form = {
        "audio.channels": len(robot.rig.array.channels),
        "audio.rate": 16000,
        "audio.sample_format": "F32LE",
    }
    robot.start("sound", form, remap={"audio/audio_stamped": "microphones"})
    robot.plug_in()
    robot.wait_for("sound", topics=["/microphones"])
    robot.play(2, pace=())
    graph.until(lambda: len(robot.sounds) > 10)
    assert loudest_deg(robot.sounds) == pytest.approx(TALKER_DEG, abs=8)


def test_a_format_that_is_absent_then_mp3_then_in_conflict_then_right_needs_no_restart(graph, folder):
    """The format comes late and volatile, as from ros-drivers before 0.4.0."""
    robot = Robot(graph, folder, alter=only_sound(info=lambda _: None))
    channels = len(robot.rig.array.channels)
    right = {"channels": channels, "sample_rate": 16000, "sample_format": "F32LE", "coding_format": "wave"}

    def send(**changes):
        robot.publish(Message(AUDIO_INFO_TOPIC, "audio_common_msgs/msg/AudioInfo", right | changes))
        robot.time = 0
        robot.play(0.11, pace=())

    robot.start("sound", {"audio.rate": 16000})
    robot.ready("sound")
    graph.complaint("sound: audio", "No AudioInfo", meanwhile=lambda: robot.play(robot.time + 0.02, ()))
    graph.complaint("sound: audio", "format:=wave", meanwhile=lambda: send(coding_format="mp3", channels=1))
    graph.complaint("sound: audio", "48000", "16000", meanwhile=lambda: send(sample_rate=48000))
    graph.complaint("sound: audio", "2 channels", f"{channels}", meanwhile=lambda: send(channels=2))
    assert not robot.sounds
    send()
    robot.play(pace=["sound"])
    assert loudest_deg(robot.sounds) == pytest.approx(TALKER_DEG, abs=8)


def test_lost_chunks_and_jittering_stamps_leave_time_on_its_grid_and_are_reported(graph, folder):
    rng = np.random.default_rng(0)

    def shaky(message):
        header = message.fields["header"]
        sec, nanosec = header["stamp"].values()
        if sec % 10 == 1 and 3e8 <= nanosec < 7e8:
            return None
        stamp = {"sec": sec, "nanosec": nanosec + int(rng.integers(3e6))}
        return replace(message, fields=message.fields | {"header": header | {"stamp": stamp}})

    robot = Robot(graph, folder, alter=only_sound(shaky))
    robot.start("sound")
    robot.ready("sound").play(1.3, ["sound"])
    robot.play(2, pace=())
    robot.play(2.5, ["sound"])
    graph.complaint("sound: audio", "being lost", meanwhile=lambda: robot.play(robot.time + 0.02, ()))
    steps = np.diff([from_message(SoundEvidence, message).time for message in robot.sounds]).round(3).tolist()
    assert [step for step in steps if step != 0.1] == [0.4]
    assert loudest_deg(robot.sounds[15:]) == pytest.approx(TALKER_DEG, abs=8)
