"""`make demo`. Ctrl-C is taken before anything heavy loads, so that it never shows a traceback."""

import signal
import sys
from pathlib import Path

from av_localization.errors import InputError


def interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(130)


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, interrupt)
    from av_tracker.ros.demo import run_demo

    try:
        run_demo(Path(sys.argv[1]))
    except (InputError, OSError) as error:
        sys.exit(str(error))
