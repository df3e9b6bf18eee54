"""Writing an MP4 that a browser plays, frame by frame."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from sotlab.core.frames import Image
from sotlab.media.footage import Frame

# The next slower preset would take longer than the default tracker, at 1080p.
# Frames leave the encoder at once. With B-frames, uneven times would also give too short a length.
_ENCODING = {"preset": "ultrafast", "crf": "22", "tune": "zerolatency"}
# Each frame is a fragment that plays without an index. Closing makes an ordinary MP4 of them.
_MUXING = {"movflags": "hybrid_fragmented+frag_every_frame", "flush_packets": "1"}
_TICKS = 3000  # A frame of average length has this many, so that uneven times are kept too.
_BT601 = 6


@contextmanager
def writing_mp4(path: Path, first: Frame, rate: Fraction) -> Iterator[Callable[[Frame], None]]:
    """Write frames at the first one's size. The file plays even if the block or the disk fails."""
    rate = rate.limit_denominator(1001)
    tick = (1 / (_TICKS * rate)).limit_denominator(10**8)
    with (
        _keeping_whole_frames(path) as mark,
        av.open(f"file:{path}", "w", format="mp4", container_options=_MUXING) as container,
    ):
        stream = container.add_stream("libx264", rate=rate, options=_ENCODING, time_base=tick)
        stream.cctx.height, stream.cctx.width = _even(first.image).shape[:2]
        stream.cctx.sample_aspect_ratio = Fraction(1)
        stream.cctx.colorspace = _BT601  # Players would guess it from the size.
        reformatter = VideoReformatter()  # Setting one up for each frame takes long.

        def write(frame: Frame) -> None:
            colours = av.VideoFrame.from_ndarray(_even(frame.image), format="rgb24")
            picture = reformatter.reformat(
                colours,
                stream.cctx.width,
                stream.cctx.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU601,
            )
            picture.pts, picture.time_base = round(frame.time / tick), tick
            for packet in stream.encode(picture):
                packet.duration = round(1 / rate / (packet.time_base or tick))
                container.mux(packet)
            if frame.time > first.time:  # A fragment is written when the next frame comes.
                mark()

        yield write


@contextmanager
def _keeping_whole_frames(path: Path) -> Iterator[Callable[[], None]]:
    """After a failed write, cut the file back to the last mark. Half a fragment may not open."""
    size = 0

    def mark() -> None:
        nonlocal size
        size = path.stat().st_size

    try:
        yield mark
    except av.FFmpegError as error:
        if size:
            os.truncate(path, size)
        else:
            path.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def _even(image: Image) -> Image:
    """Pad an image to even sides, since H.264 shares its colour among 2x2 pixels."""
    rows, columns = image.shape[0] % 2, image.shape[1] % 2
    return np.pad(image, ((0, rows), (0, columns), (0, 0)), "edge") if rows or columns else image
