"""Gatica-Perez et al., section 2.4: edges along the normals of an ellipse."""

import cv2
import numpy as np

from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import PixelEvidence, SoundEvidence
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_localization.core.time import is_due

ASPECT = 0.68
"""A head's width over its height from crown to chin."""
SAMPLE_STEP = 0.03
"""The spacing of samples along a normal, in head heights."""
REACH = 4
"""Edges are looked for this many samples to either side of the contour."""
SHORTEST_INTERVAL_S = 0.03


def normal_lines(count: int) -> Array:
    """Samples (2, samples, count) along normals of an upright ellipse of height 1 about the origin."""
    angle = (np.arange(count) + 0.5) * 2 * np.pi / count
    contour = np.array([ASPECT * np.cos(angle), np.sin(angle)]) / 2
    normals = np.array([np.cos(angle), ASPECT * np.sin(angle)])
    normals /= np.hypot(*normals)
    offsets = np.arange(-REACH - 2, REACH + 3) * SAMPLE_STEP
    return (contour[:, None] + offsets[:, None] * normals[:, None]).astype(np.float32)


def nearest_edges(image: Array, heads: Array, lines: Array, contrast: float) -> Array:
    """|ν̂ - ν₀| in head heights, (lines, N), for heads (N, 3) of u, v and height; infinite for no edge.

    An edge is a local maximum, of at least `contrast`, of the colour's change across two samples.
    """
    u, v, height = heads.T.astype(np.float32)
    across, down = (part.reshape(-1, 1) * height + centre for part, centre in zip(lines, (u, v), strict=True))
    colours = cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    count = lines.shape[2]
    change = cv2.absdiff(colours[2 * count :], colours[: -2 * count])
    change = cv2.max(cv2.max(*cv2.split(change)[:2]), cv2.extractChannel(change, 2)).reshape(
        -1, count, len(heads)
    )
    middle = change[1:-1]
    edges = (middle >= contrast) & (middle >= change[:-2]) & (middle >= change[2:])
    nearness = (REACH + 1 - np.abs(np.arange(-REACH, REACH + 1))).astype(np.uint8)[:, None, None]
    distances = np.append(np.inf, np.arange(REACH, -1, -1) * SAMPLE_STEP)
    return distances[(edges * nearness).max(axis=0)]


def edge_log_likelihood(distances: Array, sigma: float, floor: float) -> Array:
    """The log of Eq. 4, (N,), from `nearest_edges`. `floor` is K."""
    return np.maximum(np.log(floor), -(distances**2) / (2 * sigma**2)).sum(axis=0)


class PixelStage:
    """Hands the picture on, because only the filter knows which contours to measure."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self._time = -np.inf

    def cue(self, sound: SoundEvidence) -> None:
        """Sound guides the filter's samples, not this stage."""

    def process(self, frame: Frame) -> PixelEvidence | None:
        if not is_due(frame.time, self._time, SHORTEST_INTERVAL_S):
            return None
        self._time = frame.time
        return PixelEvidence(frame.time, frame.lens, image=frame.image)
