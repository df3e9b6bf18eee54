import zipfile

import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.trackingnet import read_trackingnet_videos
from tests.support import smooth_noise, write_image, write_rows


def write_video(chunk, name, rows):
    write_rows(chunk / f"anno/{name}.txt", [(10 + at, 11, 20, 16) for at in range(rows)])
    for number in range(12):
        write_image(chunk / f"frames/{name}/{number}.jpg", smooth_noise(size=(48, 64)))


def test_training_takes_every_chunk_in_frame_order_and_notices_a_changed_label(tmp_path):
    for chunk, name in (("TRAIN_0", "-a_0"), ("TRAIN_11", "b_1"), ("TEST", "c_0")):
        write_video(tmp_path / chunk, name, 12)

    def tracks():
        videos = read_trackingnet_videos(tmp_path, cache_dir=str(tmp_path / "cache"))
        return {one.name: one for one in videos.train + videos.val}

    assert set(tracks()) == {"-a_0", "b_1"}
    assert (tracks()["b_1"].path(10).name, tracks()["b_1"].boxes[10, 0]) == ("10.jpg", 20)
    write_rows(tmp_path / "TRAIN_11/anno/b_1.txt", [(1, 2, 30, 40)] * 12)
    assert tracks()["b_1"].boxes[10, 0] == 1


def test_archives_that_are_still_packed_are_named(tmp_path):
    write_rows(tmp_path / "TRAIN_0/anno/a_0.txt", [(1, 2, 3, 4)])
    with pytest.raises(SotlabError, match="Unpack each zips"):
        read_trackingnet_videos(tmp_path)


def test_the_test_set_gives_a_flat_archive_with_a_row_a_frame(sotlab, tmp_path):
    for name in ("a_0", "b_1"):
        write_video(tmp_path / "net/TEST", name, 1)
    where = ["benchmark=trackingnet", "benchmark.root=net", "output_dir=run"]
    assert "(2 of 511)" in sotlab("task=evaluate", "tracker=kcf", *where).succeeded().out
    with zipfile.ZipFile(tmp_path / "run/submission.zip") as archive:
        assert archive.namelist() == ["a_0.txt", "b_1.txt"]
        boxes = np.loadtxt(archive.open("b_1.txt"), delimiter=",")
    assert boxes == pytest.approx(np.tile([10, 11, 20, 16], (12, 1)), abs=0.3)
