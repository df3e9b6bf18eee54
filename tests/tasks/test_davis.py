import numpy as np
import pytest

from sotlab.datasets.vid import read_vid
from tests.support import smooth_noise, write_image

CONVERT = ["task=davis", "source=DAVIS", "output_dir=vid"]


@pytest.fixture(autouse=True)
def davis(tmp_path):
    for video in "abc":
        for number in range(10):
            mask = np.zeros((54, 96, 3), np.uint8)
            mask[10:21, 20 + number : 41 + number] = 255 * (number != 6)
            write_image(tmp_path / f"DAVIS/Annotations/480p/{video}/{number:05d}.png", mask)
            frame = smooth_noise(number, (54, 96))
            write_image(tmp_path / f"DAVIS/JPEGImages/480p/{video}/{number:05d}.jpg", frame)


def test_every_third_frame_is_resized_with_the_box_of_its_mask(sotlab, tmp_path):
    assert "DAVIS 2016 has 50" in sotlab(*CONVERT).succeeded().out
    videos = read_vid(tmp_path / "vid")
    assert [one.name for one in videos.train + videos.val] == ["davis/a#0", "davis/b#0", "c#0"]
    track = videos.val[0]
    assert (track.frame(0).shape, track.frame_numbers.tolist()) == ((270, 480, 3), [0, 1, 3])
    assert track.boxes[:2].tolist() == [[100, 50, 101, 51], [115, 50, 101, 51]]
    sotlab(*CONVERT).refused("exists already")


def test_every_frame_can_be_kept(sotlab, tmp_path):
    sotlab(*CONVERT, "frame_step=1").succeeded()
    assert read_vid(tmp_path / "vid").val[0].frame_numbers.tolist() == [0, 1, 2, 3, 4, 5, 7, 8, 9]


def test_a_missing_mask_leaves_no_half_a_data_set(sotlab, tmp_path):
    (tmp_path / "DAVIS/Annotations/480p/c/00003.png").unlink()
    sotlab(*CONVERT).refused("c/00003.jpg has no mask")
    assert not list((tmp_path / "vid").iterdir())
    sotlab("task=davis", "source=.").refused("Try source=DAVIS")
