"""Frames from a video file, as a player would show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from sotlab.core.errors import SotlabError, counted, require
from sotlab.core.frames import Image, require_frame_size
from sotlab.core.progress import console
from sotlab.media.footage import USUAL_RATE, Footage, Frame
from sotlab.media.truncation import is_partial_hevc, is_truncated

# For other formats, FFmpeg may give a guess from the file's size, or what is left of it.
_STATE_THEIR_LENGTH = ("mov", "matroska", "flv")
_SLACK_SECONDS = 0.25
_SLACK_FRAMES = 2
_MAX_PIXEL_ASPECT = 10
_HEVC_PARAMETERS = b"\0\0\1\x44\1"
_NOT_VIDEO_CODECS = ("ansi", "bintext")  # FFmpeg would render a text file.


@contextmanager
def file_footage(path: Path, rate: Fraction | None) -> Iterator[Footage]:
    """Open a video file. A `rate` replaces the file's own timestamps."""
    with _open(path) as container:
        stream = _picture_stream(container, path)
        require_frame_size(stream.cctx.width, stream.cctx.height, f"video={path}")
        aspect = _pixel_aspect(stream, path)
        is_bare = bool(Flags(container.format.flags) & Flags.no_timestamps)
        stated = None if is_bare else stream.average_rate
        own_rate = _exact(stated or stream.guessed_rate or USUAL_RATE)
        # AVI's times are in the order of decoding, and those of a bare stream are made up.
        is_timed = not (rate or is_bare or _kind(container) == "avi")
        pictures = _decoded(container, stream, own_rate, path)
        timed = _timed(pictures, rate or own_rate, is_timed)
        shown = partial(_as_shown, VideoReformatter(), aspect, path)
        frames = (Frame(shown(picture), time) for picture, time in timed)
        yield Footage(frames, rate or own_rate, stream.frames or None)


def _exact(ratio: av.AVRational | Fraction) -> Fraction:
    """FFmpeg's own ratios have 32 bits, which sums of times would outgrow."""
    return Fraction(ratio.numerator, ratio.denominator)


def _open(path: Path) -> InputContainer:
    """Give FFmpeg the open file but no name, and no way to open what a playlist names."""
    with path.open("rb") as file:  # FFmpeg keeps a duplicate of the descriptor.
        options = {"fd": str(file.fileno()), "protocol_whitelist": "fd"}
        try:
            return av.open("fd:", container_options=options)
        except av.FFmpegError as error:
            raise SotlabError(
                f"video={path} cannot be opened ({error.strerror}). It is not a video, its frames "
                "are too large, or it was cut off before its index. Copy or record it again. If "
                "it is a playlist, name the video itself."
            ) from error


def _picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = [
        one for one in container.streams.video if not one.disposition & Disposition.attached_pic
    ]
    for stream in streams:
        if stream.cctx and stream.codec_context.name not in _NOT_VIDEO_CODECS:
            return stream
    require(
        not is_truncated(path, _kind(container)),
        f"video={path} is cut off before its first frame. Copy it again.",
    )
    require(
        all(stream.cctx for stream in streams),
        f"video={path} has an unknown codec. Convert it to H.264.",
    )
    content = "only sound" if container.streams.audio else "no video"
    raise SotlabError(f"video={path} holds {content}. Name a video file or a folder of frames.")


def _pixel_aspect(stream: av.VideoStream, path: Path) -> Fraction:
    """Return a pixel's width over its height. The container's value overrides the codec's."""
    aspect = _exact(stream.sample_aspect_ratio or Fraction(1))
    require(
        max(aspect, 1 / aspect) <= _MAX_PIXEL_ASPECT,
        f"video={path} states a pixel aspect ratio of {aspect.numerator}:{aspect.denominator}, "
        f"which is beyond the limit of {_MAX_PIXEL_ASPECT} to 1 either way. Convert it to square "
        "pixels.",
    )
    return aspect


def _timed(
    pictures: Iterator[av.VideoFrame], rate: Fraction, is_timed: bool
) -> Iterator[tuple[av.VideoFrame, Fraction]]:
    time, last_stamp = -1 / rate, None
    for picture in pictures:
        stamp = None
        if is_timed and picture.pts is not None and picture.time_base:
            stamp = picture.pts * picture.time_base
        # The times of joined recordings start again.
        step = Fraction(0) if stamp is None or last_stamp is None else stamp - last_stamp
        time, last_stamp = time + (step if step > 0 else 1 / rate), stamp
        yield picture, time


def _decoded(
    container: InputContainer, stream: av.VideoStream, rate: Fraction, path: Path
) -> Iterator[av.VideoFrame]:
    """Decode past damage, as a player does. Damage at the very end counts as truncation."""
    codec, kind = stream.cctx.name, _kind(container)
    if codec == "h264":  # With several threads, it does not flag a frame that it cannot finish.
        stream.cctx.thread_count = 1
    key_frame = last = b""
    reached, damaged, ends_whole, sound_ends_whole = 0.0, 0, True, True
    try:
        # All streams are read, since the sound may outlast the picture.
        for packet in container.demux():
            if packet.size and packet.time_base:
                end = max(packet.dts or 0, packet.pts or 0) + (packet.duration or 0)
                reached = max(reached, float(end * packet.time_base))
            if packet.size and packet.stream and packet.stream.type == "audio":
                sound_ends_whole = not packet.is_corrupt
            if packet.stream is stream and packet.size:
                last = bytes(packet)
                if packet.is_keyframe or _HEVC_PARAMETERS in last:
                    # Parameters that change later would make a whole frame look partial.
                    key_frame = last if packet.is_keyframe else b""
                try:
                    pictures = stream.decode(packet)
                    ends_whole = not (packet.is_corrupt or any(one.is_corrupt for one in pictures))
                    yield from pictures
                except av.FFmpegError:
                    ends_whole = False
                damaged += not ends_whole
        pictures = stream.decode(None)
        ends_whole &= sound_ends_whole and not any(one.is_corrupt for one in pictures)
        yield from pictures
    except av.FFmpegError:
        ends_whole = False
    if ends_whole and codec == "hevc" and kind in ("hevc", "mpeg", "mpegts") and key_frame:
        ends_whole = not is_partial_hevc(key_frame, last)
    # FFmpeg forgets a size that is over its own limit.
    require(
        stream.cctx.width > 0,
        f"video={path} has no frame that can be read. It is cut off, or its frames are too large. "
        "Copy it again, or scale it down.",
    )
    stated = _stated_seconds(container, stream, rate)
    is_short = reached < stated - max(_SLACK_SECONDS, float(_SLACK_FRAMES / rate))
    require(
        ends_whole and not is_short and not is_truncated(path, kind),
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


def _as_shown(
    reformatter: VideoReformatter, aspect: Fraction, path: Path, picture: av.VideoFrame
) -> Image:
    """Stretch the width to square pixels, then turn and mirror by the display matrix.

    That matrix takes (x, y) to (ax + cy, bx + dy).
    """
    size = max(round(picture.width * aspect), 1), picture.height
    require_frame_size(*size, f"video={path}, as a player shows it,")
    image = reformatter.reformat(picture, format="rgb24").to_ndarray()
    if aspect != 1:
        method = cv2.INTER_AREA if aspect < 1 else cv2.INTER_CUBIC
        image = np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            image, a, d = image.swapaxes(0, 1), c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(image, np.uint8)
