import re
from hashlib import md5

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
        ["1.dib", "2.tga"],
        ["vid1.2.jpg", "vid1.7.jpg", "vid1.12.jpg"],
        ["0.25.jpg", "0.5.jpg", "0.75.jpg"],
        ["0,05.jpg", "0,1.jpg", "0,15.jpg"],
        [f"clip_29.970fps_{time}.jpg" for time in (0.05, 0.1, 0.15, 0.2)],
        [f"min{minute:02d}_sec{second:02d}.jpg" for minute in (0, 1) for second in (1, 2)],
        [f"May{day:02d}_{hour}00.jpg" for day in (1, 2) for hour in (10, 11)],
        [f"sec{second}_ms{ms:03d}.jpg" for second in (0, 1) for ms in (0, 500)],
        [f"shot_{hour}_{minute}_00.jpg" for hour in (12, 13) for minute in (10, 40)],
        [f"{second}_{frame}.jpg" for second in (0, 1, 2) for frame in range(10)],
        [f"IMG_1200{end}.jpg" for end in ("51", "51_1", "52", "53", "53_1", "53_2", "54")],
        [f"{at}_{md5(bytes(at)).hexdigest()[:4]}.jpg" for at in range(500)],
        [f"frame{at}_{33 * at}ms.jpg" for at in range(300)],
        ["a.jpg", "b.jpg", "c.jpg"],
        ["30-05-2024 23.59.59.jpg", "31-05-2024 00.00.00.jpg"],
        [f"Screenshot 2024-05-01 at {time} AM.png" for time in ("9.59.58", "9.59.59", "10.00.00")],
        [f"2024-05-01_12-{minute}-00_2000.jpg" for minute in (10, 11)],
        ["frame1_1080p.jpg", "frame2_1080p.jpg", "frame10_1080p.jpg"],
        ["1714564851123456789012.png", "1714564851156789012345.png"],
    ],
)
def test_every_image_is_a_frame_in_natural_order(tmp_path, names):
    frames = listed(tmp_path, names)
    assert list(frames.values()) == names
    assert list(frames) == sorted(frames)
    assert max(frames) < 10**9


@pytest.mark.parametrize(
    "names",
    [
        ["31-05-2024_23-59-59.jpg", "01-06-2024_00-00-00.jpg"],
        ["cam 12.31.2024 23.59.jpg", "cam 01.01.2025 00.00.jpg"],
        ["31May2024_2359.jpg", "01Jun2024_0000.jpg"],
        ["Shot at 12.59.59\u202fPM.png", "Shot at 1.00.00\u202fPM.png"],
        ["11-59-59am.png", "01-00-00pm.png"],
    ],
)
def test_times_that_would_not_sort_are_refused(tmp_path, names):
    with pytest.raises(SotlabError, match="do not sort in the order of time"):
        listed(tmp_path, names)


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


@pytest.mark.parametrize(
    ("one", "other", "delay"),
    [
        ("{}_left.png", "{}_right.png", 3),
        ("{}_rgb.png", "{}_depth.png", 3),
        ("{}_cam0.png", "{}_cam1.png", 3),
        ("cam0_{}.png", "cam1_{}.png", 3),
        ("{}_0.png", "{}_1.png", 0),
        ("{}.png", "{}_1.png", 0),
        ("c1_{}.png", "c2_{}.png", 0),
        ("cam_01_{}.png", "cam_02_{}.png", 0),
    ],
)
def test_two_cameras_are_two_series(tmp_path, one, other, delay):
    times = (1000, 1033, 1067)
    names = [*map(one.format, times), *(other.format(time + delay) for time in times)]
    with pytest.raises(SotlabError, match=f"two series.* {names[0]} and {names[3]}"):
        listed(tmp_path, names)


@pytest.mark.parametrize("extra", ["cover.jpg", "Car4.gif", "preview_30fps.gif"])
@pytest.mark.parametrize("prefix", ["", "Car4_"])
def test_beside_labels_a_lone_picture_is_left_out(tmp_path, prefix, extra):
    frames = {1: f"{prefix}1.jpg", 2: f"{prefix}2.jpg"}
    assert listed(tmp_path, [*frames.values(), extra], labelled=True) == frames


@pytest.mark.parametrize(
    ("names", "inner"),
    [
        (["Color/1.jpg", "depth/1.png", "cover.jpg"], "Color"),
        (["1.jpg", "2.jpg", "img/1.jpg"], ""),
        (["masks/1.png"], ""),
        (["1_mask.png", "2_mask.png", "3_mask.png", "img/1.jpg", "img/2.jpg"], "img"),
        (["img/.keep", "color/1.jpg"], "color"),
        (["img/.keep"], ""),
    ],
)
def test_frames_may_lie_in_a_folder_of_a_usual_name(tmp_path, names, inner):
    listed(tmp_path, names)
    assert frames_folder(tmp_path) == tmp_path / inner
