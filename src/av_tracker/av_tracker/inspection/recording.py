"""Inspects a whole recording."""

import logging
from logging.handlers import BufferingHandler
from pathlib import Path

from av_localization.audio.assembler import BlockAssembler
from av_localization.core.inputs import AudioChunk, Frame
from av_tracker.core.settings import Settings
from av_tracker.inspection.summary import Inspection
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import Recording


def inspect_path(path: Path, settings: Settings, rig_path: Path | None = None) -> Inspection:
    """Read a whole recording. The warnings that come of reading it count as faults, and are not logged."""
    warnings, log = BufferingHandler(capacity=10_000), logging.getLogger("av_tracker.recordings")
    log.addHandler(warnings)
    log.propagate = False
    try:
        recording = open_recording(path, settings, rig_path)
        inspection = _inspect(recording, settings)
        if inspection.both_sensors:
            # Its optimiser would slow the start of `track`.
            from av_tracker.inspection.rig_check import check_rig

            inspection.faults.note(check_rig(recording, settings))
    finally:
        log.removeHandler(warnings)
        log.propagate = True
    inspection.faults.note(record.getMessage() for record in warnings.buffer)
    return inspection


def _inspect(recording: Recording, settings: Settings) -> Inspection:
    inspection = Inspection(recording.rig, settings)
    assembler = recording.rig.array and BlockAssembler(recording.rig.array, settings)
    inspection.formats = dict(recording.sources)
    for item in recording.inputs():
        inspection.take(item)
        if isinstance(item, AudioChunk) and assembler:
            form = f"{item.samples.shape[1]} channels, {item.rate} Hz"
            inspection.formats["Sound"] = f"{recording.sources['Sound']}, {form}"
            for block in assembler.push(item):
                inspection.take(block)
                inspection.faults.note(assembler.faults + inspection.poses.faults(block.time), block.time)
        elif isinstance(item, Frame) and "Sound" not in recording.sources:
            inspection.faults.note(inspection.poses.faults(item.time), item.time)
    return inspection
