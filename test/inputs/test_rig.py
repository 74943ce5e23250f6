import argparse

import cv2
import numpy as np
import pytest

from av_localization.config.presets import PRESETS
from av_localization.config.rig import Rig, load_rig, save_rig
from av_localization.errors import InputError
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.methods import load_settings, method_names

RIG = """\
array:
  channels: [1, 2, 3]
  positions: [[0.03, 0, 0], [0, 0.03, 0], [-0.03, 0, 0]]
camera:
  horizontal_fov_deg: 70  # 70°
  position: [0.05, 0, 0]
"""
ODAS = """\
# map: (9, 9)
mapping: { map: (2, 3, 4); }
general: {
    mics = (
        { mu = ( +0.0300, +0.0000, +0.0000 ); sigma2 = ( +0.0, +0.0, +0.0 ); },
        /* { mu = ( 1, 1, 1 ); }, */
        { mu = ( +0.0000, +0.0300, +0.0000 ); },  // the left one
        { mu = ( -3e-2, +0.0000, +0.0000 ); }
    );
};
sst: { active = ( { weight = 1.0; mu = 0.3; sigma2 = 0.0025 } ); }
"""


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="rig.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.03", "30", ["array.positions", "60 m wide", "Give metres"]),
        ("[0, 0.03, 0]", "[0.03, 0, 0]", ["array.positions", "[0] and [1]", "same place"]),
        ("[1, 2, 3]", "[1, 2, -3]", ["array.channels", "-3", "from 0"]),
        ("[1, 2, 3]", "[1, 2, 2]", ["array.channels", "2 is listed twice"]),
        ("[1, 2, 3]", "[1, 2]", ["2 channels but 3 positions"]),
        ("positions", "postions", ["array.postions", "Did you mean `positions`"]),
        ("camera:", "Camera:", ["Did you mean `camera`"]),
        ("[0.05, 0, 0]", "[50, 0, 0]", ["camera.position", "Give metres"]),
        ("[0.05, 0, 0]", "[0,05, 0, 0]", ["camera.position", "3 items"]),
        ("[0.05, 0, 0]", "[.nan, 0, 0]", ["camera.position[0]", "finite"]),
        (": 70", ": 1.2", ["camera.horizontal_fov_deg", "greater than 5"]),
        ("camera:", "array:", ["line 4", "given twice"]),
        ("  channels", "\tchannels", ["line 2", "Indent with spaces"]),
        ("channels: [1, 2, 3]", "preset: respeaker-usb", ["Did you mean `respeaker-usb-v2`"]),
        ("channels", "rpy_deg: [0, 0]\n  channels", ["rpy_deg", "missing"]),
        ("array:", "array:\n  responses: head.sofa", ["array.responses", "head.sofa"]),
        ("array:", "version: 2\nnovelty: 1\narray:", ["later release"]),
        (RIG, "", ["empty"]),
        (RIG, "- 1", ["no keys"]),
        (RIG, "a: " + "[" * 5000, ["nested"]),
        (RIG, "a: &a [*a]", ["values"]),
        (
            RIG,
            "a0: &a0 [0]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            ["values"],
        ),
        (RIG, "#" * 1_000_001, ["over 1 MB"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_rig_is_refused_with_file_key_and_remedy(saved, old, new, words):
    path = saved(RIG.replace(old, new))
    with pytest.raises(InputError) as refusal:
        load_rig(path)
    message = str(refusal.value)
    assert "\n" not in message
    assert all(word in message for word in [str(path), *words]), message


@pytest.mark.parametrize(
    "content",
    [
        RIG.encode("utf-8-sig"),
        RIG.encode("utf-16"),
        RIG.replace("\n", "\r\n"),
        RIG.replace("0.03", "3e-2"),
        RIG.replace(" ", "\xa0"),
    ],
)
def test_a_rig_reads_the_same_from_any_editor(saved, content):
    assert load_rig(saved(content)) == load_rig(saved(RIG, "clean.yaml"))


def test_an_odas_file_gives_its_array(saved):
    assert load_rig(saved(ODAS, "array.cfg")).array == load_rig(saved(RIG)).array


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_a_centred_array_that_survives_saving(saved, name, tmp_path):
    rig = load_rig(saved(f"array: {{preset: {name}}}"))
    assert np.abs(rig.array.centre).max() < 0.003
    save_rig(rig, tmp_path / "again.yaml")
    assert load_rig(tmp_path / "again.yaml") == rig


def test_a_board_upside_down_and_turned_has_its_microphones_where_they_are():
    board = {"preset": "ReSpeaker USB v2", "rpy_deg": [180, 0, 90], "position": [0, 0, 0.1]}
    array = Rig.model_validate({"array": board}).array
    assert array.channels == (1, 2, 3, 4)
    assert array.positions == ((0, -0.032, 0.1), (-0.032, 0, 0.1), (0, 0.032, 0.1), (0.032, 0, 0.1))


def test_measured_responses_are_found_beside_the_rig(saved):
    responses = saved("", "head.sofa")
    rig = load_rig(saved(RIG.replace("array:", "array:\n  responses: head.sofa")))
    assert rig.array.responses == responses.resolve()


def test_saving_never_overwrites(saved):
    path = saved("mine")
    with pytest.raises(InputError, match="exists already"):
        save_rig(Rig(), path)
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    "text",
    [
        "frames: {tracking: odom}\nseed: 4",
        "frames.tracking: odom\nseed: 4",
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    seed: 4\n    frames:\n      tracking: odom",
        "bot:\n  node:\n    ros__parameters: {frames.tracking: odom}\nsound:\n  ros__parameters: {seed: 4}",
    ],
)
def test_settings_come_from_the_method_then_the_file_then_the_overrides(saved, text):
    settings = load_settings("default", saved(text), {"seed": "7", "frames.array": "mics"})
    assert (settings.frames.tracking, settings.frames.array, settings.seed) == ("odom", "mics", 7)


def test_every_method_loads_and_misspellings_get_a_suggestion(saved):
    assert all(load_settings(name).filter for name in method_names())
    with pytest.raises(InputError, match="Did you mean `default`"):
        load_settings("defalt")
    with pytest.raises(InputError, match=r"mine.yaml: frames.traking: .*`tracking`"):
        load_settings(params_file=saved("frames.traking: odom", "mine.yaml"))


def test_playback_channels_are_no_microphones_and_must_be_in_the_stream(saved):
    array = load_rig(saved(RIG.replace("array:", "array:\n  playback_channels: [0, 4]"))).array
    array.check_stream(5)
    assert array.playback_in(5) == (0, 4)
    with pytest.raises(InputError, match="playback_channels in the rig needs 5"):
        array.check_stream(4)
    with pytest.raises(InputError, match="channel 3 is in both"):
        load_rig(saved(RIG.replace("array:", "array:\n  playback_channels: [3]")))


def test_a_presets_playback_channel_is_used_where_it_can_be_and_never_refused(saved):
    array = load_rig(saved("array: {preset: respeaker-usb-v2}")).array
    array.check_stream(5)
    assert (array.playback_in(6), array.playback_in(5)) == ((5,), ())
    moved = load_rig(saved("array: {preset: respeaker-usb-v2, channels: [2, 3, 4, 5]}")).array
    assert moved.playback_channels == ()


ACOULAR = """<?xml version="1.1" encoding="utf-8"?>
<MicArray name="three"><!-- a comment -->
  <pos Name="Point 1" x="\t0.03\t" y="0" z="0"/><pos x="0" y="3e-2" z="0"/><pos x="-0.03" y="0" z="0"/>
</MicArray>"""
HARK = """<hark_xml version="1.3"><positions type="microphone" frame="0" coordinate="cartesian">
  <position x="0" y="0.03" z="0" id="1" path=""/><position x="0.03" y="0" z="0" id="0" path=""/>
  <position x="-0.03" y="0" z="0" id="2" path=""/>
</positions></hark_xml>"""
CAMERA_INFO = """image_width: 640
image_height: 480
camera_name: webcam
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 300, 0, 510, 250, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.1, 0, 0, 0]}
"""


@pytest.mark.parametrize("text", [ACOULAR, HARK], ids=["acoular", "hark"])
def test_microphones_in_xml_serve_as_a_rig_or_in_one(saved, text):
    wanted = load_rig(saved(RIG)).array
    array = load_rig(saved(text, "mics.xml")).array
    assert (array.channels, array.positions) == ((0, 1, 2), wanted.positions)
    assert load_rig(saved("array: {geometry: mics.xml, channels: [1, 2, 3]}")).array == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ACOULAR[:-5], "not XML"),
        (HARK.replace("microphone", "tsp"), "no microphones"),
        (HARK.replace("cartesian", "polar"), "cartesian"),
        (HARK.replace('id="2"', 'id="c"'), "not a number"),
        (ACOULAR.replace(' z="0"', "", 1), "lacks x, y or z"),
        (HARK.replace("0.03", "30"), "Give metres"),
    ],
    ids=range(6),
)
def test_unusable_xml_is_refused_with_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_rig(saved(text, "mics.xml"))


