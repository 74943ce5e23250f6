"""The best picture of each person's face."""

import io

from PIL import Image

from av_localization.core.inputs import Frame
from av_tracker.core.estimates import YES, Estimate
from av_tracker.outputs.rings import Ring

SIZE = 96
_CLEARLY_BETTER = 1.05


class Portraits:
    def __init__(self) -> None:
        self.jpegs: dict[int, bytes] = {}
        self._merits: dict[int, float] = {}

    def offer(self, frame: Frame, estimate: Estimate, rings: dict[int, Ring]) -> None:
        """A face that is large, clear, whole and turned to us wins, most of all while its track speaks."""
        for track in estimate.tracks:
            ring = rings.get(track.id)
            if not ring or track.p_human < YES:
                continue
            whole = frame.lens.contains(ring.centre[None], 0.8 * ring.radius)[0]
            merit = (
                min(ring.radius, SIZE) * (0.05 + ring.face_score**2) * (1 + track.speaking) * (1 + 2 * whole)
            )
            merit *= 1 + (track.p_facing >= YES)
            if merit > _CLEARLY_BETTER * self._merits.get(track.id, 0):
                self._merits[track.id], self.jpegs[track.id] = merit, _crop(frame, ring)


def _crop(frame: Frame, ring: Ring) -> bytes:
    height, width = frame.image.shape[:2]
    side = max(min(round(1.8 * ring.radius), height, width), 1)
    left, top = (
        round(min(max(c - side / 2, 0), size - side))
        for c, size in zip(ring.centre, (width, height), strict=True)
    )
    jpeg = io.BytesIO()
    face = Image.fromarray(frame.image[top : top + side, left : left + side, ::-1])
    face.resize((SIZE, SIZE), Image.Resampling.LANCZOS).save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()
