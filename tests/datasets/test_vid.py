import shutil

import pytest

from sotlab import SotlabError
from sotlab.datasets.vid import read_vid
from tests.support import write_small_vid, write_vid

BOX = (10, 12, 29, 21)


def test_tracks_keep_their_true_frame_numbers(tmp_path):
    write_small_vid(tmp_path, ["val/c"])
    frames = {0: {0: BOX, 1: BOX}, 1: {}, 2: {0: BOX, 2: BOX}, 3: {0: BOX, 1: BOX, 2: (5, 5, 2, 9)}}
    write_vid(tmp_path, "train/part0/a", frames)
    (tmp_path / "Annotations/VID/train/part0/a/._000000.xml").write_bytes(b"\0\5")

    first, second = read_vid(tmp_path).train

    assert (first.name, first.frame_numbers.tolist()) == ("part0/a#0", [0, 2, 3])
    assert (second.name, second.files.tolist()) == ("part0/a#1", ["000000.JPEG", "000003.JPEG"])
    assert first.boxes[0].tolist() == [10, 12, 20, 10]
    assert first.longest_stretch().frame_numbers.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("Annotations/VID/train/a/000001.xml", "<annotation><obj", r"000001\.xml is not valid XML"),
        ("Annotations/VID/train/a/000001.xml", "<a><object/></a>", "no number in trackid"),
        ("Data/VID/train/a/000001.JPEG", None, r"000001\.xml has no frame"),
        ("Data/VID/train/a", None, "has no frames"),
        ("Annotations/VID/val", None, "val is missing"),
    ],
)
def test_a_defect_is_named(tmp_path, path, content, message):
    write_small_vid(tmp_path)
    if content:
        (tmp_path / path).write_text(content)
    else:
        shutil.move(tmp_path / path, tmp_path / "elsewhere")
    with pytest.raises(SotlabError, match=message):
        read_vid(tmp_path)


def test_a_root_one_level_up_is_corrected(tmp_path):
    write_small_vid(tmp_path / "ILSVRC2015")
    with pytest.raises(SotlabError, match=r"Try data\.root=.*ILSVRC2015"):
        read_vid(tmp_path)


def test_real_vid_files(tmp_path, real_data):
    write_small_vid(tmp_path, ["val/c"])
    shutil.copytree(real_data / "formats/vid-annotations", tmp_path / "Annotations/VID/train/p/v")
    shutil.copytree(real_data / "formats/vid-frames", tmp_path / "Data/VID/train/p/v")
    (track,) = read_vid(tmp_path).train
    assert track.boxes[6].tolist() == [321, 218, 728, 208]
    assert track.frame(9).shape == (720, 1280, 3)


def test_davis_in_the_vid_layout(real_data):
    videos = read_vid(real_data / "davis-as-vid")
    assert (len(videos.train), len(videos.val)) == (40, 10)
    assert sum(map(len, videos.train + videos.val)) == 1168 - 6
