import math
import shutil
import sqlite3
import tracemalloc
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import yaml
from rosbags import rosbag1
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from av_localization.config.rig import Rig, save_rig
from av_localization.core.geometry import Pose
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, RobotSpeaking, Transform
from av_localization.errors import InputError
from av_tracker.methods import load_settings
from av_tracker.recordings.bag.encoder import Encoder, Message, nanoseconds
from av_tracker.recordings.bag.message_types import AUDIO_UTILS, MGONZS13, ROS_DRIVERS
from av_tracker.recordings.bag.writer import BagWriter, write_bag
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import EPOCH, due

RIG = Rig.model_validate(
    {"array": {"preset": "ps-eye"}, "camera": {"horizontal_fov_deg": 60, "delay_s": 0.1}}
)
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (32000, 4)).astype(np.int16)
SOUND = SAMPLES.astype(np.float32) / 32768
CHUNKS = [AudioChunk(n / 16000, SOUND[n : n + 320], 16000) for n in range(0, 32000, 320)]
FRAMES = [Frame(n / 10, RIG.camera.lens(8, 6), lambda: np.full((6, 8, 3), 99, np.uint8)) for n in range(20)]
ANGLES = [HeadAngle(n / 10, n / 100) for n in range(20)]
EVERYTHING = sorted([*ANGLES, *FRAMES, *CHUNKS], key=lambda item: round(due(item), 6))


def read(path, **overrides):
    return list(open_recording(path, load_settings(overrides=overrides)).inputs())


def only(kind, inputs):
    return [item for item in inputs if isinstance(item, kind)]


def sound_of(inputs):
    return np.concatenate([chunk.samples for chunk in only(AudioChunk, inputs)])


def summary(inputs):
    return [(type(item), round(item.time, 5)) for item in inputs]


@pytest.fixture
def bag(tmp_path):
    """`alter` gives the messages that are written in place of each; `late` delays the logging of a topic."""

    def bag(inputs=EVERYTHING, alter=lambda message: [message], late=lambda topic: 0, **options):
        encoder, path = Encoder(RIG, compressed=False, sample_format="S16LE"), tmp_path / "bag"
        messages = [
            (altered, nanoseconds(due(item) + late(altered.topic)))
            for item in inputs
            for message in encoder.encode(item)
            for altered in alter(message)
        ]
        with closing(BagWriter(path, **options)) as writer:
            for message, logged in sorted(messages, key=lambda entry: entry[1]):
                writer.write(message, logged)
        save_rig(RIG, path / "rig.yaml")
        return path

    return bag


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "audio.flac", SAMPLES, 16000)
    save_rig(RIG, tmp_path / "rig.yaml")
    return tmp_path


def write_ros1(path, topic="/audio", channels=4):
    types = get_typestore(Stores.ROS1_NOETIC)
    name = "audio_common_msgs/msg/AudioData"
    types.register(get_types_from_msg(ROS_DRIVERS[name], name))
    with rosbag1.Writer(path) as writer:
        writer.chunk_threshold = 50_000
        connection = writer.add_connection(topic, name, typestore=types)
        for n in range(0, 32000, 320):
            message = types.types[name](SAMPLES[n : n + 320, :channels].flatten().view(np.uint8))
            writer.write(connection, nanoseconds((n + 320) / 16000), types.serialize_ros1(message, name))
    save_rig(RIG, path.with_name("rig.yaml"))
    return path


FORMAT = {"audio.channels": 4, "audio.rate": 16000, "audio.sample_format": "S16LE"}


def test_what_is_written_to_a_bag_is_read_back(tmp_path):
    edges = [
        Transform(0.0, "base_link", "neck", Pose(), static=True),
        Transform(0.0, "neck", "head", Pose.from_rpy((0, 0.3, 0), (1, 2, 3))),
    ]
    written = sorted([*edges, RobotSpeaking(0.55, True), *EVERYTHING], key=due)
    write_bag(tmp_path / "bag", written, RIG)
    recording = open_recording(tmp_path / "bag", load_settings())
    inputs = [item for item in recording.inputs() if not getattr(item, "static", False)]
    assert (recording.rig, recording.epoch, recording.duration) == (RIG, EPOCH, pytest.approx(2))
    assert Counter(summary(inputs)) == Counter(summary(written[1:]))
    assert np.array_equal(sound_of(inputs), SOUND)
    assert only(Frame, inputs)[0].lens == FRAMES[0].lens
    assert only(Transform, inputs)[0].pose.rotation == pytest.approx(edges[1].pose.rotation)

    about = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    topics = [entry["topic_metadata"] for entry in about["topics_with_message_count"]]
    latched = {t["name"] for t in topics if yaml.safe_load(t["offered_qos_profiles"])[0]["durability"] == 1}
    assert latched == {"/tf_static", "/audio/audio_info"}


