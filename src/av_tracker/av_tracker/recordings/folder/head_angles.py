"""The table of a turntable's angles."""

import math
from array import array
from pathlib import Path

import numpy as np

from av_localization.core.geometry import Array
from av_localization.errors import InputError
from av_tracker.recordings.folder.table import has_columns, read_table

_RADIANS_PER_UNIT = {"yaw_deg": math.pi / 180, "yaw_rad": 1.0}


def angle_column(path: Path) -> str | None:
    """None for a table of something else."""
    return next((name for name in _RADIANS_PER_UNIT if has_columns(path, ("time_s", name))), None)


def read_angles(path: Path) -> Array:
    """Rows (N, 2) of seconds and radians, in order of time. A row without an angle is a lost reading."""
    values, column = array("d"), angle_column(path) or "yaw_deg"
    for row in read_table(path, ("time_s", column)):
        time, yaw = row.number("time_s"), row.number(column) * _RADIANS_PER_UNIT[column]
        if math.isnan(time):
            raise InputError(f"{row.place} has no time_s. Fill it in, or remove the row.")
        if not math.isnan(yaw):
            values.extend((time, yaw))
    if not values:
        raise InputError(f"{path} has no angles. Fill it in, or remove it if the head stands still.")
    table = np.reshape(values, (-1, 2))
    return table[table[:, 0].argsort(kind="stable")]
