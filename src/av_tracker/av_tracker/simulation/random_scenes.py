"""Scenes that nobody chose, for measuring a method on what it was not tuned to."""

from typing import Any

import numpy as np

from av_localization.geometry import Array
from av_tracker.simulation.scene import LOOKS, Scene, ring

_DURATION_S = 16.0
_LEAST_APART_DEG = 30


def random_scene(seed: int) -> Scene:
    """3 to 16 microphones, RT60 0.2 to 0.9 s, 1 to 4 people who mostly take turns, 0 to 2 loudspeakers."""
    rng = np.random.default_rng(seed)
    size = rng.uniform((6, 6, 2.5), (10, 8, 3.5))
    origin = [*rng.uniform(2.7, size[:2] - 2.7), rng.uniform(1.0, 1.5)]
    people, loudspeakers = int(rng.integers(1, 5)), int(rng.integers(3))
    # The first place is in view at the start. The others may never be.
    places = [0, *rng.permutation(np.arange(45, 360, 45))] + rng.uniform(-1, 1, 8) * (
        45 - _LEAST_APART_DEG
    ) / 2
    yaw_deg = _head_motion(rng, (places[: people + loudspeakers] + 180) % 360 - 180)
    looks, turns = rng.permutation(LOOKS).tolist(), _turns(rng, people)
    return Scene.model_validate(
        {
            "duration_s": _DURATION_S,
            "seed": seed,
            "noise_db": rng.uniform(-50, -30),
            "room": {"size": size, "origin": origin, "rt60_s": rng.uniform(0.2, 0.9)},
            "rig": {"array": _array(rng), "camera": {"horizontal_fov_deg": rng.uniform(60, 90)}},
            "picture": {"width": 640, "height": 480},
            "robot": {"yaw_deg": yaw_deg, "motor_db": rng.uniform(-45, -22)},
            "people": [
                _source(rng, f"person{k}", places[k])
                | {"turns": turns[k], "face": looks[k], "voice": looks[k], "sway": rng.uniform(0.5, 2.5)}
                for k in range(people)
            ],
            "loudspeakers": [
                _source(rng, f"loudspeaker{k}", places[people + k])
                | {"sound": _sound(rng, yaw_deg, places[people + k]), "voice": looks[-1 - k]}
                for k in range(loudspeakers)
            ],
        }
    )


def _array(rng: np.random.Generator) -> dict[str, Any]:
    """A flat ring, or one whose microphones are at uneven heights."""
    array = ring(int(rng.integers(3, 17)), rng.uniform(0.035, 0.11))
    heights = rng.integers(2) * rng.uniform(-0.025, 0.025, len(array.channels))
    return {
        "channels": array.channels,
        "positions": np.round(array.positions + np.outer(heights, (0, 0, 1)), 4),
    }


def _source(rng: np.random.Generator, name: str, azimuth_deg: float) -> dict[str, Any]:
    distance, height, level_db = rng.uniform((0.9, -0.2, -3), (2.4, 0.35, 3))
    place = {"azimuth_deg": azimuth_deg, "distance": {0: distance, _DURATION_S: rng.uniform(0.9, 2.4)}}
    still = name.startswith("loudspeaker") or rng.random() < 0.7
    return (
        {"name": name, "height": height, "level_db": level_db}
        | place
        | ({"distance": distance} if still else {})
    )


def _sound(rng: np.random.Generator, yaw_deg: dict[float, float], azimuth_deg: float) -> str:
    """Speech only where the camera looks at the start: nothing else could tell it from a person's."""
    looked_at = abs((azimuth_deg - yaw_deg[0] + 180) % 360 - 180) < 1
    return "speech" if looked_at else str(rng.choice(["music", "song", "fan", "clatter"]))


def _turns(rng: np.random.Generator, people: int) -> list[list[tuple[float, float]]]:
    turns: list[list[tuple[float, float]]] = [[] for _ in range(people)]
    start, talker = 1.5, 0
    while start < _DURATION_S - 1.5:
        end = start + rng.uniform(2, 4)
        turns[talker % people].append((start, end))
        start, talker = end + rng.uniform(-0.8 if people > 1 else 0.5, 1.2), talker + 1
    return turns


def _head_motion(rng: np.random.Generator, places_deg: Array) -> dict[float, float]:
    """A head that stands still, or looks from one source to another, beginning with the last."""
    if rng.random() < 0.3:
        return {0: 0}
    time, yaw = 0.0, float(places_deg[-1])
    keys = {time: yaw}
    while time < _DURATION_S:
        time += rng.uniform(1.5, 3)
        keys[time], goal = yaw, rng.choice(places_deg) + rng.uniform(-20, 20)
        time, yaw = time + 0.1 + abs(goal - yaw) / rng.uniform(30, 90), goal
        keys[time] = yaw
    return keys