def test_a_calibration_that_opencv_wrote_gives_its_lens(tmp_path):
    file = cv2.FileStorage(str(tmp_path / "lens.yml"), cv2.FILE_STORAGE_WRITE)
    file.write("image_width", 640)
    file.write("image_height", 480)
    file.write("camera_matrix", np.array([[320.0, 0, 319.5], [0, 320, 239.5], [0, 0, 1]]))
    file.write("distortion_coefficients", np.array([[-0.2, 1e-5, 0, 0, 0]]))
    file.release()
    camera = load_rig(tmp_path / "lens.yml").camera
    assert camera.horizontal_fov_deg == pytest.approx(90)
    assert camera.distortion == pytest.approx((-0.2, 1e-5, 0, 0, 0))


def test_a_cameras_calibration_file_gives_its_lens_at_any_size(saved, tmp_path):
    alone = load_rig(saved(CAMERA_INFO, "webcam.yaml"))
    save_rig(
        load_rig(saved("camera: {calibration: webcam.yaml, position: [0, 0, 0]}")), tmp_path / "saved.yaml"
    )
    (tmp_path / "webcam.yaml").unlink()
    for camera in (alone.camera, load_rig(tmp_path / "saved.yaml").camera):
        whole, half = camera.lens(640, 480), camera.lens(320, 240)
        assert (whole.fx, whole.fy, whole.cx, whole.cy) == pytest.approx((500, 510, 300, 250))
        assert (half.fx, half.cx, half.distortion) == (pytest.approx(250), 149.75, (-0.2, 0.1, 0, 0, 0))
    with pytest.raises(InputError, match="'equidistant' is not supported"):
        load_rig(saved(CAMERA_INFO.replace("plumb_bob", "equidistant")))
    with pytest.raises(InputError, match="holds no calibration"):
        load_rig(saved(CAMERA_INFO.replace("500", "0")))


