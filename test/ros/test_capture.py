"""The capture node on a virtual ALSA card."""

import ctypes.util
import os

import numpy as np
import pytest
from audio_common_msgs.msg import AudioDataStamped, AudioInfo

pytestmark = pytest.mark.skipif(not ctypes.util.find_library("portaudio"), reason="needs libportaudio2")

FRAME = b"AAAABBBBCCCCDDD\n"


@pytest.fixture
def home(graph, tmp_path):
    """A home folder whose ALSA card `array` gives `FRAME`, as four channels of 32 bits, for ever."""
    os.mkfifo(tmp_path / "card")
    (tmp_path / ".asoundrc").write_text(
        f'pcm.array {{ type file; slave.pcm null; file "/dev/null"; infile "{tmp_path}/card"; format raw }}'
    )
    source = graph.run("card", ["sh", "-c", f'exec yes {FRAME.decode().strip()} 1<>"{tmp_path}/card"'])
    graph.processes.remove(source)
    yield {"HOME": str(tmp_path)}
    for process in graph.processes:
        process.interrupt()
    try:
        graph.until(lambda: all(process.poll() is not None for process in graph.processes))
    finally:
        source.kill()
        source.wait()
    assert {process.returncode for process in graph.processes} == {0}, graph.logs


def test_a_sound_card_is_published_with_its_format_and_channels_in_order(graph, home):
    infos = graph.listen(AudioInfo, "audio/audio_info", latched=True)
    chunks = graph.listen(AudioDataStamped, "audio/audio_stamped", depth=1)
    graph.start("capture", {"capture.device": "Array", "capture.channels": 4}, environment=home)
    graph.until(lambda: infos and chunks)
    assert (infos[0].channels, infos[0].sample_rate, infos[0].sample_format) == (4, 16000, "S32LE")
    samples = np.frombuffer(chunks[0].audio.data, "<i4").reshape(160, 4)
    assert (samples[0] == np.frombuffer(FRAME, "<i4")).all()
    assert chunks[0].header.stamp.sec > 0


@pytest.mark.parametrize(
    ("device", "words"), [("ReSpeaker", ["No free", "'array'"]), ("array", ["capture.channels"])]
)
def test_a_card_that_is_absent_or_would_be_remixed_is_reported(graph, home, device, words):
    graph.start("capture", {"capture.device": device}, environment=home)
    assert graph.complaint("capture: sound card", *words)
