"""What a run may replace, who may read its results, and what it leaves when it is ended."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile

from av_localization.audio.block import Block
from av_localization.config.rig import Rig, load_rig
from av_localization.core.geometry import Pose
from av_tracker.cli.main import main
from av_tracker.core.estimates import Estimate, Head, Track
from av_tracker.outputs.privacy import scratch_folder
from av_tracker.outputs.timeline import continuous
from track_command import BRIEF, avtrack, contents


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def brief(render, tmp_path):
    return shutil.copytree(render(BRIEF), tmp_path / "brief")


def test_the_manifest_holds_the_version_and_the_rig(brief, tmp_path, capsys):
    assert avtrack(brief, "--out", tmp_path / "out") == 0
    about = json.loads((tmp_path / "out/avtrack.json").read_text())
    assert Rig.model_validate(about["rig"]) == load_rig(brief / "rig.yaml")
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out.endswith(f"avtrack {about['version']}\n")
    assert f'version = "{about["version"]}"' in (Path(__file__).parents[2] / "pyproject.toml").read_text()


@pytest.mark.parametrize("read", ["bag", "bag/bag.mcap", "link", "brief"])
def test_a_recorded_bag_is_never_replaced_by_the_tracks(render, brief, tmp_path, capsys, read):
    bag = shutil.copytree(render(BRIEF, bag=True), tmp_path / "bag")
    next(bag.glob("*.mcap")).rename(bag / "bag.mcap")
    (bag / "metadata.yaml").write_text(
        (bag / "metadata.yaml").read_text().replace("recording.mcap", "bag.mcap")
    )
    (tmp_path / "link").symlink_to(bag)
    before = contents(tmp_path)
    assert avtrack(tmp_path / read, "--out", tmp_path, "--bag", "--overwrite") == 1
    assert capsys.readouterr().err.endswith("Choose another --out.\n") and contents(tmp_path) == before


def test_a_manifest_gets_nothing_removed_that_is_read_or_of_another_kind(render, brief, tmp_path):
    shutil.copytree(render(BRIEF, bag=True), brief / "bag")
    (brief / "voices").mkdir()
    shutil.copy(brief / "audio.flac", brief / "voices/1 interview.wav")
    soundfile.write(brief / "voices/77.wav", *soundfile.read(brief / "audio.flac"))
    before = contents(brief)
    (brief / "avtrack.json").write_text(json.dumps({"files": list(before)}))
    assert avtrack(brief / "voices/77.wav", "--rig", brief / "rig.yaml", "--out", brief, "--overwrite") == 0
    assert contents(brief).items() >= before.items()


def test_our_own_bag_is_replaced_and_removed_on_request(brief, tmp_path):
    for options in (["--bag"], ["--bag", "--overwrite"], ["--overwrite"]):
        assert avtrack(brief, "--out", tmp_path / "out", *options) == 0
        assert (tmp_path / "out/bag").exists() == ("--bag" in options)


@pytest.mark.parametrize(
    ("of_file", "of_folder", "wanted"),
    [(0o644, 0o755, 0o644), (0o600, 0o755, 0o600), (0o440, 0o755, 0o640), (0o644, 0o700, 0o600)],
    ids=oct,
)
def test_results_are_no_more_readable_than_the_input(brief, tmp_path, of_file, of_folder, wanted):
    (brief / "audio.flac").chmod(of_file)
    brief.chmod(of_folder)
    umask = os.umask(0o022)
    try:
        assert avtrack(brief, "--out", tmp_path / "out", "--voices", "--report") == 0
    finally:
        os.umask(umask)
    assert {(tmp_path / "out" / name).stat().st_mode & 0o777 for name in contents(tmp_path / "out")} == {
        wanted
    }


def alive_in(group):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
            if int(its_group) == group and state != "Z":
                return True
    return False


@pytest.mark.parametrize(
    ("count", "ending"),
    [(1, signal.SIGHUP), (1, signal.SIGKILL), (3, signal.SIGTERM), (3, signal.SIGKILL)],
    ids=["hang-up", "killed", "batch told to end", "batch killed"],
)
def test_a_run_that_is_ended_leaves_no_process_and_no_voice(brief, tmp_path, count, ending):
    samples, rate = soundfile.read(brief / "audio.flac", dtype="int16")
    soundfile.write(brief / "long0.wav", np.tile(samples, (60, 1)), rate)
    for number in range(1, count):
        (brief / f"long{number}.wav").symlink_to("long0.wav")
    out = tmp_path / "out"
    command = [
        sys.executable,
        "-m",
        "av_tracker",
        "track",
        *brief.glob("long*"),
        "--out",
        out,
        "--voices",
        "--jobs=2",
    ]
    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as run:
        wait_for(lambda: any(tmp_path.glob(".avtrack-*/voices/*.wav")))
        run.send_signal(ending)
    wait_for(lambda: not alive_in(run.pid))
    assert not out.exists()
    if (count, ending) == (1, signal.SIGKILL):
        assert avtrack(brief, "--out", out) == 0
    assert not list(tmp_path.glob(".avtrack-*"))


def test_the_scratch_folder_of_a_run_that_goes_on_is_left_alone(tmp_path):
    with scratch_folder(tmp_path / "a") as first, scratch_folder(tmp_path / "b"):
        assert first.exists()


@pytest.mark.parametrize("sound", [True, False])
def test_when_time_goes_back_the_output_goes_on_with_new_ids(caplog, sound):
    products = []
    for start in (100, 0, 1):
        for step in range(30):
            time = start + step / 10
            tracks, heads = (
                (Track(1, 0, 0, 1, 1, 1, 1), Track(2, 1, 0, 1, 1, 1, 1)),
                (Head(time - 0.1, 0, 0, 1, 1),),
            )
            products += [Block(time, *np.zeros((3, 1)))] * sound
            products += [Estimate(time - 0.1, Pose(), None, tracks, 2, heads)] * (step > 0)
    estimates = [product for product in continuous(products) if isinstance(product, Estimate)]
    steps = np.diff([estimate.time for estimate in estimates])
    assert len(estimates) == 87 and steps.min() > 0.09 and steps.max() < 0.4
    assert all(e.heads[0].time == e.time and e.speaker_id == e.tracks[1].id for e in estimates)
    assert len({track.id for estimate in estimates for track in estimate.tracks}) == 6
    assert caplog.text.count("time goes back") == 2
