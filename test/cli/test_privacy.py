"""A run leaves nothing but its results."""

import os
import subprocess
import sys

import platformdirs


def test_no_runtime_stores_anything_about_the_machine(talk_folder, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    models = platformdirs.user_cache_path("avtrack") / "models"
    command = ["track", talk_folder, "--out", tmp_path / "out", "--set", f"models_folder={models}"]
    environment = kept | {"HOME": str(home), "TMPDIR": str(home)}
    subprocess.run([sys.executable, "-m", "av_tracker", *command], env=environment, check=True)
    assert (tmp_path / "out" / "tracks.csv").exists() and list(home.rglob("*")) == []
