"""The microphone array of a rig."""

import math
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import field_validator, model_validator

from av_localization.config.declaration import Section, setting
from av_localization.config.presets import PRESETS, preset_name
from av_localization.config.yaml_file import suggestion
from av_localization.core.geometry import Array, Pose
from av_localization.errors import InputError

Point = tuple[float, float, float]

MAX_MICROPHONES = 64
MAX_CHANNELS = 256
MIN_SPACING_M = 0.002
MAX_SPAN_M = 2.5


class _Line(Section):
    """Microphones at even spacing along y, from left to right. Two are a stereo pair."""

    spacing: float = setting(..., "Between neighbours", "m", gt=0)
    channels: tuple[int, ...] = (0, 1)

    def keys(self) -> dict[str, Any]:
        middle = (len(self.channels) - 1) / 2
        positions = [(0, round((middle - n) * self.spacing, 6), 0) for n in range(len(self.channels))]
        return {"channels": self.channels, "positions": positions}


class _Mounting(Section):
    """How a board sits on the head. It is worked into the positions, so no other code sees it."""

    positions: tuple[Point, ...]
    position: Point = (0.0, 0.0, 0.0)
    rpy_deg: Point = (0.0, 0.0, 0.0)

    def in_head_frame(self) -> list[list[float]]:
        pose = Pose.from_rpy(np.radians(self.rpy_deg), self.position)
        return (pose.apply(np.reshape(self.positions, (-1, 3))).round(6) + 0.0).tolist()


class MicrophoneArray(Section):
    shorthands: ClassVar = ("preset", "geometry", "spacing", "position", "rpy_deg")

    positions: tuple[Point, ...] = setting(..., "Each microphone in the head frame", "m")
    channels: tuple[int, ...] = setting(..., "The stream channel of each microphone, counted from 0")
    playback_channels: tuple[int, ...] = setting((), "The stream channels that carry what the robot plays")
    responses: Path | None = setting(None, "A SOFA file of measured responses, relative to the rig file")

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = dict(given)
        if "spacing" in keys:
            if keys.keys() & {"preset", "positions"}:
                raise ValueError("`spacing` gives the positions, and so does another key. Keep one of them.")
            keys |= _Line(spacing=keys.pop("spacing"), channels=keys.get("channels", (0, 1))).keys()
        if "preset" in keys:
            name = preset_name(keys.pop("preset"))
            if name not in PRESETS:
                raise ValueError(f"unknown preset `{name}`. {suggestion(name, PRESETS)}")
            preset = PRESETS[name]
            if keys.get("channels") not in (None, preset["channels"], list(preset["channels"])):
                # A stream that is laid out otherwise may hold anything on the board's playback channel.
                preset = preset | {"playback_channels": ()}
            keys = preset | keys
        if "rpy_deg" in keys and keys.get("responses"):
            raise ValueError("`rpy_deg` cannot turn measured responses. Give both in the head's axes.")
        mounting = {key: keys.pop(key) for key in ("position", "rpy_deg") if key in keys}
        if mounting and "positions" in keys:
            keys["positions"] = _Mounting(positions=keys["positions"], **mounting).in_head_frame()
        return keys

    @field_validator("positions")
    @classmethod
    def _check_positions(cls, positions: tuple[Point, ...]) -> tuple[Point, ...]:
        if not 2 <= len(positions) <= MAX_MICROPHONES:
            raise ValueError(f"{len(positions)} given. List from 2 to {MAX_MICROPHONES} microphones.")
        pairs = sorted((math.dist(p, q), i, j) for (i, p), (j, q) in combinations(enumerate(positions), 2))
        (closest, first, second), (span, _, _) = pairs[0], pairs[-1]
        if span > MAX_SPAN_M:
            raise ValueError(f"the array is {span:.3g} m wide. Give metres, not millimetres or centimetres.")
        if closest < MIN_SPACING_M:
            raise ValueError(
                f"microphones [{first}] and [{second}] are at the same place. Give each its own, in metres."
            )
        return positions

    @field_validator("channels", "playback_channels")
    @classmethod
    def _check_channels(cls, channels: tuple[int, ...]) -> tuple[int, ...]:
        for index, channel in enumerate(channels):
            if not 0 <= channel < MAX_CHANNELS:
                raise ValueError(f"channel {channel} is out of range. Count the stream's channels from 0.")
            if channel in channels[:index]:
                raise ValueError(f"channel {channel} is listed twice. List each once.")
        return channels

    @model_validator(mode="after")
    def _check_counts(self) -> "MicrophoneArray":
        if len(self.channels) != len(self.positions):
            raise ValueError(
                f"{len(self.channels)} channels but {len(self.positions)} positions. "
                "List one of each for every microphone."
            )
        if both := set(self.channels) & set(self.playback_channels):
            raise ValueError(
                f"channel {min(both)} is in both `channels` and `playback_channels`. Take it out of one."
            )
        return self

    def playback_in(self, channels: int) -> tuple[int, ...]:
        """The playback channels that a stream of this many channels holds."""
        return tuple(channel for channel in self.playback_channels if channel < channels)

    def check_stream(self, channels: int, rig_name: object = "the rig") -> None:
        """Refuse a stream that lacks a microphone, or a playback channel other than a preset's.

        Those who capture a known board often stop at its last microphone.
        """
        if max(self.channels) < channels:
            needed = max(self.playback_channels, default=0) + 1
            presets = [(board["channels"], board.get("playback_channels")) for board in PRESETS.values()]
            if needed > channels and (self.channels, self.playback_channels) not in presets:
                raise InputError(
                    f"The sound has {channels} channels, but array.playback_channels in {rig_name} needs "
                    f"{needed}. Count channels from 0, capture all of them, or remove that key."
                )
            return
        if channels <= 2:
            remedy = "Load the array's multi-channel firmware, and capture all of the device's channels"
        elif max(self.channels) == channels and min(self.channels) > 0:
            remedy = "Count channels from 0, or check the array's firmware"
        else:
            remedy = "Check the rig, the array's firmware and the number of channels captured"
        have = "is mono (1 channel)" if channels == 1 else f"has {channels} channels"
        raise InputError(
            f"The sound {have}, but array.channels in {rig_name} needs {max(self.channels) + 1}. {remedy}."
        )

    @property
    def centre(self) -> Array:
        """The array frame has its origin here and the head frame's axes."""
        return np.mean(self.positions, axis=0)

    @property
    def offsets(self) -> Array:
        """The microphones (M, 3) in the array frame."""
        return np.asarray(self.positions) - self.centre
