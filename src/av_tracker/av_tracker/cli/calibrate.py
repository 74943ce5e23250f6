"""`avtrack calibrate`: learn the rig, or Asoh's skin model, from a recording."""

import argparse
from pathlib import Path

import numpy as np
import yaml

from av_localization.config.rig import MicrophoneArray, Rig, save_rig
from av_localization.core.geometry import wrap
from av_localization.errors import InputError
from av_tracker.calibration.array import learn_array
from av_tracker.calibration.camera import learn_camera
from av_tracker.calibration.observations import observe
from av_tracker.calibration.skin import learn_skin
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.recordings.opening import open_recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recording", type=Path, metavar="RECORDING", help="a folder or a bag of someone talking"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="RIG", help="the new file to write")
    parser.add_argument(
        "--skin", action="store_true", help="instead of a rig, write the skin model of the asoh methods"
    )
    add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.out.exists():
        raise InputError(f"{args.out} exists already. Choose another name, or remove it first.")
    settings = settings_from(args)
    recording = open_recording(args.recording, settings, args.rig)
    if args.skin:
        parameters = {"/**": {"ros__parameters": {"asoh_stages": learn_skin(recording, settings)}}}
        args.out.parent.mkdir(parents=True, exist_ok=True)
        with args.out.open("x", encoding="utf-8") as file:
            yaml.safe_dump(parameters, file, default_flow_style=None)
        print(f"Wrote {args.out}. Use it with --params-file, or with params_file:= in a launch.")
        return 0

    seen = observe(recording, settings)
    rig, timed = learn_array(seen) if seen.camera_is_known else (learn_camera(seen), True)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    save_rig(rig, args.out)
    assert rig.array and seen.rig.array
    if seen.camera_is_known or rig.array != seen.rig.array:
        print(_array_report(seen.rig.array, rig.array))
    if not seen.camera_is_known:
        print(_camera_report(rig))
    print(f"Picture: {rig.camera.delay_s:.2f} s late{'' if timed else ', unchanged: too little moved'}.")
    print(f"Residual: voices are {rig.camera.residual_deg:.1f}° from faces (median).")
    print(f"Wrote {args.out}. Use it with --rig, or with rig:= in a launch.")
    return 0


def _array_report(old: MicrophoneArray, new: MicrophoneArray) -> str:
    # The small identity settles the axes along which a flat or straight array has no extent.
    left, _, right = np.linalg.svd(new.offsets.T @ old.offsets + 1e-9 * np.eye(3))
    turn = left @ right
    yaw = np.degrees(wrap(np.arctan2(turn[1, 0], turn[0, 0])))
    mirrored = np.linalg.det(turn[:2, :2]) < 0
    tilt = np.degrees(np.arccos(min(abs(turn[2, 2]), 1)))
    return (
        f"Array: {'upside down or mirrored, and ' if mirrored else ''}turned by {yaw:.1f}°"
        f"{f' and tilted by {tilt:.0f}°' if tilt > 1 else ''} from what the rig said."
    )


def _camera_report(rig: Rig) -> str:
    return (
        f"Camera: at {rig.camera.position} m, with roll, pitch and yaw {rig.camera.rpy_deg}°.\n"
        f"Sound map: {len(rig.sound_map.heads) if rig.sound_map else 0} examples."
    )
