"""Feeds a node from its one busy topic, past the executor, whose every pass costs half a filter step."""

import time
from collections.abc import Callable

from av_localization.audio.block import STEP_S
from av_localization.ros.node import JOB_PERIOD_S, Node

_OVERDUE_S = 1.2 * STEP_S
_JITTER_S = 0.0015


class Pump:
    """It keeps the node's thread for some steps at a time. Timers and services have their turn in between."""

    def __init__(self, node: Node, wait: Callable[[float], object], work: Callable[[], float]) -> None:
        """`wait` blocks until input has come, for at most the seconds that it is given. `work` follows it.

        `work` returns for how long after its own start no input can give it anything to do.
        """
        self._wait, self._work, self._due = wait, work, 0.0
        node.every(0.001, self._run)

    def _run(self) -> None:
        until = time.monotonic() + JOB_PERIOD_S - STEP_S / 2
        while (now := time.monotonic()) < until:
            if now < self._due:
                time.sleep(self._due - now + _JITTER_S)
            self._wait(_OVERDUE_S)
            self._due = time.monotonic() + min(self._work(), STEP_S)
