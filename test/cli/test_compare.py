import csv
import shutil

import numpy as np
from PIL import Image

from av_tracker.cli.main import main
from av_tracker.evaluation import evaluate
from av_tracker.methods import method_names
from av_tracker.outputs.palette import COLOURS
from track_command import BRIEF


def compare(*words):
    return main(["compare", *map(str, words)])


def table(out):
    with (out / "comparison.csv").open() as file:
        return {row.pop("method"): row for row in csv.DictReader(file)}


def test_each_method_gets_its_figures_and_a_panel_under_the_truth(render, tmp_path, capsys):
    recording, out = render(BRIEF), tmp_path / "out"
    (tmp_path / "=mine.yaml").write_text("seed: 5")
    assert compare(recording, "--out", out, "--methods", "default", tmp_path / "=mine.yaml") == 0
    rows = table(out)
    assert list(rows) == ["default", "_mine"] and rows["default"]["speakers"] == "1"
    for name, row in rows.items():
        assert all(float(row[key]) == value for key, value in evaluate(recording, out / name).items())
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["default", rows["default"]["total"]]
    green = (
        np.abs(np.asarray(Image.open(out / "comparison.png"), int) - COLOURS["speaking"]).sum(axis=2) < 60
    ).any(axis=1)
    assert [part.any() for part in np.array_split(green, 3)] == [False, True, True]
    assert compare(recording, "--out", out, "--methods", "default") == 1
    assert compare(recording, "--out", out, "--methods", "default", "--overwrite") == 0


def test_without_truth_all_methods_are_compared_by_what_they_found(render, tmp_path, capsys):
    recording = shutil.copytree(render(BRIEF), tmp_path / "recording")
    (recording / "truth.csv").unlink()
    assert compare(recording, "--out", tmp_path / "out") == 0
    assert sorted(table(tmp_path / "out")) == method_names()
    assert list(table(tmp_path / "out")["default"]) == ["speakers", "speech_s", "cpu_s"]
    (tmp_path / "bad.yaml").write_text("filter: nowhere:Nothing")
    assert compare(recording, "--out", tmp_path / "two", "--methods", tmp_path / "bad.yaml", "default") == 1
    assert "bad is left out" in capsys.readouterr().err and list(table(tmp_path / "two")) == ["default"]
