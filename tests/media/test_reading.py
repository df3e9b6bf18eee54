from fractions import Fraction

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from sotlab.core.errors import SotlabError
from sotlab.media.footage import folder_footage, is_photo
from sotlab.media.reading import file_footage
from tests.support import smooth_noise
from tests.videos import drifting, write_photo, write_video

FORMATS = [
    *((suffix, {}) for suffix in ("ts", "m2ts", "wmv", "mpg", "vob", "gif", "ogv", "webm", "mkv")),
    *((suffix, {}) for suffix in ("avi", "flv", "h264", "hevc", "m2v", "mjpeg", "y4m", "apng")),
    *((suffix, {"sound_seconds": 0.5}) for suffix in ("ts", "m2ts", "wmv", "mpg", "ogv")),
    ("ts", {"codec": "libx265"}),
    ("webm", {"live": "1"}),
    ("mp4", {"movflags": "faststart"}),
    ("mp4", {"movflags": "frag_every_frame+empty_moov+skip_trailer"}),
]
PACKET_SIZES = {"ts": 188, "m2ts": 192, "mpg": 2048, "vob": 2048}


def read(path):
    """The frames up to an error, and its message."""
    images = []
    try:
        with file_footage(path, None) as footage:
            images.extend(frame.image for frame in footage.frames)
    except SotlabError as error:
        return images, str(error)
    return images, ""


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_read_as_a_viewer_shows_them(tmp_path, suffix, orientation):
    image, path = next(drifting(1)), tmp_path / f"1.{suffix}"
    write_photo(path, image, orientation)
    (frame,) = folder_footage(tmp_path, Fraction(30)).frames
    with path.open("rb") as file:
        viewed = PIL.ImageOps.exif_transpose(PIL.Image.open(file))
    assert is_photo(path)
    for shown in (image, viewed):
        assert np.abs(frame.image.astype(int) - shown).mean() < 4


@pytest.mark.parametrize("suffix", ["apng", "gif", "mjpeg"])
def test_an_animation_is_not_taken_for_a_photo(tmp_path, suffix):
    write_video(path := tmp_path / f"a.{suffix}", drifting(3))
    assert not is_photo(path.rename(str(path).replace(".apng", ".png")))


# Only the container states the ratio in the first, and only the codec in the others.
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libvpx-vp9"), ("a.ts", None), ("a.h264", None)]
)
@pytest.mark.parametrize(("aspect", "width"), [(Fraction(4, 3), 128), (Fraction(2, 3), 64)])
def test_the_width_is_stretched_to_square_pixels(tmp_path, name, codec, aspect, width):
    write_video(tmp_path / name, drifting(2), codec=codec, pixel_aspect=aspect)
    assert np.shape(read(tmp_path / name)[0]) == (2, 64, width, 3)


def test_the_containers_pixel_aspect_counts_before_the_codecs(tmp_path):
    write_video(path := tmp_path / "a.mp4", drifting(2), pixel_aspect=Fraction(2))
    path.write_bytes(path.read_bytes().replace(b"pasp\0\0\0\2", b"pasp\0\0\0\3"))
    assert np.shape(read(path)[0]) == (2, 64, 288, 3)


@pytest.mark.parametrize(("suffix", "options"), FORMATS, ids=str)
@pytest.mark.parametrize("count", [1, 2, 13])
def test_a_whole_file_is_not_taken_for_a_cut_one(tmp_path, suffix, options, count):
    write_video(path := tmp_path / f"a.{suffix}", drifting(count), **options)
    images, message = read(path)
    assert (len(images), message) == (count, "")


@pytest.mark.parametrize("suffix", ["ts", "m2ts", "wmv", "mpg", "gif", "ogv", "mkv", "mp4", "avi"])
@pytest.mark.parametrize("padding", [bytes(333), b"\x10" * 16], ids=["zeros", "cipher"])
def test_padding_is_not_taken_for_a_cut(tmp_path, suffix, padding):
    write_video(path := tmp_path / f"a.{suffix}", drifting(5))
    path.write_bytes(path.read_bytes() + padding)
    images, message = read(path)
    assert (len(images), message) == (5, "")


@pytest.mark.parametrize(("suffix", "options"), FORMATS, ids=str)
def test_a_cut_is_reported_unless_it_falls_between_two_frames(tmp_path, suffix, options):
    path = tmp_path / f"a.{suffix}"
    write_video(path, [smooth_noise(seed, (64, 96)) for seed in range(8)], **options)
    content, (whole, _) = path.read_bytes(), read(path)
    packet = PACKET_SIZES.get(suffix, 1)
    cuts = np.random.default_rng(0).integers(len(content) // 4, len(content), 20)
    for cut in {*cuts, *cuts // packet * packet}:
        path.write_bytes(content[:cut])
        images, message = read(path)
        if "cut off" not in message:
            assert suffix in ("h264", "hevc", "m2v") or (packet > 1 and cut % packet == 0)
            assert all(any(np.array_equal(one, other) for other in whole) for one in images)


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp4", "list.jpg"])
@pytest.mark.parametrize(
    "script",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/other.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, name, script):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.ts", drifting(3))
    (tmp_path / name).write_text(script.format(folder=tmp_path))
    images, message = read(tmp_path / name)
    assert not images
    assert "If it is a playlist" in message


def test_a_name_is_not_taken_for_a_pattern(tmp_path):
    for name, size in (("%d.jpg", (32, 48)), ("1.jpg", (64, 96)), ("2.jpg", (64, 96))):
        write_photo(tmp_path / name, smooth_noise(size=size))
    assert np.shape(read(tmp_path / "%d.jpg")[0]) == (1, 32, 48, 3)


def test_too_many_pixels_are_refused_by_the_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    assert "16000x16000, which is over the limit" in read(tmp_path / "a.y4m")[1]


def test_a_size_that_ffmpeg_itself_refuses_is_named_as_the_cause(tmp_path):
    write_video(path := tmp_path / "a.mjpeg", [np.zeros((258, 260, 3), np.uint8)] * 3)
    path.write_bytes(path.read_bytes().replace(b"\1\2\1\4", b"\x40\0\x40\0"))  # 16384x16384
    assert "too large" in read(path)[1]
