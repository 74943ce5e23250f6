from setuptools import find_packages, setup

NAME = "av_localization"
EXECUTABLES = ("sound", "vision", "capture")

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},  # So that `colcon test` runs pytest.
    package_data={f"{NAME}.ros": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{name} = {NAME}.ros.executables:{name}" for name in EXECUTABLES]},
)
