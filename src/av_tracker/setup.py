from pathlib import Path

from setuptools import find_packages, setup

NAME = "av_tracker"
EXECUTABLES = (
    "tracker",
    "all_in_one",
    "view",
    "record",
    "print_tracks",
    "voices",
    "attention",
    "hri_bridge",
    "simulated_head",
)


def data(*folders: str) -> list[Path]:
    return [path for folder in folders for path in Path(folder).rglob("*.*") if path.suffix != ".pyc"]


# These folders are symlinks: with a `..` path here, --symlink-install overwrites files outside the package.
SHARED = data("launch", "config", "demo/recording")
PACKAGED = {path for path in data(NAME, f"{NAME}/config") if path.suffix != ".py"}

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},  # So that `colcon test` runs pytest.
    package_data={NAME: sorted(str(path.relative_to(NAME)) for path in PACKAGED)},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{path.parent}", [str(path)]) for path in SHARED),
    ],
    entry_points={
        "console_scripts": [
            f"avtrack = {NAME}.cli.main:main",
            f"play = {NAME}.cli.main:play",
            *(f"{name} = {NAME}.ros.executables:{name}" for name in EXECUTABLES),
        ]
    },
)
