"""A person who talks over the robot is heard, and the robot is not."""

import numpy as np
import pytest
from pystoi import stoi

from av_localization.audio.block import Block
from av_localization.core.inputs import AudioChunk, RobotSpeaking
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline
from av_tracker.simulation.scene import Scene
from av_tracker.simulation.world import World
from av_tracker.voices.separator import Separator
from av_tracker.voices.utterances import Utterances

ROBOT = {"name": "robot", "sound": "speech", "on_head": True, "distance": 0.08, "height": -0.2, "voice": 4}


def listen(playback_channels, flag):
    """The utterances, the visitor's dry voice and one microphone, at which the robot is 10 dB louder."""
    scene = {
        "duration_s": 9,
        "rig": {"array": {"preset": "respeaker-usb-v2", "playback_channels": playback_channels}},
        "robot": {"yaw_deg": {3: 0, 4: 20}},
        "people": [{"name": "visitor", "azimuth_deg": 40, "distance": 1.0, "turns": [[5, 7.5]]}],
        "loudspeakers": [ROBOT | {"turns": [[0.5, 9]], "level_db": -2}],
    }
    world, settings = World(Scene.model_validate(scene)), Settings()
    inputs = [item for item in world.inputs() if flag or not isinstance(item, RobotSpeaking)]
    separator, cutter = Separator(world.scene.array, settings.voices), Utterances(settings.voices)
    utterances = []
    for product in Pipeline(world.scene.recorded_rig, settings).run(inputs):
        if isinstance(product, Block):
            separator.hear(product)
        elif isinstance(product, Estimate):
            utterances += cutter.push(product, separator.follow(product))
    microphone = np.concatenate([item.samples[:, 1] for item in inputs if isinstance(item, AudioChunk)])
    return utterances + cutter.finish(), world.dry["visitor"], microphone


@pytest.mark.parametrize("flag", [False, True])
def test_with_a_playback_channel_an_interruption_is_one_clear_utterance(flag):
    (utterance,), dry, microphone = listen([5], flag)
    assert utterance.speech.start == pytest.approx(5, abs=0.3)
    assert utterance.speech.end == pytest.approx(dry.sentences[-1].end, abs=0.4)
    assert np.degrees(utterance.speech.track.azimuth) == pytest.approx(40, abs=6)
    span = slice(round(utterance.audio.time * 16000), round(utterance.audio.end * 16000))
    plain, ours = (stoi(dry.samples[span], x, 16000) for x in (microphone[span], utterance.audio.samples))
    assert ours > plain + 0.25


def test_with_only_the_flag_an_interruption_is_heard_and_the_robots_words_are_no_utterance():
    utterances, dry, _ = listen([], flag=True)
    end = dry.sentences[-1].end
    assert all(u.speech.start > 4.7 and u.speech.end < end + 0.5 for u in utterances)
    assert sum(u.speech.end - u.speech.start for u in utterances) > 0.7 * (end - 5)
