"""How a process joins the ROS graph. `transport.xml` says what it asks of Fast DDS, and why."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from av_localization.errors import InputError

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USERS_VARIABLES = (PROFILE_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILE = Path("DEFAULT_FASTRTPS_PROFILES.xml")

LARGE_PACKETS = 65_000
"""In bytes. Pictures are sent several times faster in these."""
SMALL_PACKETS = 1400
"""For what may cross a lossy network: the remains of packets that IP has split clog the receiver for 30 s."""


def use_our_profile(packet_bytes: int = LARGE_PACKETS) -> None:
    """Unless the user has configured Fast DDS, in any of the ways that it offers."""
    if not (any(map(os.environ.get, _USERS_VARIABLES)) or os.access(_USERS_FILE, os.R_OK)):
        os.environ[PROFILE_VARIABLE] = str(Path(__file__).with_suffix(".xml"))
        os.environ["AVTRACK_PACKET_BYTES"] = str(packet_bytes)


@contextmanager
def connected(ros_args: list[str] | None = None, packet_bytes: int = LARGE_PACKETS) -> Iterator[None]:
    """Nodes can run inside the block. `ros_args` replace the command line's. Signals are the caller's."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    use_our_profile(packet_bytes)
    args = None if ros_args is None else ["--ros-args", *ros_args]
    try:
        rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"{str(error).partition(', at ')[0]}. Check what follows --ros-args.") from None
    try:
        yield
    finally:
        rclpy.shutdown()
