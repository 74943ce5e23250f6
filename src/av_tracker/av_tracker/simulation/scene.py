"""A scene file: the room, the robot, and who and what makes sound there.

Everything is in the tracking frame, whose origin is where the head's pivot starts.
"""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    Field,
    NonNegativeFloat,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from av_localization.config.declaration import Section, setting
from av_localization.config.presets import PRESETS
from av_localization.config.rig import NOMINAL_FOV_DEG, Camera, MicrophoneArray, Point, Rig, load_rig
from av_localization.config.yaml_file import read_yaml, validated
from av_localization.core.geometry import Array, Pose


def _explain_curve(given: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(given)
    except ValidationError:
        raise ValueError("give a number, or values at up to 1000 times, such as {0: 10, 2.5: -30}.") from None


_Keys = Annotated[dict[float, float], Field(min_length=1, max_length=1000)]
Curve: TypeAlias = Annotated[float | _Keys, WrapValidator(_explain_curve)]
"""A constant, or values at times in seconds, joined by straight lines."""

Sound = Literal["speech", "music", "song", "fan", "clatter"]
LOOKS = 6
"""How many faces, and how many voices, there are."""


def at(curve: Curve, time: ArrayLike) -> Array:
    times, values = zip(*sorted(curve.items() if isinstance(curve, dict) else [(0.0, curve)]), strict=True)
    return np.interp(time, times, values)  # type: ignore[arg-type]


def ring(count: int = 8, radius: float = 0.09) -> MicrophoneArray:
    """A level circle of microphones, the first of them on x."""
    turn = 2 * np.pi * np.arange(count) / count
    positions = np.round(radius * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]), 4)
    return MicrophoneArray(channels=tuple(range(count)), positions=(positions + 0.0).tolist())


class Room(Section):
    size: Point = setting((7.0, 6.0, 2.8), "Along x, y and z", "m")
    origin: Point = setting((3.2, 2.7, 1.3), "The head's pivot, from the floor's corner", "m")
    rt60_s: float = setting(0.4, "Reverberation time; 0 for none", "s", ge=0, le=2)

    @model_validator(mode="after")
    def _check_size(self) -> "Room":
        if not 1 <= min(self.size) <= max(self.size) <= 30:
            raise ValueError("each side of the room must be from 1 to 30 m. Give metres.")
        return self

    def contains(self, points: Array) -> bool:
        return bool(np.all((points + self.origin > 0) & (points + self.origin < self.size)))


class Picture(Section):
    width: int = setting(320, "Width", "px", ge=64, le=1920, multiple_of=2)
    height: int = setting(240, "Height", "px", ge=64, le=1080, multiple_of=2)
    fps: int = setting(15, "Pictures a second", "Hz", ge=1, le=60)
    calibrated: bool = setting(True, "Whether the recording's rig tells of the camera")


class Robot(Section):
    yaw_deg: Curve = setting(0.0, "The head's turn to the left", "deg")
    tilt_deg: Curve = setting(0.0, "The head's tilt upwards", "deg")
    x: Curve = setting(0.0, "How far the base has driven forward", "m")
    y: Curve = setting(0.0, "How far the base has driven to the left", "m")
    motor_db: float | None = setting(
        None, "Level at 1 m of the motor at 45°/s; none for silence", "dB", le=40
    )

    @property
    def is_turntable(self) -> bool:
        return self.tilt_deg == self.x == self.y == 0

    def base(self, time: float) -> Pose:
        return Pose(translation=np.array([at(self.x, time), at(self.y, time), 0.0]))

    def neck(self, time: float) -> Pose:
        """The head on the base."""
        return Pose.from_rpy(np.radians([0, -float(at(self.tilt_deg, time)), float(at(self.yaw_deg, time))]))

    def head(self, time: float) -> Pose:
        return self.base(time) @ self.neck(time)


class Thing(Section):
    name: str = setting(..., "Its name in the truth and in file names", pattern=r"^[\w-]{1,40}$")
    azimuth_deg: Curve = setting(0.0, "Direction from the origin", "deg")
    distance: Curve = setting(1.5, "Level distance from the origin", "m")
    height: Curve = setting(0.1, "Height above the origin; for a person, of the head's centre", "m")

    def position(self, time: ArrayLike) -> Array:
        """(..., 3) for times of any shape."""
        azimuth, distance = np.radians(at(self.azimuth_deg, time)), at(self.distance, time)
        return np.stack([distance * np.cos(azimuth), distance * np.sin(azimuth), at(self.height, time)], -1)


class Source(Thing):
    turns: tuple[tuple[NonNegativeFloat, NonNegativeFloat], ...] | None = setting(
        None, "When it sounds, as [start, end] pairs; all the time if absent", "s"
    )
    level_db: float = setting(0.0, "Level at 1 m, against an ordinary voice", "dB", ge=-80, le=40)
    file: Path | None = setting(None, "A sound file to play, relative to the scene file")
    voice: int | None = setting(None, "Which voice speaks or sings", ge=0, lt=LOOKS)

    @field_validator("turns")
    @classmethod
    def _check_turns(cls, turns: tuple[tuple[float, float], ...] | None) -> object:
        if turns and (np.diff(np.ravel(turns)) < 0).any():
            raise ValueError("they overlap or go back. Give [start, end] pairs in order of time.")
        return turns


