"""Who has the floor, and where that head is in each picture."""

from av_localization.core.evidence import Face, FaceEvidence
from av_tracker.core.estimates import Head, Track

_HEAD_WIDTH, _HEAD_HEIGHT = 0.95, 1.4
"""The outline in face widths."""


def next_speaker(current: int | None, tracks: tuple[Track, ...]) -> int | None:
    """The speaker keeps the floor until silent while another speaks, or gone."""
    talking = {track.id: track.p_speech for track in tracks if track.speaking}
    if talking and current not in talking:
        return max(talking, key=talking.__getitem__)
    return current if any(track.id == current for track in tracks) else None


class HeadFinder:
    def __init__(self) -> None:
        self._before: FaceEvidence | None = None

    def heads(self, sight: FaceEvidence, face_id: int | None) -> list[Head]:
        """That face in this picture and, by interpolation, in those that were passed over before it."""
        before, self._before = self._before, sight
        face = _find(sight, face_id)
        if face is None:
            return []
        start = _find(before, face_id) if before else None
        if before is None or start is None:
            return [_head(sight.time, face, face, 0)]
        interval = max(sight.time - before.time, 1e-9)
        return [_head(sight.time - ago, face, start, ago / interval) for ago in (*sight.skipped, 0)]


def _find(sight: FaceEvidence, face_id: int | None) -> Face | None:
    return next((face for face in sight.faces if face.id == face_id), None)


def _head(time: float, face: Face, start: Face, back: float) -> Head:
    u, v = face.u + back * (start.u - face.u), face.v + back * (start.v - face.v)
    return Head(time, u, v, _HEAD_WIDTH * face.width, _HEAD_HEIGHT * face.width)
