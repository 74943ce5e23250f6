"""The benchmark's own arithmetic. Its figures are not tested, because they depend on the machine."""

import subprocess
import sys
from pathlib import Path

from av_tracker.evaluation import evaluate
from av_tracker.tracking import track


def test_the_table_has_the_figures_of_track_and_evaluate(render, tmp_path):
    scene = render({"duration_s": 3, "picture": None, "people": [{"name": "talker", "azimuth_deg": 70}]})
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings" / "lone").symlink_to(scene)
    command = [sys.executable, "-m", "bench", tmp_path, "--only", "accuracy"]
    lines = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).splitlines()
    header, row = (
        [cell.strip() for cell in line.split("|")] for line in lines if line.startswith(("| rec", "| lone"))
    )
    printed = {name: float(cell) for name, cell in zip(header[2:], row[2:], strict=True) if cell}

    track(scene, tmp_path / "out")
    assert printed.pop("cpu") > 0
    assert printed == evaluate(scene, tmp_path / "out")
