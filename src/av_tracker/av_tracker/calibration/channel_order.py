"""Finds channels that are swapped, which no turn of the board mends, though one may fit a short walk."""

from itertools import combinations

import numpy as np

from av_localization.audio.block import BLOCK_SAMPLES, RATE, Block
from av_localization.audio.steering import SOUND_SPEED
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import unit_vectors
from av_localization.errors import InputError

MOST_MICROPHONES = 16
_BAND_HZ = 500, 6000
_UPSAMPLING = 8
_DIRECTIONS = unit_vectors(np.radians(np.arange(0, 360, 4)), np.radians([[-50], [-25], [0], [25], [50]]))
_CLEARLY_BETTER = 1.05


class SwappedChannelsError(InputError):
    """Unlike other refusals to calibrate, this is a fault of the rig and not of the recording."""


def check_channel_order(array: MicrophoneArray, blocks: list[Block]) -> None:
    """Refuses an array whose steered response (SRP-PHAT) peaks higher once two microphones change places."""
    count = len(array.channels)
    if not blocks or count > MOST_MICROPHONES or array.responses:
        return
    first, second = np.triu_indices(count, 1)
    frequencies = np.fft.rfftfreq(BLOCK_SAMPLES, 1 / RATE)
    arrivals = -array.offsets @ _DIRECTIONS.reshape(-1, 3).T / SOUND_SPEED * RATE * _UPSAMPLING
    swaps = [(0, 0), *combinations(range(count), 2)]
    lags = []
    for a, b in swaps:
        swapped = arrivals.copy()
        swapped[[a, b]] = arrivals[[b, a]]
        lags.append(np.rint(swapped[first] - swapped[second]).astype(np.int16))
    peaks = np.zeros(len(swaps))
    for block in blocks:
        spectra = np.fft.rfft(block.samples * np.hanning(BLOCK_SAMPLES))
        phases = np.exp(1j * np.angle(spectra)) * ((frequencies > _BAND_HZ[0]) & (frequencies < _BAND_HZ[1]))
        correlations = np.fft.irfft(phases[first] * phases[second].conj(), _UPSAMPLING * BLOCK_SAMPLES)
        peaks += [np.take_along_axis(correlations, lag, axis=1).sum(axis=0).max() for lag in lags]
    if peaks.max() > _CLEARLY_BETTER * peaks[0]:
        a, b = (array.channels[index] for index in swaps[peaks.argmax()])
        raise SwappedChannelsError(
            f"The sound fits the array better if channels {a} and {b} change places. "
            "Swap them in array.channels, and calibrate again."
        )