class Person(Source):
    face: int | None = setting(None, "Which face", ge=0, lt=LOOKS)
    turned_deg: Curve = setting(0.0, "How far the face is turned from the camera", "deg")
    sway: float = setting(1.0, "How much the head sways and turns by itself; 0 for not at all", ge=0, le=5)
    coughs: tuple[NonNegativeFloat, ...] = setting((), "When the person coughs", "s")

    def position(self, time: ArrayLike) -> Array:
        return super().position(time) + self._sway(time)[..., :3] * (0.02, 0.02, 0.005)

    def turn(self, time: float) -> float:
        """The face's turn from the camera, in radians."""
        return float(np.radians(at(self.turned_deg, time) + 8 * self._sway(time)[3]))

    def _sway(self, time: ArrayLike) -> Array:
        own_time = np.asarray(time) + sum(self.name.encode())
        return self.sway * np.sin(np.multiply.outer(own_time, (0.9, 1.3, 2.1, 1.1)))


class Loudspeaker(Source):
    sound: Sound = setting("music", "What it plays")
    on_head: bool = setting(False, "Fixed to the head, and placed in its frame; speech is the robot's own")

    @property
    def is_played(self) -> bool:
        """Whether the robot plays it, and so has it on its playback channels."""
        return self.on_head and self.sound in ("speech", "song", "music")


class Photograph(Thing):
    face: int = setting(LOOKS - 1, "Which face", ge=0, lt=LOOKS)


class Scene(Section):
    duration_s: float = setting(10.0, "Length", "s", ge=0.5, le=600)
    seed: int = setting(0, "Chooses the sentences, the tunes and the noise", ge=0)
    noise_db: float = setting(-45.0, "Each microphone's own noise, against a voice at 1 m", "dB", le=40)
    room: Room = Room()
    rig: Rig = Rig()
    picture: Picture | None = Picture()
    robot: Robot = Robot()
    people: tuple[Person, ...] = Field((), max_length=16)
    loudspeakers: tuple[Loudspeaker, ...] = Field((), max_length=16)
    photographs: tuple[Photograph, ...] = Field((), max_length=16)

    @property
    def array(self) -> MicrophoneArray:
        return self.rig.array or ring()

    @property
    def stream_channels(self) -> int:
        return max(self.array.channels + self.array.playback_channels) + 1

    @property
    def camera(self) -> Camera:
        """The rig's camera, with what it leaves unsaid filled in."""
        usual = {
            "horizontal_fov_deg": NOMINAL_FOV_DEG,
            "position": (0.08, 0.0, 0.0),
            "rpy_deg": (0.0, 0.0, 0.0),
        }
        return Camera.model_validate(usual | self.rig.camera.model_dump(exclude_none=True))

    @property
    def recorded_rig(self) -> Rig:
        """What the tracker is told."""
        known = self.picture is not None and self.picture.calibrated
        return Rig(array=self.array, camera=self.camera if known else Camera())

    @property
    def sources(self) -> tuple[Person | Loudspeaker, ...]:
        return self.people + self.loudspeakers

    @field_validator("rig")
    @classmethod
    def _check_rig(cls, rig: Rig) -> Rig:
        if rig.array and rig.array.responses:
            raise ValueError("microphones are simulated in free field. Remove array.responses.")
        return rig

    @model_validator(mode="after")
    def _check_places(self) -> "Scene":
        things = (*self.sources, *self.photographs)
        names = [thing.name.casefold() for thing in things]
        times = np.arange(0, self.duration_s + 0.1, 0.1)
        for thing in things:
            if names.count(thing.name.casefold()) > 1:
                raise ValueError(f"two things are called {thing.name}. Give each a name of its own.")
            if not self.room.contains(thing.position(times)):
                raise ValueError(f"{thing.name} is outside the room. Move it, or change the room.")
        sensors = np.array([*self.array.positions, self.camera.position])
        if not all(self.room.contains(self.robot.head(time).apply(sensors)) for time in times):
            raise ValueError(
                "the robot's sensors are outside the room. Change the room, or the robot's path."
            )
        return self


def load_scene(path: Path, rig: Rig | None = None) -> Scene:
    """`rig` replaces the scene's own, which may be written out or name a rig file or a preset."""
    keys = read_yaml(path)
    if rig or isinstance(keys.get("rig"), str):
        keys["rig"] = rig or load_rig(
            Path(keys["rig"]) if keys["rig"] in PRESETS else path.parent / keys["rig"]
        )
    scene = validated(Scene, keys, path)

    def placed(sources: tuple[Source, ...]) -> tuple[Source, ...]:
        return tuple(s.model_copy(update={"file": s.file and path.parent / s.file}) for s in sources)

    return scene.model_copy(
        update={"people": placed(scene.people), "loudspeakers": placed(scene.loudspeakers)}
    )
