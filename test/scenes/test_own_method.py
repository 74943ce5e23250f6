"""The library as a researcher uses it: from a path to estimates, and with a method of their own."""

import re
from pathlib import Path
from statistics import median

import pytest

from av_localization.errors import InputError
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.tracking import track

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "own_method"
SCENE = {"duration_s": 4, "people": [{"name": "talker", "azimuth_deg": 60, "turns": [[0.2, 4]]}]}


def test_the_documented_lines_lead_from_a_path_to_estimates(render, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.S)
    code = next(block for block in blocks if "open_recording" in block)
    exec(code.replace('"recording"', repr(str(render(SCENE)))))
    azimuths = [float(line.split()[2]) for line in capsys.readouterr().out.splitlines()]
    assert len(azimuths) > 25 and median(azimuths) == pytest.approx(60, abs=3)


def test_a_stage_and_a_filter_come_from_another_package(render, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    track(render(SCENE), tmp_path, load_settings(params_file=EXAMPLE / "loudest.yaml"))
    figures = evaluate(render(SCENE), tmp_path)
    assert figures["found"] > 0.5 and figures["azimuth_deg"] < 4, figures


@pytest.mark.parametrize(("name", "words"), [("asho", "Did you mean `asoh`"), ("absent:Filter", "Install")])
def test_a_filter_that_does_not_exist_is_refused(render, tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        track(render(SCENE), tmp_path, load_settings(overrides={"filter": name}))
