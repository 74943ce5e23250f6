"""Inspects a whole recording."""

from pathlib import Path

from av_tracker.core.settings import Settings
from av_tracker.inspection.head import with_scales
from av_tracker.inspection.rig_check import check_rig
from av_tracker.inspection.summary import Inspection, for_inspection
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording


def inspect_recording(path: Path, settings: Settings, rig_path: Path | None = None) -> dict[str, str]:
    """Log what `track` would, and what a trial calibration shows besides. Returns a line for each input."""
    recording, settings = open_recording(path, settings, rig_path), for_inspection(settings)
    pipeline = Pipeline(recording.rig, settings)
    inspection = Inspection(pipeline, recording.sources)
    for product in pipeline.run(recording.inputs()):
        inspection.take(product)
    inspection.close()
    if inspection.both_sensors:
        settings = with_scales(settings, pipeline.scheduler.poses.joints.scales)
        inspection.log.note(check_rig(recording, settings))
    return inspection.inputs
