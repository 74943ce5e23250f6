"""A scene as files: a recording folder or a bag, with the truth beside it."""

import csv
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np
import soundfile

from av_localization.audio.block import RATE, STEP_S
from av_localization.config.rig import RIG_FILE, save_rig
from av_localization.core.geometry import angles
from av_localization.core.inputs import HeadAngle
from av_localization.errors import InputError
from av_tracker.recordings.bag.writer import write_bag
from av_tracker.simulation.scene import Loudspeaker, Person, Picture, Scene
from av_tracker.simulation.world import World

_MOST_FLAC_CHANNELS = 8


def render(scene: Scene, out: Path, bag: bool = False) -> None:
    """Write the recording to the new folder `out`, whole or not at all."""
    if not bag and not scene.robot.is_turntable:
        raise InputError("A recording folder cannot hold a head that tilts or a base that drives. Add --bag.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already. Choose another --out.")
    world = World(scene)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".avtrack-", dir=out if out.exists() else out.parent) as scratch:
        folder = Path(scratch) / out.resolve().name
        if bag:
            write_bag(folder, world.inputs(), scene.recorded_rig)
        else:
            folder.mkdir()
            save_rig(scene.recorded_rig, folder / RIG_FILE)
            _write_sensors(world, folder)
        _write_truth(world, folder)
        out.mkdir(exist_ok=True)
        for file in folder.iterdir():
            file.replace(out / file.name)


def _write_sensors(world: World, folder: Path) -> None:
    channels = world.scene.stream_channels
    name = "audio.flac" if channels <= _MOST_FLAC_CHANNELS else "audio.wav"
    with soundfile.SoundFile(folder / name, "w", RATE, channels) as file:
        for chunk in world.sound():
            file.write(chunk.samples)
    if world.scene.picture:
        _write_video(world, world.scene.picture, folder / "video.mp4")
    if yaws := [
        (f"{a.time:.2f}", f"{np.degrees(a.yaw):.3f}") for a in world.poses() if isinstance(a, HeadAngle)
    ]:
        _write_table(folder / "head.csv", "time_s,yaw_deg", yaws)


def _write_video(world: World, picture: Picture, path: Path) -> None:
    with av.open(f"file:{path}", "w") as container:
        # One thread, so that the same scene gives the same file on any machine.
        options = {"crf": "23", "preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
        stream = container.add_stream(
            "libx264", picture.fps, options, width=picture.width, height=picture.height
        )
        for frame in world.pictures():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        container.mux(stream.encode())


def _write_truth(world: World, folder: Path) -> None:
    header = "time_s,target,human,sounding,azimuth_deg,elevation_deg,u_px,v_px"
    _write_table(folder / "truth.csv", header, _truth(world))
    said = []
    for person in world.scene.people:
        dry = world.dry[person.name]
        if dry.samples.any():
            soundfile.write(folder / f"dry-{person.name}.flac", dry.samples, RATE)
        said += [(round(s.start, 3), round(s.end, 3), person.name, s.text) for s in dry.sentences]
    _write_table(folder / "sentences.csv", "start_s,end_s,target,text", sorted(said))


def _truth(world: World) -> Iterator[Sequence[object]]:
    scene = world.scene
    things = [
        t for t in (*scene.sources, *scene.photographs) if not (isinstance(t, Loudspeaker) and t.on_head)
    ]
    for time in STEP_S * np.arange(1, round(scene.duration_s / STEP_S)):
        head = scene.robot.head(time)
        pixels = world.eye.pixels(time, head) if world.eye else {}
        for thing in things:
            sounding = world.dry[thing.name].sounding(time) if thing.name in world.dry else False
            direction = np.degrees(angles(thing.position(time) - head.apply(scene.array.centre)))
            yield (
                f"{time:.1f}",
                thing.name,
                int(isinstance(thing, Person)),
                "" if sounding is None else int(sounding),
                *direction.round(2),
                *(pixels[thing.name].round(1) if thing.name in pixels else ("", "")),
            )


def _write_table(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])
