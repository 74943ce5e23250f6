"""Faults are warnings in the log, each told once. Whoever wants a list of them collects it there."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MAX_FAULTS = 50
_FROM_THE_START_S = 1.5
_log = logging.getLogger(__name__)


class FaultLog:
    """Logs each fault once, although the seconds or the factor that it names may change."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()

    def note(self, faults: Iterable[str], time: float = 0.0) -> None:
        for fault in faults:
            kind = re.sub(r"[\d.]+ (s|times)\b", "", fault)
            if kind not in self._kinds and len(self._kinds) < _MAX_FAULTS:
                self._kinds.add(kind)
                _log.warning("%s", f"From {time:.1f} s: {fault}" if time > _FROM_THE_START_S else fault)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "is_fault", True) and record.getMessage() not in self.lines:
            self.lines.append(record.getMessage())


@contextmanager
def collected_faults(quietly: bool = False) -> Iterator[list[str]]:
    """A list that grows by each fault of a recording or a sensor. `quietly` keeps them out of the log."""
    collector, log = _Collector(), logging.getLogger("av_tracker")
    propagated, log.propagate = log.propagate, log.propagate and not quietly
    log.addHandler(collector)
    try:
        yield collector.lines
    finally:
        log.removeHandler(collector)
        log.propagate = propagated
