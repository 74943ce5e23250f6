"""The whole demo runs in `make check-install`, once for each kind of build."""

import os
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[2] / "tools" / "demo.py"


def test_ctrl_c_in_the_demo_leaves_no_traceback_process_or_file(graph, tmp_path):
    demo = graph.run("demo", [sys.executable, DEMO, tmp_path / "out"])
    graph.until(lambda: "speaking" in demo.output or demo.poll() is not None)
    demo.interrupt()
    assert demo.wait() == 130, demo.output
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)
    assert not (tmp_path / "out").exists()