def test_writing_a_bag_neither_overwrites_nor_leaves_half_of_one(tmp_path):
    with pytest.raises(InputError, match="exists already"):
        write_bag(tmp_path, CHUNKS, RIG)
    with pytest.raises(InputError, match="rate"):
        write_bag(tmp_path / "bag", [*CHUNKS, replace(CHUNKS[0], rate=1)], RIG)
    assert list(tmp_path.iterdir()) == []


def as_mgonzs13(message):
    if "header" in message.fields:
        data = {"int16_data": np.frombuffer(message.fields["audio"]["data"], np.int16)}
        audio = {"audio_data": data, "info": {"format": 8, "channels": 4, "rate": 16000}}
        yield Message("/audio", "audio_common_msgs/msg/AudioStamped", message.fields | {"audio": audio})


def as_audio_utils(message):
    if "header" in message.fields:
        stamp = message.fields["header"]["stamp"]
        sec, nanosec = divmod(stamp["sec"] * 10**9 + stamp["nanosec"] + 20_000_000, 10**9)
        form = {"format": "signed_16", "channel_count": 4, "sampling_frequency": 16000}
        fields = {"header": {"stamp": {"sec": sec, "nanosec": nanosec}}, **form, **message.fields["audio"]}
        yield Message("/audio_out", "audio_utils_msgs/msg/AudioFrame", fields)


def as_unstamped(message):
    if "header" in message.fields:
        return [Message("/audio/audio", "audio_common_msgs/msg/AudioData", message.fields["audio"])]
    return [message]


@pytest.mark.parametrize("defined", [True, False], ids=["mcap", "sqlite without definitions"])
@pytest.mark.parametrize(
    ("alter", "definitions"),
    [(as_mgonzs13, MGONZS13), (as_audio_utils, AUDIO_UTILS), (as_unstamped, ROS_DRIVERS)],
)
def test_every_family_of_audio_messages_gives_the_same_sound(bag, alter, definitions, defined):
    storage = StoragePlugin.MCAP if defined else StoragePlugin.SQLITE3
    path = bag(CHUNKS, alter, definitions=definitions, storage=storage)
    if not defined:
        with closing(sqlite3.connect(path / "bag.db3")) as database, database:
            database.execute("DELETE FROM message_definitions")
    inputs = read(path)
    assert summary(inputs) == summary(CHUNKS) and np.array_equal(sound_of(inputs), SOUND)
    assert open_recording(path, load_settings()).epoch == pytest.approx(EPOCH, abs=1e-5)


def test_inputs_come_in_order_of_their_stamps_however_late_they_were_logged(bag):
    lateness = {"/image_raw": 0.3, "/joint_states": 0.05, "/audio/audio_info": 5, "/camera_info": 1}
    assert summary(read(bag(late=lambda topic: 1000 + lateness.get(topic, 0)))) == summary(EVERYTHING)


def test_sound_whose_stamps_jitter_keeps_its_order(bag):
    noise = np.random.default_rng(1)

    def jitter(message):
        if "header" in message.fields:
            message.fields["header"]["stamp"]["nanosec"] += int(noise.uniform(0, 5e7))
        return [message]

    assert np.array_equal(sound_of(read(bag(CHUNKS, jitter))), SOUND)


def test_stamped_sound_wins_and_several_topics_are_listed_with_the_option(bag):
    def doubled(message):
        if message.topic == "/image_raw":
            return [
                replace(message, topic=name) for name in ("/left/image", "/right/image", "/annotated_image")
            ]
        return [message, *as_unstamped(message)] if "audio" in message.fields else [message]

    path = bag(alter=doubled)
    with pytest.raises(InputError, match=r"image: /left/image, /right/image\. .*--set bag\.image="):
        read(path)
    assert summary(read(path, **{"bag.image": "left/image"})) == summary(EVERYTHING)
    assert not only(Frame, read(path, **{"bag.image": "none"}))
    with pytest.raises(InputError, match=r"/lfet.*/left/image"):
        read(path, **{"bag.image": "/lfet"})


def test_of_several_joints_the_turntable_must_be_named(bag):
    def with_wheel(message):
        if fields := message.fields if message.topic == "/joint_states" else None:
            fields |= {"name": ["tilt", "pan"], "position": [9.0, *fields["position"]]}
        return [message]

    path = bag(alter=with_wheel)
    with pytest.raises(InputError, match=r"pan, tilt.*frames\.joint"):
        read(path)
    assert only(HeadAngle, read(path, **{"frames.joint": "pan"})) == ANGLES


