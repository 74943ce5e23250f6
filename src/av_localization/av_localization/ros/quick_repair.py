"""Makes this process's reliable publishers resend what is lost within 50 ms rather than 3 s."""

import os
from pathlib import Path


def repair_quickly() -> None:
    """Call before `rclpy.init`. A Fast DDS profile of the user's own is left in force."""
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_suffix(".xml")))
