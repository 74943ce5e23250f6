"""What the tests of `avtrack track` share."""

from av_tracker.cli.main import main

BRIEF = {
    "duration_s": 3,
    "picture": None,
    "people": [{"name": "talker", "azimuth_deg": 40, "turns": [[0.5, 3]]}],
}


def avtrack(*words):
    return main(["track", *map(str, words)])


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
