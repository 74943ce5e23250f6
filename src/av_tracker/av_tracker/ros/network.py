"""Which machines the nodes of a launch can meet."""

import os

from av_localization.ros.transport import (
    PEERS_VARIABLE,
    RANGE_VARIABLE,
    SERVER_VARIABLE,
    THIS_MACHINE,
    can_bind_to_loopback,
    middleware,
)

RANGES = ["localhost", "subnet"]
_RISK = "can hear the microphones, see the tracks and move the head"


def reach(network: str, alone: bool = False) -> tuple[dict[str, str], str]:
    """The variables for each node, and a line that tells the user what holds.

    `alone` ignores static peers and a discovery server. The range in the user's environment asks for nothing:
    sourcing ROS sets it to SUBNET.
    """
    peers, server = (os.environ.get(name) for name in (PEERS_VARIABLE, SERVER_VARIABLE))
    if "zenoh" in middleware():
        return {}, f"Network: network:= has no effect under Zenoh. Whoever reaches your Zenoh router {_RISK}."
    if network == "subnet":
        # rcl lets this older variable override the range.
        older = {"ROS_LOCALHOST_ONLY": "0"} if os.environ.get("ROS_LOCALHOST_ONLY") == "1" else {}
        return {RANGE_VARIABLE: "SUBNET"} | older, f"Network: open to the subnet. Anyone on it {_RISK}."
    if server and not alone:
        return {}, f"Network: as {SERVER_VARIABLE} asks. Whoever uses the server {server} {_RISK}."
    if peers and not alone:
        return {RANGE_VARIABLE: "LOCALHOST"}, (
            f"Network: this machine and the static peers {peers}. They, and any machine that names this one "
            f"as its peer, {_RISK}."
        )
    but = (
        "" if can_bind_to_loopback() else ", unless another names it as a peer or your DDS settings add more"
    )
    return dict(THIS_MACHINE), f"Network: this machine only{but}. Pass network:=subnet to reach others."
