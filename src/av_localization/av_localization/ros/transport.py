"""How a process joins the ROS graph. The two XML files say what it asks of Fast DDS, and why.

The launch files import this, so it needs only the standard library and ROS.
"""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from av_localization.errors import InputError

RANGE_VARIABLE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PEERS_VARIABLE = "ROS_STATIC_PEERS"
SERVER_VARIABLE = "ROS_DISCOVERY_SERVER"
THIS_MACHINE = {RANGE_VARIABLE: "LOCALHOST", PEERS_VARIABLE: "", SERVER_VARIABLE: ""}
"""The environment of a process that is to meet no other machine."""

OWNER_VARIABLE = "AVTRACK_OWNER_PID"
"""Names the process, such as a launch, that this one is to end with."""

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_USERS_VARIABLES = (PROFILE_VARIABLE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILE = Path("DEFAULT_FASTRTPS_PROFILES.xml")
_NETWORK_PROFILE = str(Path(__file__).with_name("transport.xml"))
_LOOPBACK_PROFILE = str(Path(__file__).with_name("loopback.xml"))

LARGE_PACKETS = 65_000
"""In bytes. Pictures are sent several times faster in these."""
SMALL_PACKETS = 1400
"""For what may cross a lossy network: the remains of packets that IP has split clog the receiver for 30 s."""


def middleware() -> str:
    """Such as `rmw_fastrtps_cpp`."""
    import rclpy

    return os.environ.get("RMW_IMPLEMENTATION") or rclpy.get_rmw_implementation_identifier()


def discovers_only_this_machine() -> bool:
    """Zenoh takes no notice of these variables."""
    asked = all(os.environ.get(name, "") == value for name, value in THIS_MACHINE.items())
    return asked and "zenoh" not in middleware()


def can_bind_to_loopback() -> bool:
    return "fastrtps" in middleware() and not _user_has_configured_dds()


def use_our_profile(packet_bytes: int = LARGE_PACKETS, loopback: bool = False) -> None:
    if not _user_has_configured_dds():
        os.environ[PROFILE_VARIABLE] = _LOOPBACK_PROFILE if loopback else _NETWORK_PROFILE
        os.environ["AVTRACK_PACKET_BYTES"] = str(packet_bytes)
        # RTPS gives a domain 120 processes, but the ports of the last domain end at 65535.
        os.environ["AVTRACK_PEER_PORTS"] = "62" if os.environ.get("ROS_DOMAIN_ID") == "232" else "120"


def _user_has_configured_dds() -> bool:
    """In any of the ways that Fast DDS offers. Our own profile may be inherited from a parent process."""
    values = {os.environ.get(name, "") for name in _USERS_VARIABLES}
    return bool(values - {"", _NETWORK_PROFILE, _LOOPBACK_PROFILE}) or os.access(_USERS_FILE, os.R_OK)


def _end_with_owner() -> None:
    """`ros2 launch` leaves its nodes running when it is terminated or killed, microphone and all."""
    if owner := os.environ.get(OWNER_VARIABLE):
        set_parent_death_signal = 1  # From linux/prctl.h.
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGTERM)
        if not Path("/proc", owner).exists():
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def connected(ros_args: list[str] | None = None, packet_bytes: int = LARGE_PACKETS) -> Iterator[None]:
    """Nodes can run inside the block. `ros_args` replace the command line's. Signals are the caller's."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    _end_with_owner()
    loopback = discovers_only_this_machine() and can_bind_to_loopback()
    use_our_profile(packet_bytes, loopback)
    args = None if ros_args is None else ["--ros-args", *ros_args]
    if loopback:  # Under LOCALHOST, rmw_fastrtps would add a transport of its own on every interface.
        os.environ[RANGE_VARIABLE] = "SYSTEM_DEFAULT"
    try:
        rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"{str(error).partition(', at ')[0]}. Check what follows --ros-args.") from None
    finally:
        if loopback:
            os.environ[RANGE_VARIABLE] = THIS_MACHINE[RANGE_VARIABLE]
    try:
        yield
    finally:
        rclpy.shutdown()
