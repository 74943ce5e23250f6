"""The yardstick for CPU cost: a plain SRP-PHAT search from pyroomacoustics on eight microphones."""

from time import process_time

import numpy as np
import pyroomacoustics as pra

from av_localization.audio.block import RATE, STEP_S

FFT, HOP = 512, 128


def baseline_cost(passes: int = 3, seconds: int = 5) -> float:
    """CPU seconds for a second of sound: 120 azimuths, 800-3000 Hz, an estimate a step, the STFT left out.

    The cost does not depend on what the sound is, so it is noise. The median of the passes counts.
    """
    microphones = pra.circular_2D_array((0, 0), 8, 0, 0.09)
    sound = np.random.default_rng(0).standard_normal((seconds * RATE, 8))
    spectra = pra.transform.stft.analysis(sound, FFT, HOP, win=pra.hann(FFT)).transpose(2, 1, 0)
    steps = np.array_split(spectra, round(seconds / STEP_S), axis=2)
    search = pra.doa.SRP(microphones, RATE, FFT, azimuth=np.radians(np.arange(0, 360, 3)))
    costs = []
    for _ in range(passes):
        started = process_time()
        for step in steps:
            search.locate_sources(step, freq_range=[800, 3000])
        costs.append((process_time() - started) / seconds)
    return float(np.median(costs))
