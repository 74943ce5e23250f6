"""What the stages tell the filter. Evidence is in its sensor's own frame and never depends on tracks.

`SoundEvidence` and `SightEvidence` hold what every stage gives, and each method derives its own types from
them. A field that is to cross between nodes is a number, an array, or a tuple of numbers or of dataclasses of
numbers.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from av_localization.core.geometry import Array
from av_localization.core.lens import Lens

FACE_WIDTH_M = 0.17
"""What `Face.width` spans on a typical adult. People differ by about a tenth."""
COLOUR_PATCHES, TEXTURE_BANDS = 8, 6
_CLEAR_VOTES = 5.0


def _empty(*shape: int) -> Any:
    return field(default_factory=lambda: np.zeros((0, *shape), np.float32))


@dataclass(frozen=True, eq=False)
class SoundEvidence:
    """One block of sound, centred on `time`. Directions are unit vectors in the array frame."""

    time: float
    spectrum: Array = _empty(0)
    """(elevations, azimuths) within 0..1. Columns run evenly from azimuth 0, rows from lowest to highest."""
    microphones: Array = _empty()
    """(M,) 1 for each microphone that was used, 0 for a faulty one."""


@dataclass(frozen=True, eq=False)
class OnsetEvidence(SoundEvidence):
    """Of the default method."""

    snapshots: Array = _empty(0, 0)
    """(bins, R, used microphones x real and imaginary) each bin's cleanest frames, whitened, of length 1."""
    onsets: Array = _empty(0)
    """(bins, R) the factor by which the power rose; negative in a steady sound, 0 where it did not rise."""
    peaks: Array = _empty(3)
    """(N, 3) the directions that explain the snapshots best, strongest first."""
    votes: Array = _empty()
    """(N,) each peak's log likelihood ratio beyond chance, compressed above 6. Noise gives a few."""
    voice: Array = _empty()
    """(N,) the probability of speech in a beam at each peak; NaN where nobody listened."""
    playing: bool = False
    """Whether the robot was playing sound itself."""

    @property
    def voiced(self) -> Array:
        """For each peak, from 0 to 1: how surely a voice sounds there."""
        return np.fmax(self.voice, 0) * (self.votes > _CLEAR_VOTES)


@dataclass(frozen=True, eq=False)
class CovarianceEvidence(SoundEvidence):
    """Of Asoh et al."""

    covariance: Array = _empty(0, 0, 2)
    """(bins, M, M, real and imaginary) the paper's C."""


@dataclass(frozen=True, eq=False)
class DelayEvidence(SoundEvidence):
    """Of Gatica-Perez et al."""

    position: Array = _empty(3)
    """(N, 3) sound positions in metres."""
    position_offset: Array = _empty()
    """(N,) seconds from `time` to the audio frame of each position."""
    position_score: Array = _empty()
    """(N,) the log likelihood ratio of each position to silence."""


@dataclass(frozen=True)
class Face:
    """A head in one picture."""

    id: int
    """Stays the same while the sight stage follows this face."""
    u: float
    v: float
    """The head's centre in pixels, midway between crown and chin."""
    width: float
    """The face's width in pixels."""
    score: float
    """The face detector's latest confidence; 0 for a head that was last found by its body."""
    turn: float = math.nan
    """The angle between the face's own direction and that to the camera. NaN if not read, as the next."""
    mouth_change: float = math.nan
    upper_change: float = math.nan
    """How much the mouth's and the upper face's pixels change in a fifteenth of a second, aligned on the
    upper face and against the face's contrast."""
    body_score: float = 0.0
    """The body detector's confidence, for a head that was last found by that."""
    parting: float = math.nan
    """By how many face widths the lips part in that time; negative as they close."""

    @property
    def extent(self) -> tuple[float, float, float]:
        return self.u, self.v, self.width


@dataclass(frozen=True)
class Window:
    """A square of the picture, in pixels. It may reach past the edges."""

    u: float
    v: float
    size: float
    for_bodies: bool = False
    """Whether it was searched for bodies, rather than for faces."""
    by_outline: bool = False
    """Whether that was first by segmenting the window, which finds one person, near its middle."""


@dataclass(frozen=True)
class Cut:
    """The background on both sides of a face has changed at once, as when a programme cuts to a new shot."""

    face_id: int
    strength: float
    """The share of that background that changed, beyond what changed elsewhere or just before."""
    took_face: bool
    """Whether the face went with it. Somebody in front of a screen stays."""


@dataclass(frozen=True, eq=False)
class SightEvidence:
    """One picture, taken at `time` and turned upright. The lens says what the camera could see.

    A stage gives those two. The rest is filled in by `vision.sight`.
    """

    time: float
    lens: Lens
    usable: bool = field(default=True, kw_only=True)
    """False for a picture that no stage saw, such as a black one. It keeps time, and no filter gets it."""
    picture_motion: tuple[float, ...] = field(default=(), kw_only=True)
    """If measured: a span in seconds, then the camera's rotation vector over it, as the picture shows."""


@dataclass(frozen=True, eq=False)
class FaceEvidence(SightEvidence):
    """Of the default method."""

    faces: tuple[Face, ...] = ()
    colours: Array = _empty(COLOUR_PATCHES, 3)
    """(faces, patches, BGR) log brightness from the hair down to the chest; NaN outside the picture."""
    textures: Array = _empty(TEXTURE_BANDS, 2)
    """(faces, bands, across and down) the log of how much the brightness varies, from the brow to the chest.
    Both this and `colours` are empty for the pictures in which they were not read."""
    cuts: tuple[Cut, ...] = ()
    searched: tuple[Window, ...] = ()
    """Where heads were looked for. Elsewhere, the absence of one says nothing."""
    skipped: tuple[float, ...] = ()
    """Seconds before `time` of each picture that was passed over since the last evidence."""


@dataclass(frozen=True, eq=False)
class SkinEvidence(SightEvidence):
    """Of Asoh et al."""

    humanness: Array = _empty()
    """(columns,) the log likelihood ratio of human to non-human, evenly from left to right."""


@dataclass(frozen=True, eq=False)
class PixelEvidence(SightEvidence):
    """Of Gatica-Perez et al."""

    image: Array | None = field(default=None, metadata={"sent": False})
    """The picture itself, for a filter that runs in the same process. It is never sent."""


def face_places(faces: ArrayLike, lens: Lens) -> Array:
    """(N, 3) metres in the camera frame, as far away as their widths say, of faces (N, 3) u, v and width."""
    faces = np.reshape(faces, (-1, 3))
    rays = lens.rays(faces[:, :2])
    return rays * (lens.fx * FACE_WIDTH_M / faces[:, 2] / rays[:, 0])[:, None]
