"""Files that earlier releases wrote still open, whenever those are beside the checkout."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from av_localization.config.rig import load_rig
from av_tracker.cli.main import main
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.recordings.bag.reader import BagReader
from av_tracker.recordings.folder.table import read_table

RELEASES = sorted((Path(__file__).parents[3] / "shared" / "released").glob("*"))
KNOWN = {
    *("calibrated-array.yaml", "calibrated-camera.yaml", "params.yaml", "avtrack.json", "metadata.yaml"),
    *("bag.mcap", "speaker.csv", "speech.rttm", "tracks.csv", "tracks.png"),
}

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_every_file_has_a_test_below(release):
    assert {path.name for path in release.rglob("*") if path.is_file()} <= KNOWN


def test_the_rigs_and_the_parameters_load(release):
    array, camera = (load_rig(release / f"calibrated-{name}.yaml") for name in ("array", "camera"))
    assert len(array.array.positions) == 8 and array.camera.pose and camera.sound_map.heads
    assert load_settings(params_file=release / "params.yaml").sight.rate_hz == 4


def test_the_tables_are_scored_and_agree_with_the_bag(release, tmp_path, talk_folder):
    results = release / "results"
    assert {"total", "head_lost"} <= evaluate(talk_folder, results).keys()
    rows = list(read_table(results / "tracks.csv", ["track_id", "azimuth_deg"]))
    tracks = [t for *_, message in BagReader(results / "bag").messages(["/tracks"]) for t in message.tracks]
    assert np.degrees([t.azimuth for t in tracks]) == pytest.approx(
        [r.number("azimuth_deg") for r in rows], abs=0.01
    )
    speakers = {line.split()[7] for line in (results / "speech.rttm").read_text().splitlines()}
    assert speakers and speakers <= {row.cells["track_id"] for row in rows}
    assert Image.open(results / "tracks.png").getbbox()


@pytest.mark.parametrize("options", [[], ["--bag"]])
def test_the_results_are_replaced_on_request_and_keep_their_columns(release, talk_folder, tmp_path, options):
    out = tmp_path / "out"
    (out / "bag").mkdir(parents=True)
    for path in (release / "results").rglob("*.*"):
        shutil.copyfile(path, out / path.relative_to(release / "results"))
    command = ["track", talk_folder, "--out", out, "--params-file", release / "params.yaml", *options]
    assert main(list(map(str, command))) == 1
    assert main([*map(str, command), "--overwrite"]) == 0
    about, before = (
        json.loads((folder / "avtrack.json").read_text()) for folder in (out, release / "results")
    )
    assert about.keys() >= before.keys() and (out / "bag").exists() == bool(options)
    for name in ("tracks.csv", "speaker.csv"):
        assert (out / name).read_text().startswith((release / "results" / name).read_text().splitlines()[0])
