"""The default method's promises on the reference data, whenever that is beside the checkout."""

from pathlib import Path
from statistics import fmean

import pytest

from av_tracker.cli.main import main
from av_tracker.evaluation import evaluate
from av_tracker.tracking import track

DATA = Path(__file__).parents[3] / "shared"
MOST_TOTAL = {
    "turntable": 0.02,
    "radio": 0.03,
    "respeaker": 0.04,
    "decoys": 0.04,
    "party": 0.08,
    "loud": 0.10,
    "empty": 0.005,
}

pytestmark = pytest.mark.skipif(not (DATA / "scenes").is_dir(), reason="no reference data")


def figures_of(recording, out, rig=None):
    track(recording, out, rig=rig)
    return evaluate(recording, out)


@pytest.mark.parametrize("scene", MOST_TOTAL)
def test_speech_is_placed_in(scene, tmp_path):
    figures = figures_of(DATA / "scenes" / scene, tmp_path)
    assert figures["total"] <= MOST_TOTAL[scene], figures
    if scene != "empty":
        assert (
            figures["azimuth_deg"] <= 2 and max(figures["ids_per_person"], figures["persons_per_id"]) <= 1.25
        )
    assert figures["ghost"] <= 0.02, figures


def test_the_speakers_head_is_held_by_a_camera_that_was_calibrated_by_ear(tmp_path):
    rig = tmp_path / "rig.yaml"
    assert main(["calibrate", str(DATA / "scenes" / "meeting-calibration"), "--out", str(rig)]) == 0
    for scene in ("walk", "clutter", "occlusion", "chat"):
        figures = figures_of(DATA / "scenes" / f"meeting-{scene}", tmp_path / scene, rig)
        assert figures["total"] <= 0.1, (scene, figures)
        assert figures["head_px"] <= 2 and figures["head_lost"] <= 0.05, (scene, figures)


def test_real_sources_are_found(tmp_path):
    each = [figures_of(folder, tmp_path / folder.name) for folder in (DATA / "recordings").iterdir()]
    found, ghost, error = (
        fmean(figures[name] for figures in each) for name in ("found", "ghost", "azimuth_deg")
    )
    assert found >= 0.94 and ghost <= 0.02 and error <= 1.6, (found, ghost, error)
