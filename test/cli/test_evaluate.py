import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from av_tracker.cli.main import main
from av_tracker.evaluation import evaluate

SHARED = Path(__file__).parents[3] / "shared"
TRUTH = """time_s,target,human,sounding,azimuth_deg,elevation_deg,u_px,v_px
0.5,ann,1,1,178,0,100,100
1.0,ann,1,1,178,0,100,100
1.1,ann,1,1,178,0,100,100
1.2,ann,1,1,178,0,100,100
1.3,ann,1,0,178,0,100,100
1.4,ann,1,,178,0,,
"""
# Right across the wrap; right under a new id; missed; speech where nobody is; right, on a turn's edge.
TRACKS = """time_s,track_id,azimuth_deg,elevation_deg,p_exists,p_sounding,p_human,p_speech
1.0,1,-179,0,1,1,1,1
1.1,2,177,0,1,1,1,0.5
1.2,2,178,0,0.4,1,1,1
1.3,3,90,0,1,1,1,1
1.4,2,176,0,1,1,1,1
"""
SPEAKER = "time_s,u_px,v_px\n1.0,103,104\n1.1,100,101\n1.2,100,130\n"
BY_HAND = {
    "azimuth_deg": 2,
    "confused": 0.5,
    "e1": 0.333,
    "e2": 1,
    "found": 0.6,
    "ghost": 0.2,
    "head_lost": 0.5,
    "head_px": 3,
    "ids_per_person": 2,
    "persons_per_id": 1,
    "total": 0.5,
}


@pytest.fixture
def folder(tmp_path):
    for name, text in {"truth": TRUTH, "tracks": TRACKS, "speaker": SPEAKER}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    return tmp_path


def test_the_figures_are_those_counted_by_hand(folder, capsys):
    assert main(["evaluate", str(folder), str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == BY_HAND


def test_facing_is_scored_where_both_tables_have_it(folder):
    def add_column(name, text, cells):
        lines = (f"{line},{cell}" for line, cell in zip(text.splitlines(), cells, strict=True))
        (folder / name).write_text("\n".join(lines))

    add_column("truth.csv", TRUTH, ["facing", 1, 1, 0, 1, "", ""])
    assert evaluate(folder, folder) == BY_HAND
    add_column("tracks.csv", TRACKS, ["p_facing", "", 0.2, 1, 1, 1])
    assert evaluate(folder, folder) == BY_HAND | {"facing_wrong": 0.5}


def test_in_view_leaves_out_frames_with_a_hidden_target(folder):
    assert evaluate(folder, folder, in_view=True)["found"] == 0.5


def test_truth_saved_by_a_spreadsheet_gives_the_same_figures(folder):
    saved = "My labels\r\n\r\n" + TRUTH.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    (folder / "truth.csv").write_text(saved, encoding="utf-8-sig")
    assert evaluate(folder, folder) == BY_HAND


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (None, "There is no"),
        (TRUTH.replace("1.2,ann", "1.2,"), "line 5 has no target"),
        ("a,b\n1,2\n", "no header"),
        (TRUTH.replace("1.2,ann,1", "1.2,ann,yes"), "line 5"),
    ],
)
def test_unusable_truth_is_refused_with_the_cause(folder, capsys, truth, cause):
    (folder / "truth.csv").write_text(truth) if truth else (folder / "truth.csv").unlink()
    assert main(["evaluate", str(folder), str(folder)]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.skipif(not SHARED.exists(), reason="the reference data is not beside the checkout")
@pytest.mark.parametrize("name", ["scenes/party", "scenes/meeting-chat", "recordings/aira-noisy-3source"])
@pytest.mark.parametrize("options", [[], ["--in-view"]])
def test_a_sloppy_tracker_scores_as_with_the_reference_scorer(tmp_path, name, options):
    rng = np.random.default_rng(0)
    tracks, heads = [TRACKS.splitlines()[0] + ",p_facing"], [SPEAKER.splitlines()[0]]
    header, *lines = (SHARED / name / "truth.csv").read_text().splitlines()
    truth = [f"{header},facing", *(f"{line},{rng.choice(['0', '1', ''])}" for line in lines)]
    (tmp_path / "truth.csv").write_text("\n".join(truth))
    for line in lines:
        time, *_, azimuth, _, u, v = line.split(",")
        time, (exists, speech) = float(time) + rng.integers(-3, 4) / 50, rng.random(2) ** 0.5
        azimuth, facing = float(azimuth) + rng.normal(0, 8), rng.choice(["0.2", "0.5", ""])
        tracks.append(f"{time:.3f},{rng.integers(9)},{azimuth},0,{exists},1,1,{speech},{facing}")
        heads += [f"{time:.3f},{float(u) + rng.normal(0, 12)},{v}"] if u else []
    (tmp_path / "tracks.csv").write_text("\n".join(tracks))
    (tmp_path / "speaker.csv").write_text("\n".join(heads))
    command = [sys.executable, SHARED / "score.py", tmp_path, tmp_path, "--json", *options]
    assert evaluate(tmp_path, tmp_path, bool(options)) == json.loads(subprocess.check_output(command))
