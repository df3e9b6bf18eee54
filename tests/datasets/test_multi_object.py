import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.plain import read_plain_benchmark, read_plain_videos
from tests.support import write_frames, write_plain, write_rows

NAN = [np.nan] * 4


def targets(root):
    return {one.name: one for one in read_plain_benchmark(root).targets}


def box(frame, x, outside=0, more=""):
    corners = f'xtl="{x}" ytl="5" xbr="{x + 20}" ybr="15"'
    return f'<box frame="{frame}" outside="{outside}" occluded="1" {corners} {more}/>'


def write_cvat(video, content, numbers=range(5), meta=""):
    (video / "images").mkdir(parents=True)
    for number in numbers:
        (video / f"images/frame_{number:06d}.PNG").touch()
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<annotations><meta><task>{meta}</task></meta>'
    (video / "annotations.xml").write_text(f"{head}{content}</annotations>")


@pytest.mark.parametrize(("first", "step"), [(0, 1), (100, 5)])
def test_each_cvat_track_is_a_target_from_its_first_box_to_its_last(tmp_path, first, step):
    frames = range(first, first + 5 * step, step)
    shapes = box(frames[1], 1) + box(frames[2], 2, 1) + box(frames[3], 3, more='rotation="90"')
    content = f'<track id="7" label="red car/van">{shapes}{box(frames[4], 4, 1)}</track>'
    content += f'<track id="8" label="blip">{box(frames[0], 1)}</track>'
    write_cvat(tmp_path / "park", content, frames, f"<start_frame>{first}</start_frame>")
    ((name, target),) = targets(tmp_path).items()
    assert (name, target.path(0).name) == ("park-red-car-van-7", f"frame_{frames[1]:06d}.PNG")
    np.testing.assert_allclose(target.boxes, [[1, 5, 20, 10], NAN, [8, 0, 10, 20]], atol=1e-9)


def test_cvats_format_for_images_takes_a_label_for_a_track_if_it_is_one(tmp_path):
    dog = '<polygon label="dog" points="1,2;11,2;6,9"/>'
    write_cvat(tmp_path / "a", f'<image id="0">{dog}</image><image id="1">{dog}</image>')
    assert targets(tmp_path / "a")["a-dog"].boxes.tolist() == [[1, 2, 10, 7]] * 2
    write_cvat(tmp_path / "b", f'<image id="0">{dog}{dog}</image>')
    with pytest.raises(SotlabError, match="two boxes of dog on image 1"):
        targets(tmp_path / "b")


ROWS = [
    (2, 1, 11, 6, 20, 10, 1, 1, 1),
    (1, 2, 31, 6, 20, 10, 1, 1, 0.5),
    (3, 1, 12, 6, 20, 10, 1, 1, 0),
    (4, 1, 13, 6, 20, 10, 1, 1, 1),
    (2, 2, 32, 6, 20, 10, 1, 1, 1),
    (1, 3, 1, 1, 9, 9, 0, 7, 1),
    (2, 3, 1, 1, 9, 9, 0, 7, 1),
]


@pytest.mark.parametrize("title", ["", "Frame;ID;x;y;w;h\n\n"])
def test_mot_counts_from_one_and_hides_or_ignores_as_it_says(tmp_path, title):
    write_frames(tmp_path / "street/img1", 4)
    write_rows(file := tmp_path / "street/gt/gt.txt", ROWS)
    if title:
        file.write_text(title + file.read_text().replace(",", ";").replace(".", ","))
    found = targets(tmp_path)
    assert (list(found), found["street-1"].path(0).name) == (
        ["street-1", "street-2"],
        "00000002.jpg",
    )
    np.testing.assert_array_equal(found["street-1"].boxes, [[10, 5, 20, 10], NAN, [12, 5, 20, 10]])


def test_cvats_export_for_mot_counts_from_zero_and_trains(tmp_path):
    for video in ("a", "b"):
        write_frames(tmp_path / video / "img1", 4)
        write_rows(tmp_path / video / "gt/gt.txt", ROWS)
        write_rows(tmp_path / video / "gt/labels.txt", ["car"])
    videos = read_plain_videos(tmp_path)
    assert [one.name for one in videos.train] == ["a-1", "a-2"]
    assert videos.train[0].boxes[:, 0].tolist() == [11, 12, 13]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("gt.txt", "1,1,5,5,9,9\n5,1,5,5,9,9", "box on image 5, and"),
        ("gt.txt", "0,1,5,5,9,9", "count from 1"),
        ("gt.txt", "5,5,9,9", "must be named groundtruth.txt"),
        ("gt.txt", "1,1,5,5,9,9\n2,1,5,five,9,9", "line 2"),
        ("gt.txt", "1,1,,5,9,9,1,1,1\n2,1,5,5,9,9,1,1,1", "line 1"),
        ("gt.txt", "", "no object"),
        ("annotations.xml", "<annotations><track", "damaged"),
        ("annotations.xml", '<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "damaged"),
    ],
)
def test_bad_labels_are_refused_by_name(tmp_path, file, text, cause):
    write_frames(tmp_path / "a", 4)
    (tmp_path / "a" / file).write_text(text)
    with pytest.raises(SotlabError, match=f"{file}.*{cause}"):
        targets(tmp_path)


def test_cvats_boxes_find_their_images_whatever_these_are_called(tmp_path):
    write_cvat(
        tmp_path / "ffmpeg", f'<track id="0" label="a">{box(0, 1)}{box(1, 2)}</track>', [1, 2]
    )
    shape = '<box label="a" xtl="{0}" ytl="0" xbr="50" ybr="9"/>'
    images = [
        f'<image id="{at}" name="in/frame_{n:06d}.jpg">{shape.format(n)}</image>'
        for at, n in enumerate((10, 9))
    ]
    write_cvat(tmp_path / "sorted", "".join(images), [9, 10])
    found = targets(tmp_path)
    assert len(found) == 2
    for target in found.values():
        assert target.boxes[:, 0].tolist() == target.frame_numbers.tolist()


def test_an_export_or_a_folder_gt_beside_labelled_videos_is_passed_over(tmp_path):
    write_plain(tmp_path, "day/park")
    write_rows(tmp_path / "day/gt/notes.txt", ["none"])
    (tmp_path / "annotations.xml").write_text("<annotations/>")
    assert list(targets(tmp_path)) == ["day-park"]
