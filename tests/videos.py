"""Small video files, made with PyAV."""

from fractions import Fraction

import av
import numpy as np

from tests.support import smooth_noise

FIRST_BOX = (20, 16, 24, 20)


def drifting(count, size=(64, 96)):
    """A scene that moves one pixel right a frame."""
    scene = smooth_noise(size=size, sigma=1.5)[..., :1] // np.array([1, 2, 3], np.uint8)
    return (np.roll(scene, number, axis=1) for number in range(count))


def write_video(
    path, images, rate=25, rotation=0, mirrored=False, stamps=None, sound_seconds=0, **options
):
    """`stamps` are in frames at this rate."""
    images = list(images)
    with av.open(f"file:{path}", "w", options=options) as container:
        if images:
            codec = "mpeg4" if path.suffix == ".avi" else "libx264"
            stream = container.add_stream(codec, rate=Fraction(rate), options={"crf": "10"})
            stream.height, stream.width = images[0].shape[:2]
            if rotation or mirrored:
                stream.set_display_rotation(rotation, hflip=mirrored)
        if sound_seconds:
            sound = container.add_stream("aac", rate=8000, layout="mono")
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 8000, 0
            container.mux([*sound.encode(frame), *sound.encode(None)])
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts = stamps[number] if stamps else number
            container.mux(stream.encode(frame))
        if images:
            container.mux(stream.encode(None))


def read_video(path):
    """Its frames, their times and its rate."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        images = [frame.to_ndarray(format="rgb24") for frame in frames]
        return images, [frame.time for frame in frames], container.streams.video[0].average_rate
