"""The sound, vision and tracker nodes in one process, which saves memory and lets the filter have pixels."""

from collections import deque

from av_localization.core.evidence import SightEvidence
from av_localization.ros.node import Node
from av_localization.ros.sound_node import SoundNode
from av_localization.ros.vision_node import VisionNode
from av_tracker.ros.tracker_node import TrackerNode

PICTURES_WAITING = 15


def make_nodes() -> list[Node]:
    sights: deque[tuple[SightEvidence, str]] = deque(maxlen=PICTURES_WAITING)
    return [TrackerNode(sights), VisionNode(sights.append), SoundNode()]
