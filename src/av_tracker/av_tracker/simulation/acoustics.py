"""What the microphones hear, a hop at a time, wherever the head has turned by then.

The direct path and the early reflections are pyroomacoustics' image sources, which follow the source and the
microphones at every hop. The later ones are too many for that. They are decaying noise with the energy of
the remaining images and the coherence of a diffuse field, which is the same wherever the head points.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyroomacoustics
import scipy.fft

from av_localization.audio.block import RATE
from av_localization.audio.steering import SOUND_SPEED, Steering
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Array, Pose, lengths
from av_tracker.simulation import sounds
from av_tracker.simulation.dry import VOICE_LEVEL, Dry
from av_tracker.simulation.scene import Loudspeaker, Room, Scene

HOP = 320
HOP_S = HOP / RATE

_ORDER = 3
_TAPS, _FRACTIONS = 32, 128
_OFFSETS = np.arange(_TAPS) - _TAPS // 2 - np.arange(_FRACTIONS)[:, None] / _FRACTIONS
_DELAY_FILTERS = np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / (_TAPS + 2)) ** 2
_FADE = np.linspace(0, 1, HOP, dtype=np.float32)
_MOTOR_POSITION = np.array([-0.03, 0.02, -0.15])
_MOTOR_SPEED = np.radians(45)
_PLAYBACK_LEAD = round(0.03 * RATE)
"""The latency from the playback channel to the loudspeaker."""


def _piece(samples: Array, stop: int, count: int) -> Array:
    """The `count` samples before `stop`, with silence beyond the ends."""
    piece = np.zeros(count, np.float32)
    sounds.add(piece, max(count - stop, 0), samples[max(stop - count, 0) : stop])
    return piece


class Walls:
    """How a room answers a sound."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._volume = float(np.prod(room.size))
        self._bounces_per_s = SOUND_SPEED * np.sum(1 / np.array(room.size)) / 2
        # Eyring's formula, which unlike Sabine's has an answer for the driest rooms too.
        absorption = 1 - 1e-6 ** (1 / (self._bounces_per_s * max(room.rt60_s, 1e-3)))
        box = pyroomacoustics.ShoeBox(
            room.size, max_order=_ORDER if room.rt60_s else 0, materials=pyroomacoustics.Material(absorption)
        )
        box.add_source(room.origin)
        box.add_microphone(np.array(room.origin) / 2)
        box.image_source_model()
        images = box.sources[0]
        self._images_of_origin = images.images.T - room.origin
        self._mirrors = 1 - 2 * (images.orders_xyz.T % 2)
        self._gains = images.damping[0]
        self.longest_delay = round((_ORDER + 2) * max(room.size) / SOUND_SPEED * RATE) + 2 * _TAPS

    def early(self, source: Array, microphones: Array) -> Array:
        """Impulse responses (M, longest_delay), late by half the length of a delay filter."""
        images = self._images_of_origin + self._mirrors * source
        distances = np.maximum(lengths(images - microphones[:, None]), 0.01)
        whole, fraction = np.divmod(
            np.rint(distances * RATE / SOUND_SPEED * _FRACTIONS).astype(int), _FRACTIONS
        )
        taps = _DELAY_FILTERS[fraction] * (self._gains / distances)[..., None]
        places = (whole + self.longest_delay * np.arange(len(microphones))[:, None])[..., None] + range(_TAPS)
        responses = np.bincount(places.ravel(), taps.ravel(), len(microphones) * self.longest_delay)
        return responses.reshape(len(microphones), -1).astype(np.float32)

    def late(self, array: MicrophoneArray, rng: np.random.Generator) -> Array:
        """Impulse responses (M, taps) of everything that `early` leaves out."""
        rt60 = self._room.rt60_s
        time = np.arange(512 * int(rt60 * RATE / 512 + 1)) / RATE
        levels, vectors = np.linalg.eigh(Steering(array, np.linspace(0, RATE / 2, 257)).diffuse_coherence())
        mixing = (vectors * np.sqrt(np.maximum(levels, 0))[:, None]) @ vectors.transpose(0, 2, 1)
        spectra = scipy.fft.rfft(rng.standard_normal((len(array.channels), len(time))))
        nearest = np.rint(np.linspace(0, 256, spectra.shape[1])).astype(int)
        diffuse = scipy.fft.irfft(np.einsum("fmn,nf->mf", mixing[nearest], spectra))
        # One image in every room's volume, each with energy 1/d², of which the lower orders are in `early`.
        left_out = np.clip((time * self._bounces_per_s - _ORDER + 0.7) / 2.2, 0, 1)
        decay = 1e-6 ** (time / max(rt60, 1e-3))
        power = 4 * np.pi * SOUND_SPEED / self._volume / RATE * decay * left_out
        return (diffuse * np.sqrt(power)).astype(np.float32)


