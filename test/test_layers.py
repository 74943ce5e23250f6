"""Imports go one way: down the layers. That rules out circles, also those that a function would hide."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = {
    "av_localization": ["errors", "models core", "config", "audio", "vision", "ros"],
    "av_tracker": [
        "tf",
        "core",
        "filters attention voices recordings methods",
        "pipeline evaluation",
        "calibration simulation",
        "inspection",
        "outputs",
        "tracking",
        "ros",
        "cli",
        "__main__",
    ],
}
RANKS = {
    (package, part): (order, level)
    for order, (package, layers) in enumerate(LAYERS.items())
    for level, layer in enumerate(layers)
    for part in layer.split()
}
MODULES = {
    ".".join(path.relative_to(SOURCE / package).with_suffix("").parts).removesuffix(".__init__"): path
    for package in LAYERS
    for path in (SOURCE / package / package).rglob("*.py")
}


def imports(code):
    """Every module that the code imports, at the top or inside a function."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "write imports in full"
            whole = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in whole)


def is_ros(module):
    top = module.partition(".")[0]
    of_ros = top in ("rclpy", "cv_bridge", "launch", "launch_ros") or top.endswith(("_msgs", "_interfaces"))
    return of_ros or (top in LAYERS and module.split(".")[1:2] == ["ros"])


def violations(module, code):
    own = tuple(module.split(".")[:2])
    for imported in imports(code):
        other = tuple(imported.split(".")[:2])
        upwards = other in RANKS and other != own and RANKS[other] >= RANKS[own]
        if upwards or (is_ros(imported) and own[1] not in ("ros", "cli")):
            yield f"{module} imports {imported}"


def test_imports_go_down_the_layers():
    inner = {name: path for name, path in MODULES.items() if "." in name}
    assert {tuple(name.split(".")[:2]) for name in inner} == set(RANKS)
    assert [found for name, path in inner.items() for found in violations(name, path.read_text())] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imports(path.read_text())) & set(MODULES) for name, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


@pytest.mark.parametrize(
    ("module", "code"),
    [
        ("av_localization.audio.stft", "import av_tracker.core.settings"),
        ("av_localization.config.settings", "from av_localization.ros import node"),
        ("av_tracker.core.scheduler", "def f():\n    from av_tracker.filters.particles import resample"),
        ("av_tracker.filters.particles", "from std_msgs.msg import Header"),
        ("av_tracker.voices.beam", "from av_tracker.attention import gaze"),
    ],
)
def test_an_import_against_the_layers_is_caught(module, code):
    assert len(list(violations(module, code))) == 1
