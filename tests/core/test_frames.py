import struct
import zlib

import cv2
import numpy as np
import pytest

from sotlab import SotlabError, read_frame
from tests.support import cut_in_half, smooth_noise, write_image


@pytest.mark.parametrize(
    ("name", "stored", "rgb"),
    [
        ("a.jpg", [90], [90, 90, 90]),
        ("a.png", [1, 2, 3], [3, 2, 1]),
        ("b.png", [1, 2, 3, 9], [3, 2, 1]),
    ],
)
def test_every_image_becomes_rgb(tmp_path, name, stored, rgb):
    cv2.imwrite(str(tmp_path / name), np.full((4, 6, len(stored)), stored, np.uint8))
    assert np.array_equal(read_frame(tmp_path / name), np.full((4, 6, 3), rgb))


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("bits", [12, 16])
def test_a_deep_image_keeps_its_brightness(tmp_path, name, bits):
    stored = np.full((4, 6, 3), [10, 100, 255], np.uint16) << (bits - 8)
    cv2.imwrite(str(tmp_path / name), stored)
    assert read_frame(tmp_path / name)[0, 0].tolist() == pytest.approx([255, 100, 10], abs=1)


@pytest.mark.parametrize(
    "damage", [cut_in_half, lambda p: p.write_bytes(b""), lambda p: p.unlink()]
)
def test_a_broken_frame_is_named(tmp_path, damage):
    path = tmp_path / "数据 1.jpg"
    write_image(path, smooth_noise())
    damage(path)
    with pytest.raises(SotlabError, match=r"数据 1\.jpg"):
        read_frame(path)


@pytest.mark.parametrize("size", [(40_000, 40_000), (30_000, 30_000), (17_000, 4)])
def test_an_oversized_image_is_refused_by_its_header(tmp_path, size):
    content = bytearray(cv2.imencode(".png", smooth_noise())[1])
    content[16:24] = struct.pack(">II", *size)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(SotlabError, match=r"huge\.png is .*over the limit of 16,384"):
        read_frame(tmp_path / "huge.png")
