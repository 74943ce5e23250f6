"""Scenes that nobody chose, for measuring a method on what it was not tuned to."""

from typing import Any

import numpy as np

from av_localization.core.geometry import Array, wrap
from av_tracker.simulation.scene import LOOKS, Scene, ring

_DURATION_S = 16.0
_DISTANCES_M = (0.9, 2.4)
_NOISES = ["music", "song", "fan", "clatter"]


def random_scene(seed: int) -> Scene:
    """3 to 16 microphones, RT60 0.2 to 0.9 s, 1 to 4 people who mostly take turns, 0 to 2 loudspeakers."""
    rng = np.random.default_rng(seed)
    size = rng.uniform((6, 6, 2.5), (10, 8, 3.5))
    origin = [*rng.uniform(2.7, size[:2] - 2.7), rng.uniform(1.0, 1.5)]
    people, loudspeakers = int(rng.integers(1, 5)), int(rng.integers(3))
    # Eight seats around the robot, the first of them ahead, keep any two sources 30° apart.
    seats = np.array([0, *rng.permutation(np.arange(45, 360, 45))])[: people + loudspeakers]
    azimuths_deg = np.degrees(wrap(np.radians(seats + rng.uniform(-7.5, 7.5, len(seats)))))
    looks, turns = rng.permutation(LOOKS).tolist(), _turns(rng, people)
    sources = [_source(rng, azimuth, voice) for azimuth, voice in zip(azimuths_deg, looks, strict=False)]
    for k, source in enumerate(sources[:people]):
        source |= {"name": f"person{k}", "turns": turns[k], "face": looks[k], "sway": rng.uniform(0.5, 2.5)}
        if rng.random() < 0.3:
            source["distance"] = {0: source["distance"], _DURATION_S: rng.uniform(*_DISTANCES_M)}
    for k, source in enumerate(sources[people:]):
        source |= {"name": f"loudspeaker{k}", "sound": str(rng.choice(_NOISES))}
    turning = rng.random() < 0.7
    if loudspeakers and turning and rng.random() < 0.5:
        # The head starts on this one. Out of view, nothing could tell its speech from a person's.
        sources[-1]["sound"] = "speech"
    return Scene.model_validate(
        {
            "duration_s": _DURATION_S,
            "seed": seed,
            "noise_db": rng.uniform(-50, -30),
            "room": {"size": size, "origin": origin, "rt60_s": rng.uniform(0.2, 0.9)},
            "rig": {"array": _array(rng), "camera": {"horizontal_fov_deg": rng.uniform(60, 90)}},
            "picture": {"width": 640, "height": 480},
            "robot": {
                "yaw_deg": _looking(rng, azimuths_deg) if turning else 0,
                "motor_db": rng.uniform(-45, -22),
            },
            "people": sources[:people],
            "loudspeakers": sources[people:],
        }
    )


def _array(rng: np.random.Generator) -> dict[str, Any]:
    """A flat ring, or one whose microphones are at uneven heights."""
    array = ring(int(rng.integers(3, 17)), rng.uniform(0.035, 0.11))
    positions = np.array(array.positions)
    positions[:, 2] = rng.integers(2) * rng.uniform(-0.025, 0.025, len(positions))
    return {"channels": array.channels, "positions": positions.round(4)}


def _source(rng: np.random.Generator, azimuth_deg: float, voice: int) -> dict[str, Any]:
    return {
        "azimuth_deg": azimuth_deg,
        "distance": rng.uniform(*_DISTANCES_M),
        "height": rng.uniform(-0.2, 0.35),
        "level_db": rng.uniform(-3, 3),
        "voice": voice,
    }


def _turns(rng: np.random.Generator, people: int) -> list[list[tuple[float, float]]]:
    turns: list[list[tuple[float, float]]] = [[] for _ in range(people)]
    start, count = 1.5, 0
    while start < _DURATION_S - 1.5:
        end = start + rng.uniform(2, 4)
        turns[count % people].append((start, end))
        start, count = end + rng.uniform(-0.8 if people > 1 else 0.5, 1.2), count + 1
    return turns


def _looking(rng: np.random.Generator, azimuths_deg: Array) -> dict[float, float]:
    """The yaw of a head that looks from one source to another, beginning with the last."""
    time, yaw = 0.0, float(azimuths_deg[-1])
    keys = {time: yaw}
    while time < _DURATION_S:
        time += rng.uniform(1.5, 3)
        keys[time], goal = yaw, rng.choice(azimuths_deg) + rng.uniform(-20, 20)
        time, yaw = time + 0.1 + abs(goal - yaw) / rng.uniform(30, 90), goal
        keys[time] = yaw
    return keys
