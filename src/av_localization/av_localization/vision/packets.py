"""Decodes video packets, as `ffmpeg_image_transport` sends them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from av_localization.core.geometry import Array
from av_localization.errors import InputError

_CODECS = {"264": "h264", "265": "hevc", "hevc": "hevc", "vp8": "vp8", "vp9": "vp9", "mjpeg": "mjpeg"}
_MOST_WAITING = 300
"""Packets without a picture. Encoders send a key frame sooner."""


def codec_of(encoding: str) -> str:
    """FFmpeg's decoder, if any, for a codec's or an encoder's name. Pixel formats may follow a semicolon."""
    return next((codec for word, codec in _CODECS.items() if word in encoding.split(";")[0].lower()), "")


class PacketDecoder:
    """Each packet builds on those before, so all are decoded. Only the conversion to BGR can wait."""

    def __init__(self, codec: str, max_pixels: int) -> None:
        import av

        self.codec = codec
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.thread_count, self._context.options = 1, {"max_pixels": str(max_pixels)}
        self._converter = av.video.reformatter.VideoReformatter()
        self._times: dict[int, float] = {}
        self._count = self._fruitless = 0

    def decode(self, data: Any, time: float) -> tuple[float, tuple[int, int], Callable[[], Array]] | None:
        """The time, size and pixels of the picture that this packet releases, which may be an earlier one."""
        import av

        packet = av.Packet(bytes(data))
        packet.pts = self._count = self._count + 1
        self._times[self._count] = time
        self._times.pop(self._count - _MOST_WAITING, None)
        try:
            # An empty packet would end the stream.
            pictures = self._context.decode(packet) if packet.size else []
        except av.FFmpegError:
            pictures = []
        self._fruitless = 0 if pictures else self._fruitless + 1
        if self._fruitless > _MOST_WAITING:
            raise InputError(f"The {self.codec} packets give no picture. Have the encoder repeat key frames.")
        if not pictures:
            return None
        picture = pictures[-1]
        return (
            self._times.get(picture.pts, time),
            (picture.width, picture.height),
            partial(self._bgr, picture),
        )

    def _bgr(self, picture: Any) -> Array:
        return self._converter.reformat(picture, format="bgr24", threads=1).to_ndarray()
