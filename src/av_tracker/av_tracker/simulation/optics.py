"""What the camera sees."""

import cv2
import numpy as np

from av_localization.core.geometry import Array, Pose, lengths, normalised
from av_tracker.simulation import figures
from av_tracker.simulation.backdrop import Backdrop
from av_tracker.simulation.dry import Dry
from av_tracker.simulation.paint import Sheet
from av_tracker.simulation.scene import LOOKS, Person, Photograph, Picture, Scene, Thing

_STEP = 0.01
_BEYOND_THE_VIEW = np.radians(15)


class Eye:
    """People and things are upright paintings that face the camera, and nearer ones hide farther ones."""

    def __init__(self, scene: Scene, picture: Picture, dry: dict[str, Dry]) -> None:
        camera = scene.camera
        assert camera.pose
        self.lens = camera.lens(picture.width, picture.height)
        self.mount = camera.pose
        self._scene, self._dry = scene, dry
        self._backdrop = Backdrop(scene.room, self.lens, np.random.default_rng(scene.seed))
        self._things = [*scene.people, *scene.photographs, *(s for s in scene.loudspeakers if not s.on_head)]
        self._least_ahead = np.cos(
            min(np.arccos(self.lens.rays(np.zeros((1, 2)))[0, 0]) + _BEYOND_THE_VIEW, 1.4)
        )

    def see(self, time: float, head: Pose) -> Array:
        """A BGR picture."""
        camera = head @ self.mount
        image = self._backdrop.view(camera)
        for thing, to_picture in self._in_sight(time, camera):
            for sheet in self._sheets(thing, time):
                paste(image, sheet, to_picture)
        return image

    def pixels(self, time: float, head: Pose) -> dict[str, Array]:
        """Where the centre of each thing is, by name, unless it is out of view or hidden."""
        centres: dict[str, Array] = {}
        for thing, to_picture in self._in_sight(time, head @ self.mount):
            sheets, to_sheet = self._sheets(thing, time), cv2.invertAffineTransform(to_picture)
            centres = {
                name: centre
                for name, centre in centres.items()
                if not any(sheet.covers(to_sheet @ (*centre, 1)) for sheet in sheets)
            }
            if self.lens.contains(to_picture[None, :, 2], 0.04 * to_picture[0, 0])[0]:
                centres[thing.name] = to_picture[:, 2]
        return centres

    def _in_sight(self, time: float, camera: Pose) -> list[tuple[Thing, Array]]:
        """Far things first, each with the map (2, 3) from its painting's metres to pixels."""
        found = []
        for thing in self._things:
            offset = thing.position(time) - camera.translation
            right = normalised(np.array([offset[1], -offset[0], 0]))
            points = (offset + _STEP * np.array([right, (0, 0, -1), (0, 0, 0)])) @ camera.rotation
            pixels = self.lens.pixels(points)
            if normalised(points[2])[0] > self._least_ahead and np.isfinite(pixels).all():
                to_picture = np.column_stack([*(pixels[:2] - pixels[2]) / _STEP, pixels[2]])
                found.append((float(lengths(offset)), thing, to_picture))
        return [(thing, to_picture) for _, thing, to_picture in sorted(found, key=lambda item: -item[0])]

    def _sheets(self, thing: Thing, time: float) -> list[Sheet]:
        if isinstance(thing, Person):
            face = self._scene.people.index(thing) % LOOKS if thing.face is None else thing.face
            return [
                figures.body(face),
                figures.head(face, self._dry[thing.name].mouth(time), thing.turn(time)),
            ]
        if isinstance(thing, Photograph):
            return [figures.frame(), figures.head(thing.face, 0, 0)]
        return [figures.loudspeaker()]


def paste(image: Array, sheet: Sheet, to_picture: Array) -> None:
    """Lay a painting over a BGR picture. `to_picture` (2, 3) maps its metres to pixels."""
    size = np.array(sheet.pixels.shape[1::-1])
    stretch = to_picture[:, :2] / sheet.scale
    corner = to_picture[:, 2] - stretch @ (sheet.origin + 0.5)
    corners = corner + (size * [(0, 0), (0, 1), (1, 0), (1, 1)]) @ stretch.T
    low, high = np.clip([corners.min(axis=0), corners.max(axis=0) + 2], 0, image.shape[1::-1]).astype(int)
    if (high <= low).any():
        return
    # Shrunk first, because a warp alone skips pixels, and a small face would flicker.
    small = np.ceil(size * min(1.5 * stretch[1, 1], 1)).clip(1).astype(int)
    pixels = cv2.resize(sheet.pixels, small.tolist(), interpolation=cv2.INTER_AREA)
    stretch = stretch * size / small
    warp = np.column_stack([stretch, corner + stretch @ (0.5, 0.5) - low])
    layer = cv2.warpAffine(pixels, warp, (high - low).tolist())
    patch = image[low[1] : high[1], low[0] : high[0]]
    patch[:] = cv2.convertScaleAbs(layer[..., :3] + patch * (1 - layer[..., 3:] / 255))
