import cv2
import numpy as np
import pytest

from sotlab import SotlabError, read_frame
from sotlab.core.frames import numbered_files
from tests.support import cut_in_half, smooth_noise, write_image


def test_frames_are_in_numeric_order_without_strays(tmp_path):
    for name in ("10.png", "2.PNG", "._0001.jpg", "Thumbs.db", "cover.jpg", "3.txt", "img_7.jpeg"):
        (tmp_path / name).touch()
    (tmp_path / ".ipynb_checkpoints").mkdir()
    assert list(numbered_files(tmp_path).items()) == [
        (2, "2.PNG"),
        (7, "img_7.jpeg"),
        (10, "10.png"),
    ]


def test_two_files_for_one_frame_are_refused(tmp_path):
    (tmp_path / "01.jpg").touch()
    (tmp_path / "1.png").touch()
    with pytest.raises(SotlabError, match=r"01\.jpg and 1\.png"):
        numbered_files(tmp_path)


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


@pytest.mark.parametrize(
    "damage", [cut_in_half, lambda p: p.write_bytes(b""), lambda p: p.unlink()]
)
def test_a_broken_frame_is_named(tmp_path, damage):
    path = tmp_path / "数据 1.jpg"
    write_image(path, smooth_noise())
    damage(path)
    with pytest.raises(SotlabError, match=r"数据 1\.jpg"):
        read_frame(path)


@pytest.mark.parametrize("prefix", ["", "cam1_", "20240501_"])
def test_digits_before_the_frames_number_do_not_matter(tmp_path, prefix):
    for name in ("2.jpg", "10.jpg", "2 2.jpg"):
        (tmp_path / f"{prefix}{name}").touch()
    assert numbered_files(tmp_path) == {2: f"{prefix}2.jpg", 10: f"{prefix}10.jpg"}
