"""Simulated scenes to fit on: `random_scene`, with the troubles that it leaves out added at random."""

from typing import Any

import numpy as np

from av_localization.config.presets import PRESETS
from av_tracker.simulation.random_scenes import random_scene
from av_tracker.simulation.scene import Scene


def troubled_scene(seed: int) -> Scene:
    rng, scene = np.random.default_rng([seed, 1]), random_scene(seed).model_dump()
    scene |= {"picture": {"width": 480, "height": 360} if rng.random() < 0.6 else None}
    scene["rig"]["array"] = {"preset": str(rng.choice([name for name in PRESETS if name != "ps-eye"]))}
    for person in scene["people"]:
        _trouble(person, rng, scene["duration_s"])
    loudspeakers = [each for each in scene["loudspeakers"] if scene["picture"] or each["sound"] != "speech"]
    for loudspeaker in loudspeakers:
        if loudspeaker["sound"] != "speech" and rng.random() < 0.4:
            start = rng.uniform(0, 6)
            loudspeaker["turns"] = [(start, start + rng.uniform(3, 8))]
    if rng.random() < 0.4:
        place = {"azimuth_deg": rng.uniform(-180, 180), "distance": 0.2, "height": rng.uniform(-0.3, 0.05)}
        sound = {"sound": "fan", "level_db": rng.uniform(-30, -20)}
        loudspeakers.append({"name": "own", "on_head": True} | place | sound)
    return Scene.model_validate(scene | {"loudspeakers": loudspeakers})


def _trouble(person: dict[str, Any], rng: np.random.Generator, duration_s: float) -> None:
    """Coughs between the turns, a face that turns away, and a walk."""
    times = rng.uniform(2, duration_s - 1, 2).tolist()
    person["coughs"] = [t for t in times if all(not a - 1 < t < b + 0.5 for a, b in person["turns"])]
    if rng.random() < 0.4:
        start = rng.uniform(0, 10)
        person["turned_deg"] = {start: 0, start + 0.5: rng.choice([70, 110, 180])}
    if rng.random() < 0.3:
        start, azimuth = rng.uniform(1, 10), person["azimuth_deg"]
        person["azimuth_deg"] = {start: azimuth, start + rng.uniform(2, 4): azimuth + rng.uniform(-100, 100)}
