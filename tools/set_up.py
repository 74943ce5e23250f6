"""`make setup`: a virtual environment in .venv with ROS 2, our packages built into it, and the models.

A sourced ROS installation is used; otherwise community builds of Jazzy are installed. Each step remembers
what it was made from and runs again only when that changes. This file needs only the standard library.
"""

import compileall
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
WORKSPACE = VENV / "ros"
"""Colcon's folders, kept apart from those of a `colcon build` that the user runs in the checkout."""
INSTALL = WORKSPACE / "install"
STAND_INS = ROOT / "tools" / "stand_ins"
PYTHON_PACKAGES = [ROOT / "src" / "av_localization", ROOT / "src" / "av_tracker"]
SITE = Path(sysconfig.get_path("purelib", vars={"base": VENV}))
SOURCED = "ROS_DISTRO" in os.environ
REQUIREMENTS = ROOT / "requirements" / ("develop.txt" if SOURCED else "locked.txt")


def main() -> None:
    VENV.mkdir(exist_ok=True)
    with (VENV / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if Path(sys.prefix) != VENV:
            create_environment()
            # Opened files close on exec, so the new process takes the lock afresh.
            os.execv(PYTHON, [PYTHON, __file__])
        step("libraries", files(["requirements"]), install_libraries)
        step("messages", files(("src/av_msgs", STAND_INS)), build_messages)
        step("nodes", [*ROOT.glob("src/*/setup.*"), *files(("launch", "config", "demo"))], build_nodes)
        step("models", ROOT.glob("src/av_localization/av_localization/models.py"), fetch_models)
        # As pip does for the libraries. Where Python may not cache code, every node would compile it anew.
        for folder in (*PYTHON_PACKAGES, INSTALL):
            compileall.compile_dir(folder, quiet=2)


def step(name: str, sources: Iterable[Path], action: Callable[[], None]) -> None:
    digest = hashlib.sha256()
    for path in sorted([Path(__file__).resolve(), *sources]):
        digest.update(bytes(path) + path.read_bytes())
    stamp = VENV / f"{action.__name__}.done"
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        print(f"Setting up {name}...", flush=True)
        action()
        stamp.write_text(digest.hexdigest())


def run(*command: str | Path, **environment: str) -> None:
    """Quiet unless it fails."""
    done = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        sys.exit(f"{done.stdout}\nThis failed: {' '.join(map(str, command))[:200]}")


def create_environment() -> None:
    if (VENV / "bin" / "pip").exists():
        with_ros = "include-system-site-packages = true" in (VENV / "pyvenv.cfg").read_text()
        if with_ros != SOURCED:
            how = "with" if with_ros else "without"
            sys.exit(f".venv was made {how} a sourced ROS installation; run {how} one, or delete .venv")
    elif SOURCED:
        run(sys.executable, "-m", "venv", "--system-site-packages", VENV)
    else:
        run(python_for_wheels(), "-m", "venv", VENV)


def python_for_wheels() -> str:
    if sysconfig.get_platform() != "linux-x86_64":
        sys.exit("The ROS wheels exist only for Linux on x86-64; install ROS 2 Jazzy and source it")
    for name in (sys.executable, "python3.12", "python3.11", "python3.10"):
        check = [name, "-c", "import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 13))"]
        if shutil.which(name) and subprocess.run(check, capture_output=True).returncode == 0:
            return name
    sys.exit("The ROS wheels need Python 3.10, 3.11 or 3.12; install one, or source a ROS installation")


def install_libraries() -> None:
    locked = [] if SOURCED else ["--no-deps"]
    run(PYTHON, "-m", "pip", "install", "--quiet", *locked, "--requirement", REQUIREMENTS)
    if not SOURCED:
        relocate_ros_wheels()


def relocate_ros_wheels() -> None:
    """Point the wheels' files at this environment rather than at their builder's.

    With search paths of their own, the libraries need no LD_LIBRARY_PATH. The lock file therefore leaves
    out the wheels' bootstrapper, which restarts every Python process in order to set it.
    """
    search = joined([VENV / "lib", INSTALL / "lib", *sorted(SITE.glob("ros_*.libs"))])
    for record in SITE.glob("ros_*.dist-info/RECORD"):
        for library in re.findall(r"^[^,]+\.so[.\d]*(?=,)", record.read_text(), re.MULTILINE):
            if search.encode() not in (SITE / library).read_bytes():
                run(VENV / "bin" / "patchelf", "--set-rpath", search, SITE / library)
    headers = f"{sysconfig.get_path('include')};{SITE}/numpy/core/include"
    for path in VENV.glob("share/*/cmake/export_*_generator_pyExport.cmake"):
        path.write_text(re.sub(r'"/opt/python/[^"]*"', f'"{headers}"', path.read_text()))
    # So that whatever is built on the wheels, also by the user's own `colcon build`, finds their libraries.
    config = VENV / "share" / "ament_cmake" / "cmake" / "ament_cmakeConfig.cmake"
    line = f'\nlist(APPEND CMAKE_INSTALL_RPATH "{VENV}/lib")\n'
    config.write_text(config.read_text().removesuffix(line) + line)


def build_messages() -> None:
    prefixes = [Path(path) for path in os.environ.get("AMENT_PREFIX_PATH", "").split(":") if path]
    missing = [
        manifest.parent
        for manifest in STAND_INS.glob("*/package.xml")
        if not any((path / "share" / manifest.parent.name).exists() for path in set(prefixes) - {INSTALL})
    ]
    colcon(WORKSPACE, ROOT / "src" / "av_msgs", *missing)
    # The second package called audio_common_msgs, which tests put first on the paths of their processes.
    colcon(WORKSPACE / "mgonzs13", STAND_INS / "mgonzs13" / "audio_common_msgs")


def build_nodes() -> None:
    """Python sources are linked, not copied, so an edit to one needs no new build."""
    colcon(WORKSPACE, *PYTHON_PACKAGES)
    write_entry_points()


def colcon(workspace: Path, *packages: Path) -> None:
    environment = {"PATH": joined([VENV / "bin", os.environ["PATH"]])}
    cmake = ["-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={PYTHON}"]
    if not SOURCED:
        environment |= {"AMENT_PREFIX_PATH": str(VENV), "CMAKE_PREFIX_PATH": str(VENV)}
        cmake += [f"-DCMAKE_INSTALL_RPATH={workspace}/install/lib", "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON"]
    run(
        *(PYTHON, "-m", "colcon", "--log-base", workspace / "log", "build", "--paths", *packages),
        *("--build-base", workspace / "build", "--install-base", workspace / "install"),
        *("--merge-install", "--symlink-install", "--cmake-args", *cmake),
        **environment,
    )


def write_entry_points() -> None:
    """Let the environment's Python, and the `avtrack` command, find what was built with nothing sourced."""
    metadata = [WORKSPACE / "build" / path.name for path in PYTHON_PACKAGES]
    lines = [*PYTHON_PACKAGES, *metadata, INSTALL / SITE.relative_to(VENV)]
    if not SOURCED:
        lines.append(f"import os; os.environ.setdefault('AMENT_PREFIX_PATH', {joined([INSTALL, VENV])!r})")
    (SITE / "avtrack.pth").write_text("".join(f"{line}\n" for line in lines))

    ros = f'case "$1" in play | check) . "{INSTALL}/setup.sh" ;; esac\n' if SOURCED else ""
    command = VENV / "bin" / "avtrack"
    command.write_text(f'#!/bin/sh\n{ros}exec "{PYTHON}" "{INSTALL}/lib/av_tracker/avtrack" "$@"\n')
    command.chmod(0o755)


def fetch_models() -> None:
    run(PYTHON, "-m", "av_localization.models")


def files(folders: Iterable[str | Path]) -> list[Path]:
    found = (path for folder in folders for path in (ROOT / folder).rglob("*.*"))
    return [path for path in found if path.suffix != ".pyc"]


def joined(paths: Iterable[str | Path]) -> str:
    return os.pathsep.join(map(str, paths))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
