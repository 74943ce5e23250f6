"""`avtrack track` as a function: one recording in, one output folder out."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from av_localization.config.rig import rig_keys
from av_localization.errors import InputError
from av_tracker.calibration.unknown_pose import Recalibrated, with_camera_pose
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.inspection.faults import FaultLog, collected_faults
from av_tracker.inspection.head import WrongScalesError, with_right_poses, with_scales
from av_tracker.inspection.summary import Inspection
from av_tracker.methods import load_settings
from av_tracker.outputs.folder import (
    BAG,
    BAG_FILES,
    PICTURE,
    REPORT,
    SPEAKER,
    SPEECH,
    TRACKS,
    VIDEO,
    VOICES,
    staged,
)
from av_tracker.outputs.interface import Output
from av_tracker.outputs.maps import DirectionMaps
from av_tracker.outputs.report.activity import Activity
from av_tracker.outputs.report.page import LONGEST_S, Report
from av_tracker.outputs.report.portraits import Portraits
from av_tracker.outputs.tables import SpeakerTable, SpeechTable, TrackTable, Turn
from av_tracker.outputs.timeline import continuous, refuse_leaps
from av_tracker.outputs.voice_files import VoiceFiles
from av_tracker.pipeline import Pipeline, Product
from av_tracker.recordings.opening import files_of, open_recording
from av_tracker.recordings.protocol import Recording


@dataclass(frozen=True)
class Extras:
    """What is written only on request. All but the bag hold what people said or looked like."""

    video: bool = False
    voices: bool = False
    report: bool = False
    bag: bool = False

    @property
    def patterns(self) -> list[str]:
        """The globs of the files to keep. The report is made of a video and voices that need not be kept."""
        asked = {
            VIDEO: self.video,
            f"{VOICES}/[0-9]*.wav": self.voices,
            REPORT: self.report,
            **dict.fromkeys(BAG_FILES, self.bag),
        }
        return [TRACKS, SPEAKER, SPEECH, PICTURE, *(pattern for pattern in asked if asked[pattern])]

    def check(self, recording: Recording) -> None:
        if self.voices and not recording.rig.array:
            raise InputError("The rig has no microphones, so there are no voices. Describe its `array`.")
        if self.report and recording.duration > LONGEST_S:
            raise InputError(f"A report holds {LONGEST_S / 3600:g} hours at most. Use --video and --voices.")


def track(
    recording: str | PathLike[str],
    out: str | PathLike[str],
    settings: Settings | None = None,
    rig: str | PathLike[str] | None = None,
    extras: Extras | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float], object] = lambda done, duration: None,
) -> list[Turn]:
    """Write the output folder, whole or not at all, and return who spoke when. Bad input raises `InputError`.

    `progress` is told the seconds that are done and the recording's length.
    """
    settings, extras = settings or load_settings(), extras or Extras()
    path, rig_path = Path(recording), Path(rig) if rig else None
    name = path.resolve().name
    with collected_faults() as early_faults:
        opened = open_recording(path, settings, rig_path)
        extras.check(opened)
    about: dict[str, Any] = {"recording": name, "sources": opened.sources}
    stage = partial(staged, Path(out), extras.patterns, overwrite, about, files_of(opened, path))
    log, tried = FaultLog(), {(settings.frames.joint_scale, settings.frames.tilt_scale)}
    with collected_faults() as faults:
        faults += early_faults
        while True:
            try:
                with stage() as folder:
                    opened = with_camera_pose(opened, settings) if len(tried) == 1 else opened
                    about |= {
                        "rig": rig_keys(opened.rig),
                        "settings": settings.model_dump(mode="json", exclude_defaults=True),
                    }
                    pipeline = Pipeline(opened.rig, settings)
                    products = with_right_poses(pipeline, opened.inputs(), tried)
                    return _write(folder, name, opened, pipeline, products, extras, log, faults, progress)
            except WrongScalesError as found:
                log.note(found.faults)
                settings = with_scales(settings, found.scales)


def _write(
    folder: Path,
    name: str,
    recording: Recording,
    pipeline: Pipeline,
    products: Iterator[Product],
    extras: Extras,
    log: FaultLog,
    faults: list[str],
    progress: Callable[[float, float], object],
) -> list[Turn]:
    inspection = Inspection(pipeline, recording.sources, log)
    speech = SpeechTable(folder / SPEECH, name, pipeline.settings.voices.pause_s)
    maps = DirectionMaps(folder / PICTURE, start=0.0)
    activity, portraits = Activity(), Portraits()
    with ExitStack() as stack:
        started: Iterator[Output] = chain(
            [inspection, speech, maps, *([activity] if extras.report else [])],
            _other_outputs(folder, recording, pipeline, extras, portraits),
        )
        outputs = [stack.enter_context(closing(output)) for output in started]
        products = continuous(products)
        if extras.video or extras.voices or extras.report:
            products = refuse_leaps(products)
        for product in products:
            for output in outputs:
                output.take(product)
            if isinstance(product, Estimate):
                progress(product.time, recording.duration)
    if extras.report:
        inputs = inspection.inputs
        if isinstance(recording, Recalibrated):
            inputs["Camera"] += ", pose learnt from this recording"
        Report(
            folder, name, maps.plot.duration, speech.turns, activity, portraits.jpegs, inputs, faults
        ).write()
    return speech.turns


def _other_outputs(
    folder: Path,
    recording: Recording,
    pipeline: Pipeline,
    extras: Extras,
    portraits: Portraits,
) -> Iterator[Output]:
    yield TrackTable(folder / TRACKS)
    yield SpeakerTable(folder / SPEAKER)
    if recording.rig.array and (extras.voices or extras.report):
        yield VoiceFiles(folder / VOICES, recording.rig.array, pipeline.settings.voices, recording.duration)
    if extras.video or extras.report:
        from av_tracker.outputs.video import AnnotatedVideo

        yield AnnotatedVideo(folder / VIDEO, 0.0, portraits if extras.report else None)
    if extras.bag:
        from av_tracker.outputs.track_bag import TrackBag

        poses = pipeline.scheduler.poses
        yield TrackBag(folder / BAG, recording.rig, recording.epoch, lambda: poses.tracking_frame)
