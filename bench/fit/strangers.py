"""Makes the few filmed people stand for many. Fitted to them as they are, lips count for too much."""

from dataclasses import replace

import numpy as np

from av_localization.core.evidence import FaceEvidence
from av_tracker.core.filter import Scan, View

_MOUTH_SPREAD, _OTHER_SPREAD = 0.3, 0.2
"""Of the log of how much a face changes, between people: beards, skin and calm all scale it."""


def with_other_faces(scans: list[Scan], rng: np.random.Generator) -> list[Scan]:
    mouth = rng.lognormal(0, _MOUTH_SPREAD)
    upper, lips = mouth**0.5 * rng.lognormal(0, _OTHER_SPREAD, 2)

    def scaled(view: View) -> View:
        if not isinstance(view.sight, FaceEvidence):
            return view
        faces = tuple(
            replace(
                face,
                mouth_change=mouth * face.mouth_change,
                upper_change=upper * face.upper_change,
                parting=lips * face.parting,
            )
            for face in view.sight.faces
        )
        return replace(view, sight=replace(view.sight, faces=faces))

    return [replace(scan, views=tuple(map(scaled, scan.views))) for scan in scans]
