"""Definitions of the messages that drivers use and stock Jazzy lacks, for bags that carry none."""

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

ROS_DRIVERS = {
    "audio_common_msgs/msg/AudioData": "uint8[] data",
    "audio_common_msgs/msg/AudioDataStamped": "std_msgs/Header header\naudio_common_msgs/AudioData audio",
    "audio_common_msgs/msg/AudioInfo": (
        "uint8 channels\nuint32 sample_rate\nstring sample_format\nuint32 bitrate\nstring coding_format"
    ),
}
MGONZS13 = {
    "audio_common_msgs/msg/AudioData": (
        "float32[] float32_data\nint32[] int32_data\nint16[] int16_data\nint8[] int8_data\nuint8[] uint8_data"
    ),
    "audio_common_msgs/msg/AudioInfo": "int32 format\nint32 channels\nint32 rate\nint32 chunk",
    "audio_common_msgs/msg/Audio": "audio_common_msgs/AudioData audio_data\naudio_common_msgs/AudioInfo info",
    "audio_common_msgs/msg/AudioStamped": "std_msgs/Header header\naudio_common_msgs/Audio audio",
}
AUDIO_UTILS = {
    "audio_utils_msgs/msg/AudioFrame": (
        "std_msgs/Header header\nstring format\nuint32 channel_count\nuint32 sampling_frequency\n"
        "uint32 frame_sample_count\nuint8[] data"
    )
}
_OTHER_DRIVERS = {
    "naoqi_bridge_msgs/msg/AudioBuffer": (
        "std_msgs/Header header\nuint16 frequency\nuint8[] channel_map\nint16[] data"
    ),
    "hark_msgs/msg/HarkWaveVal": "float32[] wavedata",
    "hark_msgs/msg/HarkWave": (
        "std_msgs/Header header\nint32 count\nint32 nch\nint32 length\nint32 data_bytes\n"
        "hark_msgs/HarkWaveVal[] src"
    ),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\nuint8 flags\n"
        "bool is_bigendian\nuint8[] data"
    ),
}


def jazzy_types(definitions: dict[str, str]) -> Typestore:
    """Jazzy's own types, those of NAOqi, HARK and FFmpeg, and those given as the text of their .msg files."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in (_OTHER_DRIVERS | definitions).items():
        store.register(get_types_from_msg(text, name))
    return store
