#!/bin/bash
# `make check-install`: every way to install the committed code tracks the demo recording, outside the checkout.
set -eo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=$checkout/.venv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$checkout" workspace/src/avtrack
source=$scratch/workspace/src/avtrack

hears_speech() {
    awk -F, 'NR > 1 && $8 >= 0.5 { rows++ } END { exit rows < 20 }' "$1/tracks.csv"
}

# Arguments: a name, then the libraries to install beside avtrack.
without_ros() (
    unset PYTHONPATH
    "$venv/bin/python" -m venv "$1"
    "$1/bin/pip" install --quiet avtrack-*.whl "${@:2}"
    "$1/bin/avtrack" track "$source/demo/recording" --out "$1/from-wheel"
    hears_speech "$1/from-wheel"
    "$1/bin/pip" uninstall --quiet --yes avtrack
    "$1/bin/pip" install --quiet "git+file://$source"
    "$1/bin/avtrack" track "$source/demo/recording" --out "$1/from-git"
    hears_speech "$1/from-git"
    "$1/bin/python" -c "import cv2, numpy; print('Wheel and git URL work on', numpy.__version__, cv2.__version__)"
)

# Arguments: options of `colcon build`.
with_colcon() (
    cd workspace
    rm -rf build install
    export PATH=$venv/bin:$PATH
    [ -n "$ROS_DISTRO" ] || export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
    python -m colcon build "$@" --cmake-args -DBUILD_TESTING=OFF >build.log 2>&1 || { cat build.log; exit 1; }
    source install/setup.bash
    python -c "import av_tracker, av_msgs; assert all('$PWD' in m.__file__ for m in (av_tracker, av_msgs))"
    python "$source/tools/demo.py" out >/dev/null
    hears_speech out
    if [ $# = 0 ]; then
        python -m colcon test --return-code-on-test-failure --pytest-args -k declares_only >test.log 2>&1 &&
            grep -q "1 passed" log/latest_test/av_tracker/stdout.log || { cat test.log log/latest_test/*/stdout.log; exit 1; }
    fi
    git -C "$source" diff --exit-code
    echo "The nodes work after: colcon build $*"
)

"$venv/bin/python" -m pip wheel --quiet --no-deps "$source"
without_ros newest
without_ros jazzy $(grep -E '^(numpy|scipy|opencv-python-headless)==' "$source/requirements/jazzy-wheels.txt")
with_colcon
with_colcon --symlink-install
with_colcon --merge-install
