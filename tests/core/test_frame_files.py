import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sotlab import SotlabError
from sotlab.core.frame_files import frame_files, frames_folder


def listed(folder, names, **options):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return frame_files(folder, **options)


@pytest.mark.parametrize(
    "names",
    [
        ["100.90.jpg", "100.95.jpg", "101.00.jpg", "101.05.jpg", "101.10.jpg"],
        ["0.05.png", "0.1.png", "0.15.png", "1.png", "1.05.png"],
        ["1.1.png", "1.2.png", "1.10.png", "2.1.png"],
        [f"2024-05-01_12-{second // 60:02d}-{second % 60:02d}.jpg" for second in range(51, 125)],
        ["IMG_20240501_120000.jpg", "IMG_20240502_120000.jpg", "IMG_20240502_130000.jpg"],
        ["frame.jpg", "frame (1).jpg", "frame (2).jpg", "Frame (10).JPG"],
        ["0001_rgb.png", "0002_rgb.png", "0010_rgb.png"],
        ["2.tif", "3.TIFF", "10.webp"],
        ["a.jpg", "b.jpg", "c.jpg"],
        ["frame1_1080p.jpg", "frame2_1080p.jpg", "frame10_1080p.jpg"],
        ["1714564851123456789012.png", "1714564851156789012345.png"],
    ],
)
def test_every_image_is_a_frame_in_natural_order(tmp_path, names):
    frames = listed(tmp_path, names)
    assert list(frames.values()) == names
    assert list(frames) == sorted(frames)
    assert max(frames) < 10**9


@given(
    st.sets(st.integers(0, 5000), min_size=2, max_size=30),
    st.sampled_from(["{}.jpg", "cam1_{:05d}.png", "frame{}.jpg", "shot ({}).bmp", "{}_v2.jpg"]),
)
def test_a_counter_gives_the_frames_their_numbers(tmp_path_factory, numbers, pattern):
    frames = listed(tmp_path_factory.mktemp("frames"), map(pattern.format, numbers))
    assert list(frames.items()) == [(one, pattern.format(one)) for one in sorted(numbers)]


def test_hidden_files_other_files_and_folders_are_no_frames(tmp_path):
    names = ["10.png", "2.PNG", "._0001.jpg", "Thumbs.db", "3.txt", "4.jpg/inner.txt"]
    assert listed(tmp_path, names) == {2: "2.PNG", 10: "10.png"}


@pytest.mark.parametrize(
    ("names", "named"),
    [
        (["01.jpg", "1.png", "2.jpg"], "01.jpg and 1.png"),
        (["1_rgb.png", "2_rgb.png", "1_mask.png", "2_mask.png"], "1_mask.png and 1_rgb.png"),
        (["frame1.png", "frame2.png", "mask3.png"], "frame2.png and mask3.png"),
        (["1.jpg", "2.jpg", "2 (1).jpg"], "2.jpg and 2 (1).jpg"),
        (
            [f"cam{cam}_{at:03d}.jpg" for cam in (0, 1) for at in (1, 2)],
            "cam0_001.jpg and cam1_001",
        ),
        (["1.jpg", "2.jpg", "start.jpg"], "2.jpg and start.jpg"),
    ],
)
def test_two_series_are_both_named(tmp_path, names, named):
    with pytest.raises(SotlabError, match=re.escape(named)):
        listed(tmp_path, names)


def test_beside_labels_an_unnumbered_picture_is_left_out(tmp_path):
    frames = listed(tmp_path, ["1.jpg", "2.jpg", "cover.jpg"], labelled=True)
    assert frames == {1: "1.jpg", 2: "2.jpg"}


@pytest.mark.parametrize(
    ("names", "inner"),
    [
        (["Color/1.jpg", "depth/1.png", "cover.jpg"], "Color"),
        (["1.jpg", "2.jpg", "img/1.jpg"], ""),
        (["masks/1.png"], ""),
    ],
)
def test_frames_may_lie_in_a_folder_of_a_usual_name(tmp_path, names, inner):
    listed(tmp_path, names)
    assert frames_folder(tmp_path) == tmp_path / inner