def test_a_moving_tf_tree_without_the_arrays_frame_is_refused(bag):
    path = bag([Transform(0.0, "base_link", "skull", Pose()), *CHUNKS])
    with pytest.raises(InputError, match=r"frames\.array.*skull"):
        read(path)
    assert only(AudioChunk, read(path, **{"frames.array": "skull"}))


def test_an_mp3_bag_is_refused_with_the_option_that_mends_it(bag):
    def as_mp3(message):
        return [replace(message, fields={"coding_format": "mp3"}) if message.latched else message]

    with pytest.raises(InputError, match="format:=wave"):
        read(bag(CHUNKS, as_mp3))


def test_a_ros1_bag_without_a_format_needs_the_settings(tmp_path):
    path = write_ros1(tmp_path / "old.bag")
    with pytest.raises(InputError, match=r"audio\.channels"):
        read(path)
    assert np.array_equal(sound_of(read(path, **FORMAT)), SOUND)


def test_a_mono_bag_is_refused_with_the_cause(tmp_path, request):
    real = request.config.rootpath.parent.glob("shared/extras/ros1-bags/*.bag")
    for path in [write_ros1(tmp_path / "mono.bag", channels=1), *real]:
        with pytest.raises(InputError, match="mono"):
            open_recording(path, load_settings(), tmp_path / "rig.yaml")


@pytest.mark.parametrize("kind", ["mcap", "db3", "bag"])
@pytest.mark.parametrize("metadata", [True, False])
def test_a_bag_cut_short_is_read_as_far_as_it_goes_and_says_where(bag, tmp_path, caplog, kind, metadata):
    if kind == "bag":
        file = write_ros1(tmp_path / "old.bag")
    else:
        file = bag(storage=StoragePlugin.MCAP if kind == "mcap" else StoragePlugin.SQLITE3) / f"bag.{kind}"
    if not metadata:
        file.with_name("metadata.yaml").unlink(missing_ok=True)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    sound = sound_of(read(file.parent, **FORMAT))
    assert 20000 < len(sound) < 26000 and np.array_equal(sound, SOUND[: len(sound)])
    assert f"is cut short: it ends at {len(sound) // 16000}." in caplog.text


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_bag_without_its_metadata_or_given_as_its_file_is_read_whole(bag, caplog, storage):
    path = bag(storage=storage)
    (path / "metadata.yaml").unlink()
    assert summary(read(path)) == summary(read(next(path.glob("bag.*")))) == summary(EVERYTHING)
    assert "no metadata.yaml" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "time_s,yaw_deg\n0,-1.5\n2,10\n",
        "\ufeffTime (s);Yaw (deg);note\r\n0;-1,5;a\r\n;;\r\n2;10;b\r\n",
        "time_s,yaw_deg\n[s],deg\n0 s,-1.5 deg\n2s,10 °\n",
        "Turntable log\n\nyaw_deg\ttime_s\n10\t2\n\t1\n-1.5\t0",
        'sep=,\n"time_s","yaw_deg"\n"0","-1,5"\n# end of the first turn\n2, 10°,\n',
    ],
)
def test_head_angles_read_the_same_as_a_spreadsheet_saves_them(folder, text):
    (folder / "head.csv").write_bytes(text.encode())
    assert only(HeadAngle, read(folder)) == [HeadAngle(0, math.radians(-1.5)), HeadAngle(2, math.radians(10))]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("head.csv", b"time_s,yaw_deg\n0,0\n0,5,10,5", "line 3 has more cells"),
        ("head.csv", b"time_s,yaw_deg\n0,left", "line 2: yaw_deg is 'left'"),
        ("head.csv", b"time_ms,yaw_rad\n0,0", "no header with time_s, yaw_deg"),
        ("head.csv", b"time_s,yaw_deg\n1700000000,0\n1700000002,5", "seconds from the first"),
        ("audio.flac", b"text", "Cannot read .*audio.flac"),
        ("audio.wav", b"text", "any of audio.flac, audio.wav"),
        ("video.mp4", b"text", "Cannot read .*video.mp4"),
        (
            "rig.yaml",
            b"array: {preset: azure-kinect}",
            "4 channels, but array.channels in .*rig.yaml needs 7",
        ),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused_when_opened(folder, name, content, words):
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=words):
        open_recording(folder, load_settings())


def test_a_sound_file_cut_short_says_where(folder, caplog):
    file = folder / "audio.flac"
    file.write_bytes(file.read_bytes()[:150_000])
    sound = sound_of(read(folder))
    assert len(sound) > 12000 and np.array_equal(sound, SOUND[: len(sound)])
    assert f"ends at {len(sound) / 16000:.1f} s" in caplog.text


