"""Frames from a video file, as a player would show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import Image
from sotlab.media.footage import Footage, Frame

# Only these state their length. That of the others is a guess from their size.
_STATE_THEIR_LENGTH = ("mov", "matroska", "avi")
_SLACK_SECONDS = 0.25
_SLACK_FRAMES = 2
_NOT_VIDEO_CODECS = ("ansi", "bintext")  # FFmpeg would render a text file.


@contextmanager
def file_footage(path: Path, usual_rate: Fraction) -> Iterator[Footage]:
    """`usual_rate` stands in where the file states none."""
    try:
        # A playlist must not make FFmpeg fetch anything.
        container = av.open(
            str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        raise SotlabError(
            f"video={path} cannot be opened ({error.strerror}). It is not a video, or it was cut "
            "off before its index. Copy or record it again."
        ) from error
    with container:
        stream = _picture_stream(container, path)
        rate = stream.average_rate or stream.guessed_rate or usual_rate
        aspect = stream.sample_aspect_ratio or Fraction(1)
        yield Footage(_frames(container, stream, rate, path), rate, stream.frames or None, aspect)


def _picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    for stream in container.streams.video:
        is_cover = stream.disposition & Disposition.attached_pic
        require(
            stream.codec_context is not None,
            f"video={path} has an unknown codec. Convert it to H.264.",
        )
        if not is_cover and stream.codec_context.name not in _NOT_VIDEO_CODECS:
            return stream
    content = "only sound" if container.streams.audio else "no video"
    raise SotlabError(f"video={path} holds {content}. Name a video file or a folder of frames.")


def _frames(
    container: InputContainer, stream: av.VideoStream, rate: Fraction, path: Path
) -> Iterator[Frame]:
    first: Fraction | None = None
    time = -1 / rate
    for frame in _decoded(container, stream, rate, path):
        stamp = None if frame.pts is None or not frame.time_base else frame.pts * frame.time_base
        first = stamp if first is None else first
        # A bare stream has no times, and those of joined recordings may start again.
        usable = stamp is not None and first is not None and stamp - first > time
        time = stamp - first if usable else time + 1 / rate  # type: ignore[operator]
        yield Frame(_upright(frame), time)


def _decoded(
    container: InputContainer, stream: av.VideoStream, rate: Fraction, path: Path
) -> Iterator[av.VideoFrame]:
    reached, whole = 0.0, True
    try:
        # Of all streams, since the sound may outlast the picture.
        for packet in container.demux():
            if packet.dts is not None and packet.time_base:
                end = max(packet.dts, packet.pts or 0) + (packet.duration or 0)
                reached = max(reached, float(end * packet.time_base))
            if packet.stream is stream:
                if not (whole := not packet.is_corrupt):
                    yield from stream.decode(None)  # Those before it, which the decoder holds.
                    break
                yield from stream.decode(packet)
    except av.FFmpegError:
        whole = False
    stated = _stated_seconds(container, stream, rate)
    require(
        whole and reached >= stated - max(_SLACK_SECONDS, float(_SLACK_FRAMES / rate)),
        f"video={path} is cut off or damaged at {reached:.2f} s"
        + (f" of {stated:.2f} s" if stated > reached else "")
        + ". Copy it again.",
    )


def _stated_seconds(container: InputContainer, stream: av.VideoStream, rate: Fraction) -> float:
    kind = container.format.name.partition(",")[0]
    if kind == "avi":  # FFmpeg scales its duration down to what is left of the file.
        return float(stream.frames / rate)
    return (container.duration or 0) / av.time_base if kind in _STATE_THEIR_LENGTH else 0.0


def _upright(frame: av.VideoFrame) -> Image:
    turned = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return np.ascontiguousarray(turned, np.uint8)
