from pathlib import Path

from setuptools import find_packages, setup

NAME = "av_tracker"
EXECUTABLES = (
    "tracker",
    "all_in_one",
    "view",
    "record",
    "play",
    "demo_report",
    "voices",
    "attention",
    "hri_bridge",
    "simulated_head",
)
# These folders are symlinks: with a `..` path here, --symlink-install overwrites files outside the package.
SHARED = [
    path for folder in ("launch", "config") for path in Path(folder).rglob("*.*") if path.suffix != ".pyc"
]
FILES = [path for path in Path(NAME).rglob("*.*") if path.suffix not in (".py", ".pyc")]

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={NAME: ["config/methods/*", *(str(path.relative_to(NAME)) for path in FILES)]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{path.parent}", [str(path)]) for path in SHARED),
    ],
    entry_points={
        "console_scripts": [
            f"avtrack = {NAME}.cli.main:main",
            *(f"{name} = {NAME}.ros.executables:{name}" for name in EXECUTABLES),
        ]
    },
)
