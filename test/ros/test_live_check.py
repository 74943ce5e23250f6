import sys
from itertools import count

import numpy as np

from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk
from av_localization.ros.messages import message_class
from av_tracker.recordings.bag.encoder import Encoder
from av_tracker.ros.fields import filled

CHECK = [sys.executable, "-m", "av_tracker", "check", "--rig", "respeaker-usb-v2"]


def check_while_publishing(graph, prefix, *options):
    """What `check` says of a ReSpeaker whose channel 3 is dead."""
    encoder, publishers, steps, noise = Encoder(Rig()), {}, count(), np.random.default_rng(0)

    def publish():
        samples = noise.normal(0, 0.01, (1600, 6)) * [1, 1, 1, 0, 1, 1]
        for message in encoder.encode(AudioChunk(next(steps) / 10, samples, 16000)):
            kind = message_class(message.type)
            if message.topic not in publishers:
                publishers[message.topic] = graph.publisher(
                    kind, prefix + message.topic, latched=message.latched
                )
            publishers[message.topic].publish(filled(kind(), message.fields))

    process = graph.run("check", [*CHECK, "--seconds", "4", *options])
    graph.until(lambda: process.poll() is not None, publish)
    assert process.returncode == 1
    return process.output


def test_a_dead_microphone_on_a_live_topic_is_named(graph):
    output = check_while_publishing(graph, "/robot", "--ros-args", "-r", "__ns:=/robot")
    assert "/robot/audio/audio_stamped, 6 channels, 16000 Hz" in output
    assert output.count("Channel 3 is dead") == 1


def test_sound_on_another_topic_is_pointed_out(graph):
    assert "/mics/audio/audio_stamped" in check_while_publishing(graph, "/mics")
