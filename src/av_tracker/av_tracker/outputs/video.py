"""The annotated video, upright, with one microphone's sound."""

import math
from collections import deque
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.core.evidence import FaceEvidence, SightEvidence
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import Estimate, Head
from av_tracker.outputs.annotate import annotate, plan_view
from av_tracker.outputs.report.portraits import Portraits
from av_tracker.outputs.rings import RecentFaces, rings_of
from av_tracker.pipeline import Product
from av_tracker.tf.buffer import PoseSeries

DELAY_S = 0.4
"""A picture waits this long for the estimates that tell of it."""
CAMERA_START_S = 5.0
"""The first picture sets the video's size, if it comes within this time."""
BLIND_S = 1.0
"""After this long without a picture, the plan of the tracks is shown instead."""
OTHER_CLOCK_S = 5.0
"""A picture whose stamp is this far from the estimates' is left out."""
PLAN_SIZE, MOST_ROWS = (640, 480), 720
_TICK = Fraction(1, 1000)
_MOST_WAITING = 200


class AnnotatedVideo:
    """An MP4 file (H.264 and AAC), as browsers play it."""

    def __init__(self, path: Path, start: float | None = None, portraits: Portraits | None = None) -> None:
        """Time counts from `start`, or else from the first product. `portraits` is shown each picture."""
        self._container: Any = av.open(f"file:{path}", "w", options={"movflags": "faststart"})
        self._start, self._faces = start, RecentFaces()
        self._portraits = portraits
        self._first: Frame | None = None
        self._turns = 0
        self._video: Any = None
        self._audio: Any = None
        self._waiting: deque[Block | Frame | Estimate] = deque()
        self._estimates: deque[Estimate] = deque(maxlen=round(2 * CAMERA_START_S / STEP_S))
        self._samples, self._tick, self._seen_at = 0, -1, -math.inf

    def take(self, product: Product) -> None:
        if isinstance(product, SightEvidence):
            self._turns = product.lens.turns
        if isinstance(product, FaceEvidence):
            self._faces.add(product)
        if not isinstance(product, Block | Frame | Estimate):
            return
        self._start = product.time if self._start is None else self._start
        now = self._estimates[-1].time if self._estimates else self._start
        if isinstance(product, Frame) and abs(product.time - now) > OTHER_CLOCK_S:
            return
        self._waiting.append(product)
        if isinstance(product, Estimate):
            self._estimates.append(product)
        if not self._first and isinstance(product, Frame):
            self._first = product
            self._seen_at = product.time if product.time - self._start < BLIND_S else -math.inf
        # The sight stage needs a moment to say which way is up.
        opens_at = self._first.time + DELAY_S if self._first else self._start + CAMERA_START_S
        if not self._video and product.time > opens_at:
            self._open()
        told = self._estimates[-1].time - DELAY_S if self._estimates else -math.inf
        while (
            self._video
            and self._waiting
            and (self._waiting[0].time < told or len(self._waiting) > _MOST_WAITING)
        ):
            self._write(self._waiting.popleft())

    def close(self) -> None:
        with self._container:
            if not self._video:
                self._open()
            while self._waiting:
                self._write(self._waiting.popleft())
            self._container.mux(self._video.encode() + self._audio.encode())

    def _open(self) -> None:
        lens = self._first and self._first.lens.turned(self._turns)
        width, height = (lens.width, lens.height) if lens else PLAN_SIZE
        scale = min(1, MOST_ROWS / height)
        options = {"crf": "26", "preset": "veryfast", "threads": "1"}
        self._video = self._container.add_stream("libx264", 30, options, time_base=_TICK)
        self._video.width, self._video.height = (2 * round(side * scale / 2) for side in (width, height))
        self._video.codec_context.time_base = _TICK
        self._audio = self._container.add_stream("aac", RATE, layout="mono", bit_rate=40_000)
        self._container.start_encoding()

    def _write(self, product: Block | Frame | Estimate) -> None:
        time = product.time - (self._start or 0.0)
        if isinstance(product, Block):
            self._play(product.samples[product.healthy.argmax()], time - STEP_S / 2)
        elif isinstance(product, Frame):
            self._seen_at = max(self._seen_at, product.time)
            self._show(self._annotated(product) if self._estimates else product.image, time)
        elif product.time - self._seen_at > BLIND_S:
            self._show(plan_view(product, self._video.width, self._video.height), time)

    def _annotated(self, frame: Frame) -> Array:
        estimate = self._at(frame.time)
        if self._turns:
            frame, estimate = _turned(frame, estimate, self._turns)
        rings = rings_of(frame, estimate, self._faces.at(frame.time))
        if self._portraits:
            self._portraits.offer(frame, estimate, rings)
        return annotate(frame, estimate, rings)

    def _at(self, time: float) -> Estimate:
        """The nearest estimate, with the heads and the camera's pose of this very moment."""
        near = [estimate for estimate in self._estimates if abs(estimate.time - time) <= DELAY_S]
        camera = PoseSeries()
        for estimate in near:
            if estimate.camera_pose:
                camera.add(estimate.time, estimate.camera_pose)
        return replace(
            min(self._estimates, key=lambda estimate: abs(estimate.time - time)),
            camera_pose=camera.at(time) if camera.times else None,
            heads=tuple(head for estimate in near for head in estimate.heads),
        )

    def _show(self, image: Array, time: float) -> None:
        tick = round(time / _TICK)
        if tick > self._tick:
            image = cv2.resize(image, (self._video.width, self._video.height), interpolation=cv2.INTER_AREA)
            picture = av.VideoFrame.from_ndarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), "yuv420p")
            picture.pts, picture.time_base, self._tick = tick, _TICK, tick
            self._container.mux(self._video.encode(picture))

    def _play(self, samples: Array, time: float) -> None:
        """Silence fills a gap, so that the sound keeps time with the picture."""
        gap = round(time * RATE) - self._samples
        silences = (np.zeros(min(left, RATE), np.float32) for left in range(gap, 0, -RATE))
        for piece in chain(silences, [samples[max(-gap, 0) :]]):
            if len(piece):
                sound = av.AudioFrame.from_ndarray(piece[None].clip(-1, 1), "fltp", "mono")
                sound.sample_rate, sound.pts = RATE, self._samples
                self._samples += len(piece)
                self._container.mux(self._audio.encode(sound))


def _turned(frame: Frame, estimate: Estimate, turns: int) -> tuple[Frame, Estimate]:
    """Both, for the picture turned anticlockwise by this many quarters."""
    back, heads = replace(frame.lens, turns=-turns % 4), []
    for head in estimate.heads:
        size = (head.height, head.width) if turns % 2 else (head.width, head.height)
        heads.append(Head(head.time, *back.unturned(head.u, head.v), *size))
    upright = Frame(frame.time, frame.lens.turned(turns), lambda: np.rot90(frame.image, turns).copy())
    return upright, replace(estimate, heads=tuple(heads))
