"""The voice node, behind the real sound, vision and tracker nodes."""

import numpy as np
import pytest
import soundfile
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from av_msgs.msg import Utterance
from pystoi import stoi

from av_localization.ros.messages import from_stamp
from av_tracker.outputs.hri import voice_id
from av_tracker.recordings.bag.encoder import AUDIO_TOPIC
from av_tracker.recordings.protocol import EPOCH
from ros.robot import NODES, Robot, seconds


def test_a_talker_beside_music_is_published_as_a_stream_and_as_utterances(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    utterances = robot.listen(Utterance, "utterances")
    for node in (*NODES, "voices"):
        robot.start(node)
    robot.ready().wait_for("voices")
    graph.until(lambda: graph.node.count_subscribers(AUDIO_TOPIC) == 2)
    robot.play(2.5)
    talker = next(track.id for estimate in robot.estimates for track in estimate.tracks if track.speaking)
    # Subscribing only now still brings the first syllables.
    info = graph.listen(AudioInfo, "/voices/audio_info", latched=True)
    stream = graph.listen(AudioDataStamped, f"/voices/{voice_id(talker)}/audio_stamped", latched=True)
    hri = graph.listen(AudioData, f"/humans/voices/{voice_id(talker)}/audio", latched=True)
    graph.until(lambda: info and stream and hri)
    robot.play()
    # The last one ends although the tracks have stopped coming.
    graph.until(lambda: utterances and from_stamp(utterances[-1].end) - EPOCH > 6 and len(hri) == len(stream))

    assert (info[0].channels, info[0].sample_rate, info[0].sample_format) == (1, 16000, "S16LE")
    assert seconds(stream[0]) < 1.4
    assert np.diff([seconds(message) for message in stream]) == pytest.approx(0.1)
    assert [message.audio.data for message in stream] == [message.data for message in hri]

    assert {utterance.track.id for utterance in utterances} == {talker}
    last = utterances[-1]
    assert from_stamp(last.start) - EPOCH == pytest.approx(5, abs=0.3)
    assert np.degrees(last.track.azimuth) == pytest.approx(12, abs=4)
    span = {"start": round(seconds(last) * last.sample_rate), "frames": len(last.samples)}
    dry = soundfile.read(talk_folder / "dry-talker.flac", **span)[0]
    microphone = soundfile.read(talk_folder / "audio.flac", **span)[0][:, 0]
    assert stoi(dry, np.array(last.samples), 16000) > stoi(dry, microphone, 16000) + 0.1
