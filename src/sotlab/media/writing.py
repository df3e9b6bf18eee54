"""An MP4 that a browser plays, written frame by frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace

from sotlab.core.frames import Image
from sotlab.media.footage import Frame

# With B-frames, a video of uneven frame times would state too short a length.
_ENCODING = {"preset": "veryfast", "crf": "20", "bf": "0"}
_TICKS = 3000  # For each frame of average length, so that uneven times are kept too.
_BT601 = 6


@contextmanager
def writing_mp4(path: Path, first: Frame, rate: Fraction) -> Iterator[Callable[[Frame], None]]:
    """All frames get the first one's size. The file is playable even if the block fails."""
    rate = rate.limit_denominator(1001)
    tick = (1 / (_TICKS * rate)).limit_denominator(10**8)
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate, options=_ENCODING, time_base=tick)
        stream.height, stream.width = _even(first.image).shape[:2]
        stream.codec_context.sample_aspect_ratio = first.pixel_aspect
        stream.codec_context.colorspace = _BT601  # Or players would guess it from the size.

        def mux(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = round(1 / rate / (packet.time_base or tick))
                container.mux(packet)

        def write(frame: Frame) -> None:
            picture = av.VideoFrame.from_ndarray(_even(frame.image), format="rgb24").reformat(
                stream.width, stream.height, "yuv420p", dst_colorspace=Colorspace.ITU601
            )
            picture.pts, picture.time_base = round(frame.time / tick), tick
            mux(picture)

        try:
            yield write
        finally:
            mux(None)


def _even(image: Image) -> Image:
    """H.264 shares its colour among 2x2 pixels."""
    rows, columns = image.shape[0] % 2, image.shape[1] % 2
    return np.pad(image, ((0, rows), (0, columns), (0, 0)), "edge") if rows or columns else image