@pytest.mark.parametrize("name", ["stereo:0.14", "stereo:14cm", "Stereo=140mm", "array: {spacing: 0.14}"])
def test_a_stereo_pair_is_given_by_its_spacing_with_the_first_channel_on_the_left(saved, name):
    array = load_rig(saved(name) if "{" in name else name).array
    assert (array.channels, array.positions) == ((0, 1), ((0, 0.07, 0), (0, -0.07, 0)))


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("stereo", "stereo:0.14"), ("stereo:14", "Give metres"), ("respeaker-usb", "`respeaker-usb-v2`")],
)
def test_a_name_that_is_nearly_a_rig_gets_its_remedy(name, remedy):
    with pytest.raises(InputError, match=remedy):
        load_rig(name)


@pytest.mark.parametrize(
    ("text", "masks"),
    [("[30, -60]", (30, -60)), ("30,-60", (30, -60)), ("-60", (-60,)), ("[]", ()), ("", ())],
)
def test_the_set_option_takes_lists(text, masks):
    parser = argparse.ArgumentParser()
    add_input_options(parser)
    pairs = [f"targets.masks_deg={text}", "custom.sizes=[1, 2]", "frames.array=[odd]", "files.audio=a*.wav"]
    settings = settings_from(parser.parse_args([word for pair in pairs for word in ("--set", pair)]))
    assert (settings.targets.masks_deg, settings.custom) == (masks, {"sizes": [1, 2]})
    assert (settings.frames.array, settings.files.audio) == ("[odd]", ("a*.wav",))
