import shutil

import pytest

from sotlab import SotlabError
from sotlab.datasets.integrity import fingerprint, refuse_benchmark_videos
from sotlab.datasets.otb import read_otb
from sotlab.datasets.vid import read_vid
from tests.support import write_otb, write_small_vid, write_vid


def test_a_fingerprint_follows_content_and_not_place(tmp_path):
    write_small_vid(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    original = fingerprint(read_vid(tmp_path / "a").train)
    assert fingerprint(read_vid(tmp_path / "b").train) == original
    write_vid(tmp_path / "b", "train/a", {1: {0: (11, 10, 29, 25)}})
    assert fingerprint(read_vid(tmp_path / "b").train) != original


def test_a_renamed_copy_of_a_benchmark_video_is_recognised(tmp_path):
    write_small_vid(tmp_path / "vid")
    write_otb(tmp_path / "otb", "Mine")
    shutil.copy(tmp_path / "otb/Mine/img/0002.jpg", tmp_path / "vid/Data/VID/train/b/000000.JPEG")
    with pytest.raises(SotlabError, match=r"b/000000\.JPEG is the benchmark's frame"):
        refuse_benchmark_videos(read_vid(tmp_path / "vid").train, read_otb(tmp_path / "otb"))
