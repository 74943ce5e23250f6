"""Simulated recordings for all tests. Each is rendered once a session, so copy one before changing it."""

import copy
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

TALK = {
    "duration_s": 8,
    "robot": {"yaw_deg": {0: -10, 2: -10, 5: 30, 8: 10}},
    "people": [{"name": "talker", "azimuth_deg": 12, "distance": 1.0, "turns": [[1.5, 4], [5, 7.5]]}],
    "loudspeakers": [{"name": "radio", "sound": "music", "azimuth_deg": -30, "level_db": -3}],
}


@pytest.fixture(scope="session")
def render(tmp_path_factory):
    """`render(scene, bag=False)` gives the recording's folder, for a scene given as a dict."""
    from av_tracker.simulation.render import render as render_scene
    from av_tracker.simulation.scene import Scene

    rendered = {}

    def render(scene, bag=False):
        scene = Scene.model_validate(scene)
        key = scene.model_dump_json(), bag
        if key not in rendered:
            folder = tmp_path_factory.mktemp("scene") / "recording"
            render_scene(scene, folder, bag)
            rendered[key] = folder
        return rendered[key]

    return render


@pytest.fixture
def talk_scene():
    """A talker, music that leaves the view, and a turning head."""
    return copy.deepcopy(TALK)


@pytest.fixture(scope="session")
def talk_folder(render):
    return render(TALK)


@pytest.fixture(scope="session")
def talk_bag(render):
    return render(TALK, bag=True)
