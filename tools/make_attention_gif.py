"""Makes the README's animation: python tools/make_attention_gif.py docs/images/attention.gif

On the left is the camera's picture with the tracks. On the right is the true room from above.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import Estimate
from av_tracker.methods import load_settings
from av_tracker.outputs.annotate import annotate
from av_tracker.outputs.palette import COLOURS
from av_tracker.simulation import figures
from av_tracker.simulation.closed_loop import close_the_loop
from av_tracker.simulation.head import SimulatedHead
from av_tracker.simulation.optics import paste
from av_tracker.simulation.paint import Sheet, box, oval
from av_tracker.simulation.scene import Person, load_scene

CLOSED_LOOP = Path(__file__).parents[1] / "config" / "closed_loop"
FPS = 7.5
LEFT, TOP, SIDE = -1.95, -1.95, 3.4
"""The part of the room that is shown, in metres right of and below the robot."""


def from_above(head: SimulatedHead, time: float, size: int) -> Array:
    """The tracking frame's x axis points up."""
    world, sheet = head.world, Sheet.blank(LEFT, TOP, LEFT + SIDE, TOP + SIDE, size / SIDE)
    places = {source.name: -source.position(time)[1::-1] for source in world.scene.sources}
    sheet.paint(box(-9, -9, 9, 9), (244, 244, 241))
    edges = head.angles[0] + np.radians(world.scene.camera.horizontal_fov_deg) * np.array([-0.5, 0.5])
    view = np.vstack([(0, 0), -np.column_stack([np.sin(edges), np.cos(edges)])])
    sheet.paint(6 * view, (214, 226, 238))
    sheet.paint(0.32 * view, (60, 66, 78))
    sheet.paint(oval(0, 0, 0.17, 0.17), (60, 66, 78))
    for source in world.scene.sources:
        if world.dry[source.name].sounding(time):
            colour = COLOURS["speaking" if isinstance(source, Person) else "sound"]
            sheet.paint(oval(*places[source.name], 0.4, 0.4), colour, tint=0.6)
    image = sheet.pixels[..., :3].astype(np.uint8)
    for source in world.scene.sources:
        centre = places[source.name] * sheet.scale + sheet.origin
        is_person = isinstance(source, Person)
        figure = figures.head(source.face, 0, 0) if is_person else figures.loudspeaker(stand_m=0)
        paste(image, figure, np.column_stack([np.eye(2) * sheet.scale * (2.3 if is_person else 1.4), centre]))
    return image


def main(path: Path) -> None:
    head = SimulatedHead(load_scene(CLOSED_LOOP / "scene.yaml"))
    settings = load_settings("default", CLOSED_LOOP / "settings.yaml")
    waiting: list[tuple[Frame, Array]] = []
    pictures, frames = [], 0
    for products in close_the_loop(head, settings):
        for product in products:
            if isinstance(product, Frame):
                if frames % round(head.world.scene.picture.fps / FPS) == 0:
                    waiting.append((product, from_above(head, product.time, product.lens.height)))
                frames += 1
            while isinstance(product, Estimate) and waiting and waiting[0][0].time < product.time + 0.05:
                frame, room = waiting.pop(0)
                pictures.append(cv2.cvtColor(np.hstack([annotate(frame, product), room]), cv2.COLOR_BGR2RGB))
    # One palette and no dithering, so that only what moves is stored again.
    palette = Image.fromarray(np.vstack(pictures[::10])).quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (Image.fromarray(p).quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    first.save(path, save_all=True, append_images=rest, duration=1000 / FPS, loop=0, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
