"""The life of a process that hosts nodes: start, one-line refusals, Ctrl-C.

Nothing heavy is imported at the top, so that Ctrl-C is clean during start-up too.
"""

import ctypes
import gc
import os
import signal
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from av_localization.errors import InputError
from av_localization.ros.transport import LARGE_PACKETS, connected

SHUTDOWN_TIMEOUT_S = 10


def run(factory: str, packet_bytes: int = LARGE_PACKETS) -> int:
    """Run the node, or list of nodes, that `module:callable` makes. Returns the exit status.

    Each node has a thread of its own, so that a slow one holds up no other.
    """
    # Our products are too small to gain from threads, and idle BLAS threads spin. Set before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _keep_freed_memory()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        with connected(packet_bytes=packet_bytes):
            _host(factory, stop)
    except (InputError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        remedy = "Run rosdep, install requirements/robot.txt and build as docs/install.md says"
        print(f"{Path(sys.argv[0]).name}: {error.name} is not installed. {remedy}.", file=sys.stderr)
        return 1
    finally:
        # A launch file passes on the terminal's Ctrl-C, so a second one may come while Python exits.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    return 0


def _keep_freed_memory() -> None:
    """By default each picture gets fresh pages from the kernel, which triples the cost of receiving it."""
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # From glibc's malloc.h.
    for option, megabytes in ((trim_threshold, 32), (top_pad, 16), (mmap_threshold, 16)):
        ctypes.CDLL(None).mallopt(option, megabytes << 20)


def _host(factory: str, stop: threading.Event) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from rclpy.executors import SingleThreadedExecutor

    def spin(executor: Any) -> None:
        try:
            while not stop.is_set():
                executor.spin_once()
        finally:
            stop.set()

    with ExitStack() as cleanup:
        made = resolve_name(factory)()
        nodes = made if isinstance(made, list) else [made]
        executors = [SingleThreadedExecutor() for _ in nodes]
        for node, executor in zip(nodes, executors, strict=True):
            cleanup.callback(node.destroy_node)
            cleanup.callback(executor.shutdown)  # It holds the node's handles, which must go before ROS does.
            executor.add_node(node)
        gc.freeze()  # A sweep over all that has been imported would stall a node for tens of milliseconds.
        with ThreadPoolExecutor(len(nodes)) as threads:
            spins = [threads.submit(spin, executor) for executor in executors]
            # With a timeout, because a signal that a thread of DDS catches does not wake this one.
            while not stop.wait(0.5):
                pass
            # Destroying a node can spin for ever below rclpy. The alarm ends the process even then.
            signal.alarm(SHUTDOWN_TIMEOUT_S)
            for executor in executors:
                executor.wake()
        for finished in spins:
            finished.result()
