"""The default sound stage and its γ model, against naive formulas and delays written down by hand."""

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.bin_model import LOADING, BinModel
from av_localization.audio.block import Block
from av_localization.audio.default import OnsetStage
from av_localization.audio.steering import Steering
from av_localization.audio.stft import Stft
from av_localization.config.rig import MicrophoneArray, Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.geometry import angles, normalised, unit_vectors
from av_localization.core.inputs import AudioChunk
from av_localization.errors import InputError

quick = settings(max_examples=20, derandomize=True, deadline=None)
SAMPLE_M = 343 / 16000
CROSS = MicrophoneArray(
    channels=(0, 1, 2, 3),
    positions=[(2 * SAMPLE_M * x, 2 * SAMPLE_M * y, 0) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))],
)
"""Front, left, back and right, each two samples from the centre."""


def complex_noise(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64)


def strongest(array, delays, gain=0.1):
    """Azimuth and votes of the last peak, for noise that reaches each microphone so many samples late."""
    noise = gain * np.random.default_rng(0).normal(size=8000).astype(np.float32)
    chunk = AudioChunk(0, np.column_stack([np.roll(noise, delay) for delay in delays]), 16000)
    options = SensorSettings(sound={"voice_detector": False})
    stage = OnsetStage(Rig(array=array), options)
    sound = [stage.process(block) for block in BlockAssembler(array, options).push(chunk)][-1]
    return np.degrees(angles(sound.peaks[0])[0]), sound.votes


@pytest.mark.parametrize(
    ("delays", "azimuth_deg"), [((0, 2, 4, 2), 0), ((2, 0, 2, 4), 90), ((2, 4, 2, 0), -90)]
)
def test_sound_comes_from_the_microphone_that_hears_it_first(delays, azimuth_deg):
    found, votes = strongest(CROSS, delays)
    assert found == pytest.approx(azimuth_deg, abs=6), "peaks lie on a coarse grid"
    assert votes[0] > 10 * votes[1], "its side lobes are no peaks"


def test_the_level_does_not_matter():
    assert strongest(CROSS, (0, 2, 4, 2), 1e-3)[1] == pytest.approx(
        strongest(CROSS, (0, 2, 4, 2))[1], abs=0.01
    )


@quick
@given(st.integers(0, 1000), st.integers(2, 8))
def test_the_likelihood_ratio_is_that_of_the_gamma_model_with_the_level_unknown(seed, count):
    rng = np.random.default_rng(seed)
    array = MicrophoneArray(channels=range(count), positions=rng.uniform(-0.1, 0.1, (count, 3)).tolist())
    model, direction, k = (
        BinModel(array, np.ones(count, bool)),
        normalised(rng.normal(size=(1, 3))),
        seed % 160,
    )
    raw = complex_noise(rng, len(model.frequencies), 1, count)
    whitened = model.whiten(raw)
    ratio = model.likelihood_ratio(model.match(whitened[:, 0] / np.linalg.norm(whitened, axis=2), direction))

    wave, z = 2 * np.pi * model.frequencies[k] / 343, raw[k, 0]
    a = np.exp(1j * wave * array.offsets @ direction[0])
    distances = np.linalg.norm(array.offsets[:, None] - array.offsets, axis=2)
    noise = np.sinc(wave * distances / np.pi) + LOADING * np.eye(count)
    gamma = 0.86 / 0.14 / (a.conj() @ np.linalg.solve(noise, a)).real

    def density(covariance):
        return 1 / np.linalg.det(covariance).real / (z.conj() @ np.linalg.solve(covariance, z)).real ** count

    assert ratio[k].item() == pytest.approx(
        density(noise + gamma * np.outer(a, a.conj())) / density(noise), 1e-2
    )


@quick
@given(st.integers(0, 4799), st.sampled_from([128, 320]))
def test_frames_are_those_of_the_whole_stream_and_none_that_spans_a_lost_sample_is_whole(lost, hop):
    stream, stft = np.random.default_rng(lost).normal(size=(2, 4800)).astype(np.float32), Stft(512, hop)
    for step, start in enumerate(range(0, 4800, 1600)):
        present = np.arange(start, start + 1600) != lost
        spectra = stft.push(
            Block(0.05 + step / 10, stream[:, start : start + 1600], present, np.ones(2, bool))
        )
        for frame, first in enumerate(np.round(spectra.times * 16000).astype(int) - 256):
            assert spectra.whole[frame] == (first >= 0 and not first <= lost < first + 512)
            if first >= 0:
                naive = np.fft.rfft(
                    stream[:, first : first + 512] * np.sin(np.pi * np.arange(512) / 512) ** 2
                )
                np.testing.assert_allclose(spectra.values[:, frame], naive, atol=1e-3)


def write_sofa(path, microphones=4):
    """Responses of CROSS with its left and right microphones swapped."""
    azimuths = np.arange(0, 360, 10.0)
    leads = unit_vectors(np.radians(azimuths)) @ CROSS.offsets[[0, 3, 2, 1]].T / SAMPLE_M
    with h5py.File(path, "w") as file:
        file["Data.IR"] = np.sinc(np.arange(64) - 32 + leads[:, :microphones, None])
        file["Data.SamplingRate"], file["Data.Delay"] = [16000.0], np.zeros((1, microphones))
        file["SourcePosition"] = np.column_stack([azimuths, 0 * azimuths, 1 + 0 * azimuths])
        file["SourcePosition"].attrs["Type"] = np.bytes_("spherical")
    return CROSS.model_copy(update={"responses": path})


def test_measured_responses_override_the_positions(tmp_path):
    assert strongest(write_sofa(tmp_path / "head.sofa"), (2, 0, 2, 4))[0] == pytest.approx(-90, abs=6)


def test_responses_of_another_array_or_of_another_format_are_refused(tmp_path):
    array = write_sofa(tmp_path / "head.sofa", microphones=2)
    with pytest.raises(InputError, match="4 microphones"):
        Steering(array, np.array([1000.0]))
    array.responses.write_text("not HDF5")
    with pytest.raises(InputError, match="no SOFA file"):
        Steering(array, np.array([1000.0]))
