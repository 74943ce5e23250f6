"""The published methods on whole scenes."""

import subprocess
import sys
from pathlib import Path

import pytest

from av_localization.errors import InputError
from av_localization.rig import load_rig
from av_tracker.cli.main import main
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.tracking import track

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT.parent / "shared" / "scenes"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference data is absent")
MEETING = {
    "room": {"origin": [2.5, 2.9, 0.8], "rt60_s": 0.3},
    "rig": {"camera": {"position": [-0.6, 0.1, 0.5], "horizontal_fov_deg": 80}},
    "picture": {"width": 352, "height": 288, "calibrated": False},
}
WALKER = {"name": "walker", "azimuth_deg": {0: -40, 10: 40}, "distance": 1.2, "height": 0.5}
CHAT = MEETING | {
    "duration_s": 6,
    "people": [
        {"name": "left", "azimuth_deg": 25, "distance": 1.2, "height": 0.5, "turns": [[0.5, 2.5]], "face": 3},
        {"name": "right", "azimuth_deg": -20, "distance": 1.2, "height": 0.5, "turns": [[3.2, 5]], "face": 0},
    ],
}


def figures(recording, out, method, rig=None, in_view=False):
    track(recording, out, load_settings(method), rig)
    return evaluate(recording, out, in_view)


@pytest.mark.parametrize("model", ["binary", "multiple", "estimated"])
def test_asoh_reports_the_talker_and_not_the_music_while_both_are_seen(render, talk_scene, tmp_path, model):
    scene = talk_scene | {"robot": {"yaw_deg": {0: -10, 8: -3}}}
    found = figures(render(scene), tmp_path / "out", f"asoh-{model}", in_view=True)
    assert found["total"] <= 0.25
    assert found["ids_per_person"] == 1


def test_gatica_perez_and_the_default_follow_the_turns_with_one_learnt_rig(render, tmp_path):
    rig = tmp_path / "rig.yaml"
    assert main(["calibrate", str(render(MEETING | {"people": [WALKER]})), "--out", str(rig)]) == 0
    assert load_rig(rig).camera.residual_deg < 3
    for method in ("gatica-perez", "default"):
        found = figures(render(CHAT), tmp_path / method, method, rig)
        assert found["head_lost"] <= 0.1
        assert found["head_px"] <= 5


def test_gatica_perez_asks_for_calibration_if_it_cannot_map_sound_to_picture(render, tmp_path):
    with pytest.raises(InputError, match="avtrack calibrate"):
        track(render(CHAT), tmp_path / "out", load_settings("gatica-perez"))


def test_gatica_perez_uses_a_known_camera_pose_instead_of_a_map(render, tmp_path):
    known = CHAT | {"picture": {"width": 352, "height": 288}}
    assert figures(render(known), tmp_path / "out", "gatica-perez")["head_lost"] <= 0.1


def test_the_experiments_command_refuses_to_overwrite_plots(tmp_path):
    (tmp_path / "mine.png").touch()
    command = [sys.executable, "-m", "bench.papers", "--out", tmp_path]
    assert "holds plots already" in subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr


@needs_reference
@pytest.mark.parametrize(
    ("model", "published"), [("binary", 0.144), ("multiple", 0.144), ("estimated", 0.156)]
)
def test_asoh_is_no_worse_than_the_published_table(tmp_path, model, published):
    assert (
        figures(REFERENCE / "turntable", tmp_path / "out", f"asoh-{model}", in_view=True)["total"]
        <= published
    )


@needs_reference
def test_gatica_perez_holds_the_head_in_the_four_published_tests(tmp_path):
    rig = tmp_path / "rig.yaml"
    assert main(["calibrate", str(REFERENCE / "meeting-calibration"), "--out", str(rig)]) == 0
    for name, pixels, lost in (
        ("walk", 2.8, 0.05),
        ("clutter", 4, 0.05),
        ("chat", 5, 0.1),
        ("occlusion", 5, 0.2),
    ):
        found = figures(REFERENCE / f"meeting-{name}", tmp_path / name, "gatica-perez", rig)
        assert found["head_px"] <= pixels
        assert found["head_lost"] <= lost
