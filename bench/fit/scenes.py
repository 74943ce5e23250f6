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


def table_scene(seed: int) -> Scene:
    """The array lies on a table, and people sit or stand close by, so that some are heard from high above."""
    rng, scene = np.random.default_rng([seed, 2]), troubled_scene(seed).model_dump()
    scene["room"]["origin"] = (*scene["room"]["origin"][:2], 0.75)
    for person in scene["people"]:
        person |= {
            "distance": rng.uniform(0.4, 1.3),
            "height": rng.choice([0.45, 0.9]) + rng.uniform(-0.1, 0.1),
        }
    quiet = [each for each in scene["loudspeakers"] if each["sound"] != "speech"]
    return Scene.model_validate(scene | {"robot": {}, "picture": None, "loudspeakers": quiet})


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


def straight_scene(seed: int) -> Scene:
    """Two to four microphones in a row, which cannot tell ahead from behind. So all is ahead."""
    rng, scene = np.random.default_rng([seed, 3]), random_scene(seed).model_dump()
    across = np.linspace(-1, 1, rng.integers(2, 5)) * rng.uniform(0.04, 0.12)
    scene["rig"]["array"] = {"channels": range(len(across)), "positions": [(0, y, 0) for y in across]}
    people = list(scene["people"][:3])
    loudspeakers = [each for each in scene["loudspeakers"] if each["sound"] != "speech"][:1]
    for source, seat in zip(people + loudspeakers, rng.permutation([-54, -18, 18, 54]), strict=False):
        source["azimuth_deg"] = seat + rng.uniform(-6, 6)
    picture = {"width": 480, "height": 360} if rng.random() < 0.3 else None
    return Scene.model_validate(
        scene | {"robot": {}, "picture": picture, "people": people, "loudspeakers": loudspeakers}
    )


def decoy_scene(seed: int) -> Scene:
    """A radio talks from behind a silent face, beside somebody who talks."""
    rng, scene = np.random.default_rng([seed, 4]), random_scene(seed).model_dump()
    place, start = {"azimuth_deg": -15, "distance": rng.uniform(0.8, 1.5)}, rng.uniform(0, 5)
    radio = place | {"name": "radio", "sound": "speech", "turns": [(start, start + 4), (start + 7, 16)]}
    scene |= {"robot": {}, "loudspeakers": [radio | {"distance": 1.3 * place["distance"]}]}
    listener = place | {"name": "listener", "turns": [], "sway": max(rng.uniform(-1.5, 2.5), 0)}
    scene["people"] = [scene["people"][0] | {"azimuth_deg": 15}, listener]
    return Scene.model_validate(scene)


def lecture_scene(seed: int) -> Scene:
    """Somebody unseen talks on and on. Fitted to short turns alone, the filter takes that for a song."""
    rng, scene = np.random.default_rng([seed, 5]), random_scene(seed).model_dump()
    lecturer = scene["people"][0] | {"turns": [(rng.uniform(0, 3), rng.uniform(10, scene["duration_s"]))]}
    quiet = [each for each in scene["loudspeakers"] if each["sound"] != "speech"][:1]
    return Scene.model_validate(scene | {"picture": None, "people": [lecturer], "loudspeakers": quiet})


def wall_scene(seed: int) -> Scene:
    """A lecture before an array that stands by a wall, mostly with a noise close beside the talker."""
    rng, scene = np.random.default_rng([seed, 6]), lecture_scene(seed).model_dump()
    x, _, z = scene["room"]["origin"]
    scene["room"]["origin"] = x, rng.uniform(0.4, 1.5), z
    azimuth_deg = scene["people"][0]["azimuth_deg"] = rng.uniform(10, 90)
    noise = {
        "name": "noise",
        "azimuth_deg": azimuth_deg + rng.uniform(30, 70),
        "level_db": rng.uniform(-6, 2),
    }
    sound = str(rng.choice(["", "clatter", "song"]))
    return Scene.model_validate(
        scene | {"robot": {}, "loudspeakers": [noise | {"sound": sound}] if sound else []}
    )


KINDS = {
    "random": random_scene,
    "troubled": troubled_scene,
    "table": table_scene,
    "straight": straight_scene,
    "decoy": decoy_scene,
    "lecture": lecture_scene,
    "wall": wall_scene,
}
