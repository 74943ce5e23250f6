"""Files that repeat a fact agree with its source."""

import re
import runpy
from pathlib import Path

from av_tracker.core.settings import Settings
from av_tracker.methods import load_settings

ROOT = Path(__file__).parents[1]


def names(lines):
    return {re.match(r"[\w-]+", line)[0] for line in lines if line[:1].isalpha()}


def requirements(name):
    return names((ROOT / "requirements" / name).read_text().splitlines())


def test_the_settings_page_is_not_stale():
    page = runpy.run_path(str(ROOT / "tools" / "settings_page.py"))["page"]()
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == page, "run `make settings-page`"
    assert load_settings("default") == Settings()


def test_a_stock_robot_gets_all_that_the_wheel_needs_but_keeps_its_opencv():
    listed = re.search(r"^dependencies = \[(.*?)\]", (ROOT / "pyproject.toml").read_text(), re.M | re.S)[1]
    assert names(re.findall(r'"(.*)"', listed)) - requirements("robot.txt") == {"opencv-python-headless"}


def test_every_requirement_is_locked():
    wanted = requirements("robot.txt") | requirements("develop.txt") | requirements("jazzy-wheels.txt")
    assert wanted <= requirements("locked.txt"), "run `make lock`"
