"""Small video files, made with PyAV."""

import resource
from contextlib import contextmanager
from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image

from sotlab.core.boxes import box_around
from tests.support import smooth_noise

FIRST_BOX = (20, 16, 24, 20)
CODECS = {
    ".apng": "apng",
    ".avi": "mpeg4",
    ".gif": "gif",
    ".hevc": "libx265",
    ".m2v": "mpeg2video",
    ".mjpeg": "mjpeg",
    ".mpg": "mpeg1video",
    ".ogv": "libvpx",
    ".vob": "mpeg2video",
    ".webm": "libvpx",
    ".wmv": "wmv2",
    ".y4m": "rawvideo",
}
SOUND_CODECS = {
    ".m2ts": "ac3",
    ".mpg": "mp2",
    ".ogv": "libopus",
    ".vob": "mp2",
    ".webm": "libopus",
    ".wmv": "wmav2",
}
PIXEL_FORMATS = {"apng": "rgb24", "gif": "rgb8", "mjpeg": "yuvj420p"}
PHOTO_OPTIONS = {".jpg": {"quality": 95}, ".webp": {"lossless": True}}
ENCODING = {"crf": "10", "x265-params": "log-level=none"}


def drifting(count, size=(64, 96)):
    """A scene that moves one pixel right a frame."""
    scene = smooth_noise(size=size, sigma=1.5)[..., :1] // np.array([1, 2, 3], np.uint8)
    return (np.roll(scene, number, axis=1) for number in range(count))


def write_video(
    path,
    images,
    rate=25,
    rotation=0,
    mirrored=False,
    stamps=None,
    sound_seconds=0,
    codec=None,
    pixel_aspect=None,
    **options,
):
    """`stamps` are in frames at this rate, and `options` go to the muxer."""
    images, suffix = list(images), path.suffix
    codec = codec or CODECS.get(suffix, "libx264")
    with av.open(f"file:{path}", "w", container_options=options) as container:
        if images:
            stream = container.add_stream(codec, rate=Fraction(rate), options=ENCODING)
            stream.cctx.height, stream.cctx.width = images[0].shape[:2]
            stream.cctx.pix_fmt = PIXEL_FORMATS.get(codec, "yuv420p")
            if pixel_aspect:
                stream.codec_context.sample_aspect_ratio = pixel_aspect
            if rotation or mirrored:
                stream.set_display_rotation(rotation, hflip=mirrored)
        if sound_seconds:
            name = SOUND_CODECS.get(suffix, "aac")
            sound = container.add_stream(name, rate=48000, layout="mono", bit_rate=32000)
            silence = np.zeros((1, round(48000 * sound_seconds)), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 48000, 0
            container.mux([*sound.encode(frame), *sound.encode(None)])
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts = stamps[number] if stamps else number
            container.mux(stream.encode(frame))
        if images:
            container.mux(stream.encode(None))


def write_photo(path, image, orientation=1):
    """Store the pixels so that a viewer who follows the EXIF orientation shows `image`."""
    turns, mirrored = {
        **{1: (0, False), 3: (2, False), 6: (1, False), 8: (3, False)},
        **{2: (0, True), 4: (2, True), 5: (1, True), 7: (3, True)},
    }[orientation]
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    path.parent.mkdir(exist_ok=True)
    stored = np.rot90(image[:, ::-1] if mirrored else image, turns)
    PIL.Image.fromarray(stored).save(path, exif=exif, **PHOTO_OPTIONS.get(path.suffix, {}))


@contextmanager
def file_size_limit(size):
    """Make writes fail part of the way, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def read_video(path):
    """Its frames, their times and its rate."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        images = [frame.to_ndarray(format="rgb24") for frame in frames]
        return images, [frame.time for frame in frames], container.streams.video[0].average_rate


TEXTURE = smooth_noise(1, (96, 96), sigma=6) // np.array([1, 3, 4], np.uint8)


def scene(centre=None, size=(32, 32)):
    """A reddish square of texture before a blue background, or that alone."""
    image = smooth_noise(0, (200, 400), sigma=3) // 3 + np.array([20, 60, 110], np.uint8)
    if centre is not None:
        x, y, w, h = box_around(centre, size).astype(int)
        image[y : y + h, x : x + w] = cv2.resize(TEXTURE, (w, h), interpolation=cv2.INTER_AREA)
    return image
