"""Which microphones can be trusted. Each is compared with the others, so the level does not matter."""

import math
from collections.abc import Sequence
from statistics import median_high, median_low

import numpy as np

from av_localization.core.geometry import Array

WINDOW = 400
"""Samples that are looked at in each block."""

_WEAK = 1 / 200
_HISS = 10.0
_COPY = 0.9999
_CLIPPED_SHARE = 0.03
_SILENT_BLOCKS = 10
# A fault is raised after about three blocks, and cleared after two or three seconds without it.
_RAISE_AT, _MAX_COUNT, _DECAY = 3.0, 6.0, 0.25

_BROKEN = "delivers values that are not numbers. Check the driver's sample format."
_DEAD = "is dead or stuck. Check its cable, and that array.channels lists only microphones."
_FAINT = "is far quieter than the others. Check its cable and gain, and that nothing covers it."
_HISSING = "hisses. Check its cable and gain."
_CLIPPING = "clips. Lower the capture gain."
_COPIED = (
    "is a copy of another. Load the array's multi-channel firmware, and capture the device's own "
    "channel count, not a remix."
)
_SILENT = "All microphones are silent. Check that the device is the array and is not muted."


class MicrophoneHealth:
    def __init__(self, channels: Sequence[int]) -> None:
        self._channels = channels
        self._fault_counts = [0.0] * len(channels)
        self._faulty: dict[int, str] = {}
        self._silent_blocks = 0

    @property
    def faults(self) -> list[str]:
        if self._silent_blocks >= _SILENT_BLOCKS:
            return [_SILENT]
        faults = []
        for fault in dict.fromkeys(self._faulty.values()):
            channels = [str(self._channels[i]) for i in sorted(self._faulty) if self._faulty[i] == fault]
            subject = "Each of the channels" if len(channels) > 1 else "Channel"
            faults.append(f"{subject} {', '.join(channels)} {fault}")
        return faults

    def judge(self, samples: Array) -> Array:
        """Which microphones (M,) to use, given their latest samples (M, n) as they were captured."""
        # Slopes rather than samples: rumble is nearly the same in all microphones, and offsets drop out.
        slopes = samples[:, 1:] - samples[:, :-1]
        products = (slopes @ slopes.T).tolist()
        power = [row[i] for i, row in enumerate(products)]
        self._silent_blocks = 0 if any(power) else self._silent_blocks + 1
        flat = [0] * len(power) if slopes.all() else (slopes == 0).sum(axis=1).tolist()

        unusable: dict[int, str] = {}
        live = [i for i, p in enumerate(power) if 0 < p < math.inf]
        # Sound that seldom moves the last bit is too faint to tell a good microphone from a bad one.
        if any(flat[i] < slopes.shape[1] / 2 for i in live) or not math.isfinite(sum(power)):
            unusable = {i: _DEAD if p == 0 else _BROKEN for i, p in enumerate(power) if i not in live}
            unusable |= _copies(products, live)
            rest = {i: power[i] for i in live if i not in unusable}
            self._debounce(unusable | _likely_faults(samples, flat, rest))

        healthy = np.full(len(power), self._silent_blocks < _SILENT_BLOCKS)
        clipping = [i for i, fault in self._faulty.items() if fault == _CLIPPING]
        # When a shout clips most microphones, they still give a better direction than none.
        kept = clipping if 2 * len(clipping) > len(power) else []
        for i in unusable.keys() | (self._faulty.keys() - kept):
            healthy[i] = False
        return healthy

    def _debounce(self, seen: dict[int, str]) -> None:
        for i, count in enumerate(self._fault_counts):
            if i in seen:
                self._fault_counts[i] = min(count + 1, _MAX_COUNT)
                if self._fault_counts[i] >= _RAISE_AT:
                    self._faulty[i] = seen[i]
            elif count:
                self._fault_counts[i] = count - _DECAY
                if not self._fault_counts[i]:
                    self._faulty.pop(i, None)


def _copies(products: list[list[float]], live: list[int]) -> dict[int, str]:
    """The microphones that repeat an earlier one, at any gain."""
    return {
        i: _COPIED
        for n, i in enumerate(live)
        for j in live[:n]
        if products[i][j] ** 2 > _COPY * products[i][i] * products[j][j]
    }


def _likely_faults(samples: Array, flat: list[int], power: dict[int, float]) -> dict[int, str]:
    """Faults that one window can only suggest, from the count of zero slopes and the slopes' power."""
    if not power:
        return {}
    least = _CLIPPED_SHARE * samples.shape[1]
    suspected = {i: _CLIPPING for i in power if flat[i] > least and _clips(samples[i], least)}
    loud = _HISS * median_low(power.values())
    for i in power.keys() - suspected:
        # White noise has slopes of twice its own variance; a room's sound has far less.
        if power[i] > loud and power[i] > 0.7 * samples[i].var() * samples.shape[1]:
            suspected[i] = _HISSING
    rest = {i: p for i, p in power.items() if i not in suspected}
    faint = _WEAK * median_high(rest.values() or [0.0])
    return suspected | {i: _FAINT for i, p in rest.items() if p < faint}


def _clips(samples: Array, least: float) -> bool:
    """Whether the wave lies flat at its peak, and not because it is so faint that it has few steps."""
    size, slopes = np.abs(samples[1:]), np.abs(np.diff(samples))
    peak = size.max()
    if np.count_nonzero(slopes[size == peak] == 0) <= least:
        return False
    return bool(slopes[slopes > 0].min() < peak / 8)
