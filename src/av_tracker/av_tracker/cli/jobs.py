"""Runs jobs so that their warnings carry their name, and so that they clear up however they are ended."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from tqdm import tqdm

from av_localization.errors import InputError

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM and a closed terminal act as Ctrl-C does. A second signal cannot cut the clearing up short."""

    def interrupt(*_: object) -> None:
        for number in before:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    # One that is ignored, as under nohup, stays so.
    heeded = [number for number in _ENDING if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.getsignal(number) for number in heeded}
    try:
        for number in before:
            signal.signal(number, interrupt)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Warnings(logging.Handler):
    """Prints each warning once, above the progress bar."""

    def __init__(self, name: str) -> None:
        super().__init__(logging.WARNING)
        self.name, self._told = name, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._told:
            self._told.add(message)
            tqdm.write(f"{self.name}: {message}", sys.stderr)


@contextmanager
def warnings_of(name: object) -> Iterator[None]:
    root = logging.getLogger()
    handlers, root.handlers = root.handlers, [_Warnings(str(name))]
    try:
        yield
    finally:
        root.handlers = handlers


def in_processes(
    jobs: Mapping[Any, Callable[[], Any]], at_once: int, preload: str
) -> Generator[tuple[Any, Any, str], None, None]:
    """Each job's key with its result or why it failed. Not even a crashing decoder stops the other jobs.

    `preload` names a module that they all need. Closing the iterator ends the jobs that are running.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([preload])
    waiting = list(jobs)[::-1]
    running: dict[Connection, tuple[Any, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                key, (answer, sender) = waiting.pop(), context.Pipe(duplex=False)
                process: BaseProcess = context.Process(target=_serve, args=(jobs[key], sender))
                process.start()
                running[answer] = key, process
                sender.close()
            ready = wait(list(running))
            for answer in [answer for answer in running if answer in ready]:
                key, process = running[answer]
                try:
                    outcome = answer.recv()
                except EOFError:
                    outcome = None
                process.join()
                del running[answer]
                result, failure = outcome or (None, f"Its process ended with status {process.exitcode}.")
                yield key, result, failure
    finally:
        for _, process in running.values():
            process.terminate()
        for _, process in running.values():
            process.join()


def _serve(job: Callable[[], Any], sender: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with interruptible():
            sender.send((job(), ""))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sender.send((None, str(error) if isinstance(error, InputError | OSError) else repr(error)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
