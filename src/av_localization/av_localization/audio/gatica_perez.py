"""Gatica-Perez et al., section 2.5: from time delays to the most likely location in the room."""

import numpy as np

from av_localization.audio.block import RATE, Block
from av_localization.audio.steering import SOUND_SPEED
from av_localization.audio.stft import Stft
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import DelayEvidence
from av_localization.core.geometry import Array, angles, lengths

LAG_STEP = 0.25
"""Samples between the lags at which the cross-correlation is evaluated."""
SPECTRUM_COLUMNS = 120


def theoretical_delays(locations: Array, first: Array, second: Array) -> Array:
    """Eq. 5: delays (N, pairs) in samples for locations (N, 3) and each pair's two microphones (pairs, 3)."""
    return (lengths(locations[:, None] - first) - lengths(locations[:, None] - second)) * RATE / SOUND_SPEED


class GccPhat:
    """Delays between pairs of microphones, from spectra at `frequencies`, up to `longest` samples."""

    def __init__(self, frequencies: Array, longest: float) -> None:
        reach = int(longest / LAG_STEP) + 2
        self.lags = np.arange(-reach, reach + 1) * LAG_STEP
        # The inverse transform at only these lags, which interpolates the correlation without loss.
        phase = 2 * np.pi * np.outer(frequencies, self.lags) / RATE
        self._inverse = np.stack([np.cos(phase), -np.sin(phase)], 1).reshape(-1, len(self.lags))
        self._inverse = self._inverse.astype(np.float32)

    def correlations(self, first: Array, second: Array) -> Array:
        """(..., lags) from complex64 spectra (..., bins). The peak is at how much later `first` hears it."""
        cross: Array = np.ascontiguousarray(first * second.conj())
        cross /= np.abs(cross) + np.float32(1e-30)
        return cross.view(np.float32) @ self._inverse

    def delays(self, first: Array, second: Array, longest: Array) -> Array:
        """Delays (..., pairs) in samples: the top of a parabola through each peak within ±`longest`."""
        curves = self.correlations(first, second)
        possible = np.abs(self.lags[1:-1]) <= longest[:, None] + LAG_STEP
        peak = np.where(possible, curves[..., 1:-1], -np.inf).argmax(-1)[..., None] + 1
        left, top, right = np.moveaxis(np.take_along_axis(curves, peak + np.arange(-1, 2), -1), -1, 0)
        shift = (right - left) / (2 * np.maximum(2 * top - left - right, 1e-9))
        return self.lags[peak[..., 0]] + LAG_STEP * np.clip(shift, -1, 1)


class RoomSearch:
    """The maximum-likelihood location, among `locations` (N, 3), under delays with the covariance σ²I.

    σ is `delay_std` of the longest delay that a pair can have.
    """

    def __init__(self, microphones: Array, pairs: Array, locations: Array, delay_std: float) -> None:
        self._locations = locations
        self._first, self._second = microphones[pairs.T]
        self.longest = lengths(self._first - self._second) * RATE / SOUND_SPEED
        self._sigma = delay_std * self.longest.max()
        # A pair's delay is a difference of two arrival times, so the search needs only M numbers a location.
        self._differences = np.eye(len(microphones))[pairs[:, 0]] - np.eye(len(microphones))[pairs[:, 1]]
        arrivals = theoretical_delays(locations, microphones, np.zeros_like(microphones))
        self._arrivals = np.ascontiguousarray(arrivals.T, np.float32)
        squares = np.sum(arrivals @ (self._differences.T @ self._differences) * arrivals, axis=1)
        self._half_squares = (squares / 2).astype(np.float32)

    def locate(self, delays: Array) -> tuple[Array, Array]:
        """For delays (frames, pairs): the locations, and log p(τ̂|τˣ) less that of uniformly random delays."""
        fits = (delays @ self._differences).astype(np.float32) @ self._arrivals
        fits -= self._half_squares
        locations = self._locations[fits.argmax(axis=1)]
        errors = (delays - theoretical_delays(locations, self._first, self._second)) / self._sigma
        gaussian = -0.5 * errors**2 - np.log(self._sigma * np.sqrt(2 * np.pi))
        return locations, np.sum(gaussian + np.log(2 * self.longest), axis=1)


def room_grid(microphones: Array, reach: float, height: float, step: float) -> Array:
    """A uniform grid (N, 3) about the array, without the mirror images that the array cannot tell apart."""
    across, up = (np.arange(-round(size / step), round(size / step) + 1) * step for size in (reach, height))
    locations = np.stack(np.meshgrid(across, across, up), axis=-1).reshape(-1, 3)
    keep = locations.any(axis=1)  # The centre has no direction.
    _, spreads, axes = np.linalg.svd(microphones - microphones.mean(axis=0))
    for mirror_axis in axes[np.count_nonzero(spreads > 0.02 * spreads[0]) :]:
        keep &= locations @ (mirror_axis if mirror_axis @ (1, 0.1, 2) > 0 else -mirror_axis) > -1e-9
    return locations[keep]


class DelayStage:
    """Gives a position for each frame, 62.5 a second, that is not silence."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        assert rig.array
        self._settings = own = settings.gatica_perez_stages
        self._microphones = rig.array.offsets
        self._stft = Stft(512, 256)
        self._band = self._stft.band(own.low_hz, own.high_hz)
        self._locations = room_grid(self._microphones, own.room_reach, own.room_height, own.grid_step)
        self._use(np.ones(len(self._microphones), bool))
        self._gcc = GccPhat(self._stft.frequencies[self._band], self._search.longest.max())

    def _use(self, healthy: Array) -> None:
        self._healthy = healthy
        self._pairs = np.argwhere(np.triu(np.outer(healthy, healthy), 1))
        self._search = RoomSearch(self._microphones, self._pairs, self._locations, self._settings.delay_std)

    def process(self, block: Block) -> DelayEvidence:
        spectra = self._stft.push(block)
        microphones = block.healthy.astype(np.float32)
        values = spectra.values[..., self._band]
        usable = spectra.whole & values[block.healthy].any(axis=2).all(axis=0)
        if block.healthy.sum() < 2 or not usable.any():
            return DelayEvidence(block.time, _spectrum(np.zeros((0, 3))), microphones)
        if not np.array_equal(block.healthy, self._healthy):
            self._use(block.healthy.copy())
        values = values[:, usable].swapaxes(0, 1)
        delays = self._gcc.delays(
            values[:, self._pairs[:, 0]], values[:, self._pairs[:, 1]], self._search.longest
        )
        locations, scores = self._search.locate(delays)
        located = scores > 0
        return DelayEvidence(
            block.time,
            _spectrum(locations[located]),
            microphones,
            position=locations[located].astype(np.float32),
            position_offset=(spectra.times[usable][located] - block.time).astype(np.float32),
            position_score=scores[located].astype(np.float32),
        )


def _spectrum(locations: Array) -> Array:
    """For display: the azimuths of the locations, where three frames fill a column."""
    columns = np.rint(angles(locations)[0] / (2 * np.pi) * SPECTRUM_COLUMNS).astype(int) % SPECTRUM_COLUMNS
    return np.minimum(np.bincount(columns, minlength=SPECTRUM_COLUMNS) / 3, 1).astype(np.float32)[None]
