"""Whether an hour takes more memory, or more time for each second, than five minutes."""

import shutil
from pathlib import Path

import av
import numpy as np
import soundfile

from bench.data import Data, Table
from bench.measure import command, duration_of

MINUTES = 5, 60
VISITS = {
    "duration_s": 60,
    "robot": {"yaw_deg": {0: 0, 15: 8, 45: -8, 60: 0}},
    "people": [
        {
            "name": f"visitor{k}",
            "azimuth_deg": {10 * k: 90, 10 * k + 2: 10, 10 * k + 7: 10, 10 * k + 9: -90},
            "turns": [(10 * k + 2.5, 10 * k + 7)],
        }
        for k in range(6)
    ],
    "loudspeakers": [{"name": "music", "azimuth_deg": 160, "level_db": -6}],
}
"""A visitor every ten seconds. Each is forgotten before they come again, and so is new."""


def hour(data: Data) -> Table:
    yield ["minutes, with `--voices`", "CPU s for 1 s", "peak MB", "voices"]
    scene = data.simulate(VISITS)
    for minutes in (0.5, 2) if data.quick else MINUTES:
        folder = data.new_folder()
        _repeat(scene, round(60 * minutes / duration_of(scene)), folder)
        seconds, peak = command(
            "track", folder, "--out", folder / "out", "--voices", "--set", "targets.memory_s=20"
        )
        yield [minutes, seconds / duration_of(folder), round(peak), len(list(folder.glob("out/voices/*")))]
        shutil.rmtree(folder)


def _repeat(scene: Path, laps: int, folder: Path) -> None:
    """Write a recording that is the scene over and over."""
    samples, rate = soundfile.read(scene / "audio.flac", dtype="int16")
    length = len(samples) / rate
    with soundfile.SoundFile(folder / "audio.flac", "w", rate, samples.shape[1]) as file:
        for _ in range(laps):
            file.write(samples)

    angles = np.loadtxt(scene / "head.csv", delimiter=",", skiprows=1)
    angles = np.vstack([angles[angles[:, 0] < length] + (lap * length, 0) for lap in range(laps)])
    np.savetxt(folder / "head.csv", angles, "%.3f", ",", header="time_s,yaw_deg", comments="")
    shutil.copy(scene / "rig.yaml", folder)

    with av.open(str(folder / "video.mp4"), "w") as video:
        with av.open(str(scene / "video.mp4")) as source:
            stream = video.add_stream_from_template(source.streams.video[0])
        for lap in range(laps):
            with av.open(str(scene / "video.mp4")) as source:
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(lap * length / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        video.mux(packet)
