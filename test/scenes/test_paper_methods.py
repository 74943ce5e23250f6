"""The published methods on whole scenes."""

from pathlib import Path

import pytest
from bench.data import Data
from bench.papers.__main__ import main as run_experiments
from bench.papers.replay import figures_of, scans_of, spread

from av_localization.config.rig import load_rig
from av_localization.errors import InputError
from av_localization.vision.asoh import SkinStage
from av_tracker.cli.main import main
from av_tracker.core.filter import make_filter
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.simulation.scene import LOOKS, Scene
from av_tracker.simulation.world import World
from av_tracker.tracking import track

REFERENCE = Path(__file__).parents[3] / "shared" / "scenes"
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


def figures(recording, out, method, rig=None):
    track(recording, out, load_settings(method), rig)
    return evaluate(recording, out)


def assert_asoh_meets_the_published_table(recording, scratch):
    """The three models differ only in the filter, so the stages run once."""
    rig, scans = scans_of(recording, load_settings("asoh-binary"))
    for model, published in (("binary", 0.144), ("multiple", 0.144), ("estimated", 0.156)):
        tracker = make_filter(rig, load_settings(f"asoh-{model}"))
        found = figures_of(Data(None, scratch), recording, map(tracker.step, scans), in_view=True)
        assert found["total"] <= published, model
        assert found["ids_per_person"] == 1, model


def test_asoh_reports_the_talker_and_not_the_music_while_both_are_seen(render, talk_scene, tmp_path):
    assert_asoh_meets_the_published_table(
        render(talk_scene | {"robot": {"yaw_deg": {0: -10, 8: -3}}}), tmp_path
    )


@pytest.mark.parametrize("face", range(LOOKS))
def test_asoh_sees_a_human_in_every_face_and_in_no_furniture(face):
    person, box = {"name": "guest", "face": face, "azimuth_deg": 15}, {"name": "box", "azimuth_deg": -20}
    scene = Scene.model_validate({"duration_s": 0.5, "seed": face, "people": [person], "loudspeakers": [box]})
    ratios = SkinStage(scene.rig, load_settings()).process(next(World(scene).pictures())).humanness
    assert ratios[80:110].max() > 0 > ratios[140:].max()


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


def test_the_experiments_command_refuses_to_overwrite_plots(tmp_path, monkeypatch, capsys):
    (tmp_path / "mine.png").touch()
    monkeypatch.setattr("sys.argv", ["bench.papers", "--out", str(tmp_path)])
    with pytest.raises(SystemExit):
        run_experiments()
    assert "holds plots already" in capsys.readouterr().err


def test_the_experiments_command_prints_the_tables_of_the_docs(tmp_path, monkeypatch, capsys):
    """Their headers and rows. The figures take twenty runs of whole scenes."""
    monkeypatch.setattr("sys.argv", ["bench.papers", "--out", str(tmp_path), "--quick", "--runs", "1"])
    run_experiments()
    docs = Path(__file__).parents[2] / "docs"
    pages = (docs / "asoh.md").read_text() + (docs / "gatica-perez.md").read_text()
    tables = [part.splitlines() for part in capsys.readouterr().out.split("\n\n") if part.startswith("|")]
    assert len(tables) == 4
    for header, _, *rows in tables:
        documented = pages.split(header)[1].split("\n\n")[0]
        assert rows and all(f"|{row.split('|')[1]}|" in documented for row in rows)
    assert {plot.name for plot in tmp_path.iterdir()} == {"asoh-posteriors.png", "gatica-perez-errors.png"}


def test_a_figure_is_the_mean_of_its_runs_with_their_range():
    assert spread([0.9, 0.9, 5.7], 1) == "2.5 (0.9 to 5.7)"
    assert spread([0.001, 0.002], 2) == "0.00"


@needs_reference
def test_asoh_is_no_worse_than_the_published_table(tmp_path):
    assert_asoh_meets_the_published_table(REFERENCE / "turntable", tmp_path)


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