@dataclass(eq=False)
class _Emitter:
    samples: Array
    position: Callable[[float], Array]
    on_head: bool
    late: Array
    """The spectra of its late responses."""
    paths: Array = field(default_factory=lambda: np.zeros(0))
    """The source and the microphones that `early` was made for."""
    early: Array = field(default_factory=lambda: np.zeros(0))


class Microphones:
    def __init__(self, scene: Scene, dry: dict[str, Dry]) -> None:
        self._scene, self._array, self._walls = scene, scene.array, Walls(scene.room)
        self._rng = np.random.default_rng(scene.seed)
        self._early_size = scipy.fft.next_fast_len(self._walls.longest_delay + 2 * HOP, real=True)
        self._late_size = scipy.fft.next_fast_len(round((scene.room.rt60_s + 1.1) * RATE), real=True)
        self._emitters = [
            self._emitter(dry[s.name].samples, s.position, isinstance(s, Loudspeaker) and s.on_head)
            for s in scene.sources
        ]
        self._played = [dry[s.name].samples for s in scene.loudspeakers if s.is_played]
        self._motor = None
        if scene.robot.motor_db is not None:
            whine = sounds.motor(round(scene.duration_s * RATE), self._rng)
            whine *= VOICE_LEVEL * 10 ** (scene.robot.motor_db / 20) / whine.std()
            self._motor = _Emitter(whine, lambda time: _MOTOR_POSITION, True, np.zeros(0))
        self._count = 0
        self._head: Pose | None = None
        self._fading = self._late = np.zeros((len(self._array.channels), HOP), np.float32)

    def _emitter(self, samples: Array, position: Callable[[float], Array], on_head: bool) -> _Emitter:
        late = scipy.fft.rfft(self._walls.late(self._array, self._rng), self._late_size)
        return _Emitter(samples, position, on_head, late)

    @property
    def time(self) -> float:
        """That of the next sample."""
        return self._count / RATE

    def hear(self, head: Pose) -> Array:
        """The next `HOP` samples (HOP, stream channels), at whose end the head has this pose."""
        if self._count % RATE == 0:
            self._late = self._next_second_of_reverberation()
        late = self._late[:, self._count % RATE :][:, :HOP]
        self._count += HOP

        microphones = head.apply(np.array(self._array.positions))
        spectra = np.zeros((len(microphones), self._early_size // 2 + 1), np.complex64)
        for emitter in self._emitters:
            spectra += self._early(emitter, head, microphones)
        if self._motor and self._head:
            turned = np.linalg.norm(head.rotation - self._head.rotation) / np.sqrt(2)
            if turned > 0:
                spectra += min(turned / HOP_S / _MOTOR_SPEED, 1.5) * self._early(
                    self._motor, head, microphones
                )
        # Each pose is heard for a hop on either side of its time, fading into its neighbours.
        rising, fading = np.hsplit(scipy.fft.irfft(spectra, self._early_size)[:, -2 * HOP :], 2)
        heard = late + rising * _FADE + self._fading * (1 - _FADE)
        self._fading, self._head = fading, head

        stream = self._rng.standard_normal((HOP, max(self._array.channels) + 1), np.float32)
        stream *= VOICE_LEVEL * 10 ** (self._scene.noise_db / 20)
        stream[:, self._array.channels] += heard.T
        if self._array.playback_channels:
            stream = np.pad(stream, ((0, 0), (0, self._scene.stream_channels - stream.shape[1])))
            played = (_piece(samples, self._count + _PLAYBACK_LEAD, HOP) for samples in self._played)
            stream[:, self._array.playback_channels] = sum(played, np.zeros(HOP))[:, None]
        return np.clip(stream, -1, 1)

    def _early(self, emitter: _Emitter, head: Pose, microphones: Array) -> Array | float:
        piece = _piece(emitter.samples, self._count + HOP + _TAPS // 2, self._early_size)
        if not piece.any():
            return 0.0
        source = emitter.position(self.time)
        paths = np.vstack([head.apply(source) if emitter.on_head else source, microphones])
        if not np.array_equal(paths, emitter.paths):
            responses = self._walls.early(paths[0], microphones)
            emitter.paths, emitter.early = paths, scipy.fft.rfft(responses, self._early_size)
        return emitter.early * scipy.fft.rfft(piece)

    def _next_second_of_reverberation(self) -> Array:
        spectra = np.zeros((len(self._array.channels), self._late_size // 2 + 1), np.complex64)
        for emitter in self._emitters:
            spectra += emitter.late * scipy.fft.rfft(
                _piece(emitter.samples, self._count + RATE, self._late_size)
            )
        return scipy.fft.irfft(spectra, self._late_size)[:, -RATE:]
