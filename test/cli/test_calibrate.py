"""`avtrack calibrate`, and the running check that asks for it."""

import numpy as np
import pytest
import yaml

from av_localization.config.rig import MicrophoneArray, Rig, load_rig, save_rig
from av_localization.core.geometry import Pose, angle_between, normalised
from av_tracker.cli.main import main
from av_tracker.core.agreement import DISAGREEMENT
from av_tracker.evaluation import evaluate
from av_tracker.inspection.faults import collected_faults
from av_tracker.methods import load_settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from av_tracker.tracking import track

TURNS = [[0.5, 3], [4, 6.5], [7.5, 10], [11, 13.5]]
TALKER = {"name": "talker", "azimuth_deg": 8, "distance": 1.0, "turns": TURNS}
MUSIC = {"name": "radio", "azimuth_deg": -50, "level_db": -4}
TURNING = {
    "duration_s": 14,
    "robot": {"yaw_deg": {2: -10, 4: 25, 7: 25, 9: -10, 11: -10, 12: 10}},
    "people": [TALKER],
    "loudspeakers": [MUSIC],
}
WALKING = {
    "duration_s": 14,
    "rig": {"array": {"preset": "respeaker-usb-v2"}},
    "people": [TALKER | {"azimuth_deg": {0: -22, 7: 22, 14: -22}}],
}
TELEVISION = TURNING | {
    "people": [TALKER | {"turns": []}],
    "loudspeakers": [MUSIC | {"sound": "speech", "turns": TURNS}],
}


def wrong_rig(recording, folder, rpy_deg, late=0.0):
    """A negative delay in the rig makes the pictures that much late."""
    rig = load_rig(recording / "rig.yaml")
    positions = Pose.from_rpy(np.radians(rpy_deg)).rotate(rig.array.offsets).tolist()
    array = MicrophoneArray(channels=rig.array.channels, positions=positions)
    save_rig(Rig(array=array, camera=rig.camera.model_copy(update={"delay_s": -late})), folder / "wrong.yaml")
    return folder / "wrong.yaml"


def calibrate(recording, out, *options):
    return main(["calibrate", str(recording), "--out", str(out), *map(str, options)])


def error_deg(recording, path):
    true, found = (normalised(load_rig(p).array.offsets) for p in (recording / "rig.yaml", path))
    return np.degrees(angle_between(true, found).max())


def test_a_turned_mirrored_board_and_a_late_picture_are_mended_despite_music(render, tmp_path, capsys):
    recording, out = render(TURNING), tmp_path / "new" / "rig.yaml"
    assert calibrate(recording, out, "--rig", wrong_rig(recording, tmp_path, (180, 0, 70), late=0.15)) == 0
    assert error_deg(recording, out) < 2
    assert load_rig(out).camera.delay_s == pytest.approx(0, abs=0.04)
    said = capsys.readouterr().out
    assert "mirrored" in said
    assert "Residual" in said


def test_a_flat_board_of_four_is_mended_from_someone_who_walks(render, tmp_path):
    recording, out = render(WALKING), tmp_path / "rig.yaml"
    assert calibrate(recording, out, "--rig", wrong_rig(recording, tmp_path, (0, 0, -135))) == 0
    assert error_deg(recording, out) < 2


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ({"duration_s": 2, "picture": None, "people": [TALKER]}, "no pictures"),
        ({"duration_s": 2, "loudspeakers": [MUSIC]}, "No face"),
        ({"duration_s": 3, "people": [TALKER]}, "are needed"),
        ({"duration_s": 10, "people": [TALKER]}, "cannot tell a mirrored"),
        ({"duration_s": 10, "people": [TALKER], "picture": {"calibrated": False}}, "hardly moved"),
        (TELEVISION, "one person"),
    ],
)
def test_too_little_evidence_is_refused_and_nothing_is_written(render, tmp_path, capsys, scene, cause):
    assert calibrate(render(scene), tmp_path / "rig.yaml") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "rig.yaml").exists()


def spoilt(recording, folder, change):
    rig = yaml.safe_load((recording / "rig.yaml").read_text())
    change(rig)
    (folder / "spoilt.yaml").write_text(yaml.safe_dump(rig))
    return folder / "spoilt.yaml"


def swap_channels(rig):
    rig["array"]["channels"][:2] = rig["array"]["channels"][1::-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rig: rig["camera"].update(rpy_deg=[180, 0, 0]), "upside down against the camera's pose"),
        (lambda rig: rig["camera"].update(horizontal_fov_deg=25), "times as far"),
        (swap_channels, "channels 1 and 0 change places"),
    ],
    ids=["upside down", "field of view", "swapped channels"],
)
def test_a_rig_that_no_turn_of_the_board_can_mend_is_refused(render, tmp_path, capsys, change, cause):
    recording = render(TURNING)
    assert calibrate(recording, tmp_path / "rig.yaml", "--rig", spoilt(recording, tmp_path, change)) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "rig.yaml").exists()


@pytest.mark.parametrize("rpy_deg", [(0, 0, 0), (180, 0, 120)], ids=["as it lies", "upside down and turned"])
def test_a_preset_alone_puts_the_id_on_the_face(render, tmp_path, caplog, rpy_deg):
    recording, rig = render(WALKING), tmp_path / "preset.yaml"
    rig.write_text(f"array: {{preset: respeaker-usb-v2, rpy_deg: {list(rpy_deg)}}}")
    with collected_faults() as faults:
        track(recording, tmp_path / "out", rig=rig)
    assert not any("learnt" in fault for fault in faults)
    figures = evaluate(recording, tmp_path / "out")
    assert "learnt from the recording" in caplog.text and "Nothing says where" not in caplog.text
    assert figures["head_lost"] < 0.1 and ("upside down" in caplog.text) == any(rpy_deg)
    assert any(rpy_deg) or figures["total"] < 0.05


def test_a_loudspeaker_beside_a_silent_face_teaches_no_camera_pose(render, tmp_path, caplog):
    recording = render(TELEVISION)
    track(recording, tmp_path / "out", rig=spoilt(recording, tmp_path, lambda rig: rig.pop("camera")))
    assert "cannot be learnt" in caplog.text and "Nothing says where the camera is" in caplog.text


def test_an_existing_file_is_left_alone(talk_folder, tmp_path, capsys):
    (tmp_path / "rig.yaml").write_text("mine")
    assert calibrate(talk_folder, tmp_path / "rig.yaml") == 1
    assert "exists already" in capsys.readouterr().err
    assert (tmp_path / "rig.yaml").read_text() == "mine"


def test_the_skin_model_is_fitted_to_own_footage(render, tmp_path):
    assert calibrate(render({"duration_s": 3, "people": [TALKER]}), tmp_path / "skin.yaml", "--skin") == 0
    fitted, usual = (
        load_settings("asoh-multiple", file).asoh_stages for file in (tmp_path / "skin.yaml", None)
    )
    red, green = fitted.skin_mean
    assert red > green > 1 - red - green
    assert fitted.skin_std < usual.skin_std


@pytest.mark.parametrize(
    ("scene", "yaw", "alarm"), [(TURNING, 90, True), (TURNING, 0, False), (TELEVISION, 0, False)]
)
def test_a_board_mounted_at_an_angle_makes_voices_and_faces_disagree(render, tmp_path, scene, yaw, alarm):
    settings = load_settings()
    recording = open_recording(render(scene), settings, wrong_rig(render(scene), tmp_path, (0, 0, yaw)))
    pipeline = Pipeline(recording.rig, settings)
    assert any(DISAGREEMENT in pipeline.scheduler.faults for _ in pipeline.run(recording.inputs())) == alarm
