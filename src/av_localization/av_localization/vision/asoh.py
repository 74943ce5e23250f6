"""Asoh et al., section 3.3: the video likelihood of each direction, from skin colour and a face template."""

import cv2
import numpy as np

from av_localization.config.rig import Rig
from av_localization.config.settings import AsohStageSettings, SensorSettings
from av_localization.core.evidence import SkinEvidence, SoundEvidence
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_localization.core.time import is_due

COLUMNS = 320
"""Pictures are analysed at the paper's width."""
SIDE = 11
"""A template's width and height in pixels."""
SCALES = 0.94 / 1.18 ** np.arange(13)
"""The picture is shrunk by each of these, so that a template spans from 12 to 85 columns."""
CONTRAST = 0.17
"""The root mean square of a face's `gradients`."""
BLACK_LEVEL = 20
"""Added to brightness, of 255, because the log of black is only noise."""
SKIN_LIMIT = 2.0
"""Standard deviations from the mean at which a colour is as likely on skin as on anything else."""
SKIN_BOUNDS = (-4.0, 1.0)
"""Of one pixel's log ratio: a face has eyes and hair of other colours, and wood has the colour of skin."""
SKIN_REGION = (7, 7)
"""The pixels in the middle of a template, over which the skin's log ratio is averaged."""


def chromaticity(bgr: Array) -> Array:
    """The shares (..., 2) of red and green, which depend little on how dark the skin or the room is."""
    bgr = bgr.astype(np.float32) + 1
    return bgr[..., :0:-1] / (bgr[..., 0] + bgr[..., 1] + bgr[..., 2])[..., None]


def skin_log_ratio(colours: Array, model: AsohStageSettings) -> Array:
    """The log of the Gaussian skin model over the uniform one, for chromaticities (..., 2)."""
    red, green = ((colours[..., k] - model.skin_mean[k]) / model.skin_std[k] for k in range(2))
    rho = model.skin_correlation
    return (SKIN_LIMIT**2 - (red**2 - 2 * rho * red * green + green**2) / (1 - rho**2)) / 2


def template_log_ratio(squared_distance: Array, model: AsohStageSettings) -> Array:
    """The log of the zero-mean Gaussian of template distance over the uniform model."""
    return (model.template_limit**2 - squared_distance) / (2 * model.template_std**2)


def gradients(grey: Array) -> list[Array]:
    """The changes across and down. Both must match: in brightness alone, a shelf passes for eyes."""
    return [cv2.Sobel(grey, -1, *order, ksize=1) for order in ((1, 0), (0, 1))]


def face_template() -> list[Array]:
    """The `gradients`, in `_separable` form, of a face from brow to lip, drawn from average proportions.

    It leaves out what differs most: hair, beard and the moving jaw.
    """
    x, y = np.meshgrid(np.linspace(-0.4, 0.4, 8 * (SIDE + 2)), np.linspace(-0.43, 0.46, 8 * (SIDE + 2)))

    def blob(across: float, down: float, width: float, height: float) -> Array:
        """Lengths are in face widths, from between the eyes."""
        return np.exp(-0.5 * (((np.abs(x) - across) / width) ** 2 + ((y - down) / height) ** 2))

    eyes, lip = blob(0.2, -0.03, 0.11, 0.075), blob(0, 0.36, 0.17, 0.06)
    nose, cheeks, brow = blob(0, 0.1, 0.05, 0.13), blob(0.24, 0.18, 0.1, 0.07), blob(0, -0.28, 0.25, 0.1)
    face = 0.15 * nose + 0.1 * (cheeks + brow) - 0.4 * eyes - 0.25 * lip
    return [
        _separable(part[1:-1, 1:-1])
        for part in gradients(_resized(face.astype(np.float32), SIDE + 2, SIDE + 2))
    ]


def template_distance(grey: Array, template: list[Array]) -> Array:
    """d² = |p - t|² / (|p|² + |t|²) between the template t and the patch p centred on each pixel.

    Both are `gradients` of the log of brightness, which the lighting and the skin's shade change little.
    """
    similarity = np.zeros_like(grey)
    for change, terms in zip(gradients(cv2.log(grey + BLACK_LEVEL)), template, strict=True):
        products = sum(cv2.sepFilter2D(change, -1, across, down) for down, across in terms)
        similarity += products / (cv2.blur(change * change, (SIDE, SIDE)) + CONTRAST**2)
    return 1 - similarity * (CONTRAST / SIDE)


def _separable(kernel: Array) -> Array:
    """Two (column, row) pairs whose outer products add up to nearly the kernel, scaled to unit norm."""
    columns, sizes, rows = np.linalg.svd(kernel)
    return np.stack([columns.T[:2] * sizes[:2, None] / np.hypot(*sizes[:2]), rows[:2]], axis=1)


def _resized(image: Array, width: float, height: float, how: int = cv2.INTER_AREA) -> Array:
    return cv2.resize(image, (round(width), max(round(height), 1)), interpolation=how)


class SkinStage:
    """Gives the likelihood ratio of human to non-human for each column of the picture."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self._model = settings.asoh_stages
        self._template = face_template()
        self._time = -np.inf

    def cue(self, sound: SoundEvidence) -> None:
        """The video likelihood does not depend on the audio."""

    def process(self, frame: Frame) -> SkinEvidence | None:
        if not is_due(frame.time, self._time, 0.9 / self._model.rate_hz):
            return None
        self._time = frame.time
        return SkinEvidence(frame.time, frame.lens, humanness=self.log_ratios(frame.image))

    def log_ratios(self, image: Array) -> Array:
        """For each of `COLUMNS`, the log likelihood ratio of the best face at any height and size.

        It is -inf at the picture's sides, where no template fits.
        """
        rows = COLUMNS * image.shape[0] / image.shape[1]
        image = _resized(image, COLUMNS, rows)
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
        colours = chromaticity(_resized(image, COLUMNS / 2, rows / 2))
        skin = np.clip(skin_log_ratio(colours, self._model), *SKIN_BOUNDS)
        best = np.full(COLUMNS, -np.inf)
        for scale in SCALES[rows * SCALES >= SIDE]:
            # Small steps lose no more to aliasing than one slow resampling by area.
            grey, skin = (_resized(x, COLUMNS * scale, rows * scale, cv2.INTER_LINEAR) for x in (grey, skin))
            ratios = template_log_ratio(template_distance(grey, self._template), self._model)
            ratios += cv2.blur(skin, SKIN_REGION)
            inside = slice(SIDE // 2, -(SIDE // 2))
            centres = (np.arange(grey.shape[1])[inside] + 0.5) * COLUMNS / grey.shape[1] - 0.5
            by_column = np.interp(
                np.arange(COLUMNS), centres, ratios[inside, inside].max(axis=0), -np.inf, -np.inf
            )
            best = np.maximum(best, by_column)
        return best.astype(np.float32)