def test_a_late_picture_is_moved_to_its_sound(talk_folder, tmp_path):
    shutil.copy(talk_folder / "video.mp4", tmp_path)
    (tmp_path / "rig.yaml").write_text("camera: {delay_s: 0.2}")
    late = read(tmp_path)[3]
    (prompt,) = [
        frame for frame in only(Frame, read(talk_folder)) if abs(frame.time - late.time - 0.2) < 1e-3
    ]
    assert np.array_equal(late.image, prompt.image)


def test_memory_does_not_grow_with_the_length_of_a_bag(tmp_path):
    peaks = []
    for seconds in (20, 100):
        path = tmp_path / str(seconds)
        write_bag(path, (AudioChunk(n / 10, SOUND[:1600], 16000) for n in range(10 * seconds)), RIG)
        recording = open_recording(path, load_settings())
        tracemalloc.start()
        assert sum(1 for _ in recording.inputs()) == 10 * seconds
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize("field", [b"float64[] position", b"uint8 channels", b"uint32 step"])
def test_a_bag_whose_definition_of_a_message_is_damaged_is_refused(bag, field):
    file = bag() / "bag.mcap"
    file.write_bytes(file.read_bytes().replace(field, field[:-1] + b"x"))
    with pytest.raises(InputError, match=f"lacks `{field.split()[1].decode()}`"):
        read(file.parent)


def test_a_bag_can_be_named_by_its_metadata_file(bag):
    assert summary(read(bag() / "metadata.yaml")) == summary(EVERYTHING)


def test_a_stray_bag_does_not_hide_a_folders_sound(folder):
    (folder / "audio.flac").unlink()
    soundfile.write(folder / "audio.sph", SAMPLES, 16000, format="NIST")
    (folder / "old.bag").write_bytes(b"#ROSBAG V2.0")
    assert np.array_equal(sound_of(read(folder)), SOUND)


def test_a_folder_that_has_lost_its_sound_is_refused(folder, talk_folder):
    (folder / "audio.flac").unlink()
    shutil.copy(talk_folder / "video.mp4", folder)
    with pytest.raises(InputError, match=r"has no sound.*files\.audio=none"):
        read(folder)


def test_a_name_that_is_not_utf8_is_refused(folder):
    (folder / "caf\udce9").symlink_to(folder)
    with pytest.raises(InputError, match="not UTF-8"):
        read(folder / "caf\udce9")


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_bag_whose_metadata_has_another_qos_is_read_whole(bag, storage):
    metadata = bag(storage=storage) / "metadata.yaml"
    about = yaml.safe_load(metadata.read_text())
    for entry in about["rosbag2_bagfile_information"]["topics_with_message_count"]:
        entry["topic_metadata"]["offered_qos_profiles"] = ""
    metadata.write_text(yaml.safe_dump(about))
    assert summary(read(metadata)) == summary(EVERYTHING)


@pytest.mark.parametrize("metadata", [True, False])
def test_a_split_bag_that_lacks_a_file_keeps_its_time_line_and_names_the_file(tmp_path, caplog, metadata):
    parts = [CHUNKS[:30], CHUNKS[30:60], CHUNKS[60:]]
    for number, chunks in enumerate(parts):
        write_bag(tmp_path / str(number), chunks, RIG)
    path = tmp_path / "0"
    for number in (0, 2):
        (tmp_path / str(number) / f"{number}.mcap").rename(path / f"run_{number}.mcap")
    about = yaml.safe_load((path / "metadata.yaml").read_text())
    about["rosbag2_bagfile_information"]["relative_file_paths"] = [f"run_{n}.mcap" for n in range(3)]
    (path / "metadata.yaml").write_text(yaml.safe_dump(about)) if metadata else (
        path / "metadata.yaml"
    ).unlink()
    assert summary(read(path)) == summary(parts[0] + parts[2])
    assert "lacks run_1.mcap" in caplog.text


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag_is_read_with_and_without_its_metadata(bag, tmp_path, storage, mode):
    path, writer = tmp_path / "small", Writer(tmp_path / "small", version=8, storage_plugin=storage)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with AnyReader([bag()]) as reader, writer:
        links = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=reader.typestore)
            for c in reader.connections
        }
        for connection, logged, data in reader.messages():
            writer.write(links[connection.id], logged, data)
    save_rig(RIG, path / "rig.yaml")
    assert summary(read(path)) == summary(EVERYTHING)
    (path / "metadata.yaml").unlink()
    assert summary(read(path)) == summary(EVERYTHING)


def test_a_folder_of_several_bags_is_refused_and_each_can_be_named(tmp_path):
    first = write_ros1(tmp_path / "monday.bag")
    shutil.copy(first, tmp_path / "tuesday.bag")
    with pytest.raises(InputError, match=r"monday.bag, tuesday.bag. Name one"):
        read(tmp_path, **FORMAT)
    assert np.array_equal(sound_of(read(first, **FORMAT)), SOUND)
