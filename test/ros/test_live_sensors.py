"""Other drivers, and sensors that are wrong, on live topics."""

import math
import time
from dataclasses import replace

import numpy as np
import pytest
from sensor_msgs.msg import Image

from av_localization.core.evidence import FaceEvidence, OnsetEvidence, SightEvidence, SoundEvidence
from av_localization.core.geometry import Pose, angles
from av_localization.core.inputs import Frame, HeadAngle, Transform
from av_localization.ros.messages import from_message, from_stamp
from av_tracker.recordings.bag.encoder import AUDIO_TOPIC, IMAGE_TOPIC, JOINT_TOPIC
from drivers import Hark, Naoqi, Packets, TopicPerChannel, restamped
from ros.robot import Robot, seconds, speech_at


def with_pictures(robot, change):
    robot.inputs = [
        Frame(item.time, item.lens, lambda item=item: change(item.image)) if isinstance(item, Frame) else item
        for item in robot.inputs
    ]


def faces(robot):
    sights = [from_message(SightEvidence, message) for message in robot.sights]
    return [face for sight in sights if isinstance(sight, FaceEvidence) for face in sight.faces]


@pytest.mark.parametrize(
    ("driver", "topic", "package"),
    [
        (Naoqi, "/audio", "naoqi_bridge_msgs"),
        (TopicPerChannel, "/audio/channel0", "audio_common_msgs"),
        (Hark, "/HarkWave", "hark_msgs"),
    ],
    ids=["naoqi", "channels", "hark"],
)
def test_the_sound_of_other_drivers_comes_from_the_talker(graph, talk_folder, driver, topic, package):
    pytest.importorskip(package)
    robot = Robot(graph, talk_folder, alter=driver())
    robot.inputs = [item for item in robot.inputs if not isinstance(item, Frame)]
    robot.start("sound", {"audio.rate": 16000} if driver is Hark else {})
    robot.plug_in()
    robot.wait_for("sound", topics=[topic])
    robot.wait_for_discovery("sound: audio")
    robot.play(4, pace=())
    graph.until(lambda: len(robot.sounds) > 25)
    sounds = [from_message(SoundEvidence, message) for message in robot.sounds]
    voices = [peak for s in sounds if isinstance(s, OnsetEvidence) for peak in s.peaks[s.voiced > 0.5]]
    # The head turns from -10° to 17° meanwhile.
    assert len(voices) > 5 and -8 < math.degrees(np.median(angles(np.array(voices))[0])) < 25


def test_h264_packets_show_the_face(graph, talk_folder):
    pytest.importorskip("ffmpeg_image_transport_msgs")
    robot = Robot(graph, talk_folder, alter=Packets())
    robot.start("vision")
    robot.ready("vision").play(2, ["vision"])
    assert faces(robot) and graph.values("vision: camera")["topic"] == f"{IMAGE_TOPIC}/ffmpeg"


def test_a_picture_of_absurd_shape_is_dropped_and_counted(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    robot.start("vision")
    robot.ready("vision")
    sliver = Image(height=2, width=38400, encoding="mono8", step=38400, data=bytes(76800))
    publisher = graph.publisher(Image, IMAGE_TOPIC)
    graph.complaint("vision: camera", "38400 x 2", meanwhile=lambda: publisher.publish(sliver))
    robot.play(1, ["vision"])
    assert faces(robot) and int(graph.values("vision: camera")["dropped"]) > 0


def test_a_dark_camera_and_a_second_sound_driver_are_named_while_the_talker_is_tracked(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    with_pictures(robot, lambda image: image // 64)
    robot.start("all_in_one")
    robot.ready().play(4)
    assert speech_at(robot.estimates, 12, 2, 3.2) > 0.8
    graph.complaint("vision: camera", "too dark", meanwhile=lambda: robot.play(robot.time + 0.1, pace=()))
    graph.publisher(robot._publishers[AUDIO_TOPIC].msg_type, AUDIO_TOPIC)
    graph.complaint(
        "sound: audio", "several publishers", "/test", meanwhile=lambda: robot.play(robot.time + 0.1, pace=())
    )


def test_a_camera_that_tf_hangs_upside_down_is_turned_upright(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    with_pictures(robot, lambda image: image[::-1, ::-1].copy())
    hung = Pose.from_rpy((math.pi, 0, 0), robot.rig.camera.position)
    robot.inputs.insert(0, Transform(0.0, "head", "camera", hung, static=True))
    robot.start("all_in_one")
    robot.ready()
    robot.wait_for("tracker", topics=["/tf_static"])
    robot.play(2)
    graph.until(lambda: robot.sights[-1].lens.turns == 2, lambda: robot.play(robot.time + 0.1))
    robot.play(robot.time + 2)
    assert any(
        track.seen and abs(math.degrees(track.azimuth) - 12) < 3 for track in robot.estimates[-1].tracks
    )


def test_a_reversed_joint_is_named_and_corrected_by_the_pictures_motion(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    robot.inputs = [replace(i, yaw=-i.yaw) if isinstance(i, HeadAngle) else i for i in robot.inputs]
    robot.start("all_in_one")
    robot.ready().play(6)
    graph.complaint("tracker: tracking", "the opposite way", "That is corrected")


def test_pan_and_tilt_without_tf_are_listed(graph, talk_folder):
    def pan_tilt(message):
        both = {"name": ["head_pan", "head_tilt"], "position": [0.0, 0.0]}
        return [replace(message, fields=message.fields | both)] * (message.topic == JOINT_TOPIC)

    robot = Robot(graph, talk_folder, alter=pan_tilt)
    robot.start("tracker")
    robot.ready("tracker").play(0.5, pace=())
    graph.complaint("tracker: poses", "head_pan, head_tilt", "frames.joint")


def test_a_camera_that_stamps_early_is_put_right_by_the_times_of_arrival(graph, talk_folder):
    def early(message):
        if message.topic != IMAGE_TOPIC:
            return []
        stamp = message.fields["header"]["stamp"]
        sent.append(time.time())
        return [restamped(message, sent[-1] - 0.8 - stamp["sec"] - stamp["nanosec"] / 1e9)]

    sent = []
    robot = Robot(graph, talk_folder, alter=early)
    robot.start("vision")
    robot.ready("vision").play(1.5, pace=())
    graph.complaint("vision: camera", "s early", meanwhile=lambda: robot.play(robot.time + 0.1, pace=()))
    graph.until(lambda: from_stamp(robot.sights[-1].header.stamp) > sent[-1] - 0.3)


def test_a_camera_on_its_own_clock_is_put_on_the_sounds(graph, talk_folder):
    robot = Robot(graph, talk_folder, alter=lambda m: [restamped(m, -5000) if m.topic == IMAGE_TOPIC else m])
    robot.start("all_in_one")
    robot.ready().play(5, pace=())
    graph.until(lambda: abs(seconds(robot.sights[-1]) - 5) < 1)
