"""Frames from a video file, as a player would show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.progress import console
from sotlab.media.footage import USUAL_RATE, Footage, Frame

# For other formats, FFmpeg may give a guess from the file's size, or what is left of it.
_STATE_THEIR_LENGTH = ("mov", "matroska", "flv")
_SLACK_SECONDS = 0.25
_SLACK_FRAMES = 2
_NOT_VIDEO_CODECS = ("ansi", "bintext")  # FFmpeg would render a text file.


@contextmanager
def file_footage(path: Path, rate: Fraction | None) -> Iterator[Footage]:
    """A `rate` replaces the times that the file has."""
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
        is_bare = bool(Flags(container.format.flags) & Flags.no_timestamps)
        stated = None if is_bare else stream.average_rate
        own_rate = stated or stream.guessed_rate or USUAL_RATE
        # AVI's times are in the order of decoding, and those of a bare stream are made up.
        is_timed = not (rate or is_bare or _kind(container) == "avi")
        pictures = _decoded(container, stream, own_rate, path)
        frames = _frames(pictures, rate or own_rate, is_timed, stream.sample_aspect_ratio)
        yield Footage(frames, rate or own_rate, stream.frames or None)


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
    pictures: Iterator[av.VideoFrame], rate: Fraction, is_timed: bool, aspect: Fraction | None
) -> Iterator[Frame]:
    time, last_stamp = -1 / rate, None
    for picture in pictures:
        stamp = None
        if is_timed and picture.pts is not None and picture.time_base:
            stamp = picture.pts * picture.time_base
        # The times of joined recordings start again.
        step = Fraction(0) if stamp is None or last_stamp is None else stamp - last_stamp
        time, last_stamp = time + (step if step > 0 else 1 / rate), stamp
        yield _as_shown(picture, time, aspect or Fraction(1))


def _decoded(
    container: InputContainer, stream: av.VideoStream, rate: Fraction, path: Path
) -> Iterator[av.VideoFrame]:
    """Goes on past damage, as a player does. Damage with nothing after it is a cut."""
    reached, damaged, ends_whole = 0.0, 0, True
    try:
        # Of all streams, since the sound may outlast the picture.
        for packet in container.demux():
            if packet.size and packet.time_base:
                end = max(packet.dts or 0, packet.pts or 0) + (packet.duration or 0)
                reached = max(reached, float(end * packet.time_base))
            if packet.stream is stream and packet.size:
                try:
                    ends_whole = not packet.is_corrupt
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    ends_whole = False
                damaged += not ends_whole
        yield from stream.decode(None)
    except av.FFmpegError:
        ends_whole = False
    stated = _stated_seconds(container, stream, rate)
    require(
        ends_whole and reached >= stated - max(_SLACK_SECONDS, float(_SLACK_FRAMES / rate)),
        f"video={path} is cut off or damaged at {reached:.2f} s"
        + (f" of {stated:.2f} s" if stated > reached else "")
        + ". Copy it again.",
    )
    if damaged:
        console.print(f"{path} has {counted(damaged, 'damaged frame')}, smeared or left out.")


def _kind(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _stated_seconds(container: InputContainer, stream: av.VideoStream, rate: Fraction) -> float:
    if _kind(container) == "avi":
        return float(stream.frames / rate)
    is_stated = _kind(container) in _STATE_THEIR_LENGTH
    return (container.duration or 0) / av.time_base if is_stated else 0.0


def _as_shown(picture: av.VideoFrame, time: Fraction, aspect: Fraction) -> Frame:
    """Turned and mirrored by its display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    image = picture.to_ndarray(format="rgb24")
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            image, aspect, a, d = image.swapaxes(0, 1), 1 / aspect, c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return Frame(np.ascontiguousarray(image, np.uint8), time, aspect)
