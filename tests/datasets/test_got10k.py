import shutil

import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.got10k import read_got10k_benchmark, read_got10k_videos
from tests.support import smooth_noise, write_got10k, write_image

BOX = (10, 11, 20, 16)


def test_unusable_frames_are_masked_and_counted(tmp_path):
    odd = [BOX, (-1, -1, -1, -1), (5, 5, 0, 9), BOX, BOX, (500, 5, 9, 9), BOX]
    write_got10k(tmp_path, "train/a", odd, cover=[8, 8, 8, 0, 8, 8, 3])
    write_image(tmp_path / "train/a/00000005.jpg", smooth_noise(size=(96, 128)))
    write_got10k(tmp_path, "train/b", cover=[0] * 4)
    write_got10k(tmp_path, "train/c")

    for _ in ("indexed", "from the cache"):
        videos = read_got10k_videos(tmp_path, cache_dir=str(tmp_path / "cache"))
        assert [one.frame_numbers.tolist() for one in videos.train] == [[1, 7]]
        assert videos.train[0].boxes[0].tolist() == list(BOX)
        assert [one.name for one in videos.val] == ["c"]
        assert (videos.masked_frames, videos.dropped_tracks) == (5 + 4, 1)


def test_one_cache_keeps_the_splits_apart(tmp_path):
    for video in ("train/a", "train/b", "val/c", "val/d"):
        write_got10k(tmp_path, video)
    cache = str(tmp_path / "cache")
    for split, names in (("train", "ab"), ("val", "cd"), ("train", "ab")):
        videos = read_got10k_videos(tmp_path, split, cache_dir=cache)
        assert "".join(one.name for one in videos.train + videos.val) == names


def test_the_list_chooses_among_the_unpacked_archives(tmp_path):
    for video in ("split_01/a", "split_01/b", "split_02/c"):
        write_got10k(tmp_path, f"train/{video}")
    (tmp_path / "train/list.txt").write_text("a\r\nc\r\nnot-downloaded\r\n")
    videos = read_got10k_videos(tmp_path)
    assert [one.name for one in videos.train + videos.val] == ["a", "c"]


def test_a_part_of_a_split_says_so(tmp_path):
    write_got10k(tmp_path, "val/a", cover=[0, 8, 0, 8])
    write_got10k(tmp_path, "test/b")
    val, test = (read_got10k_benchmark(tmp_path, split) for split in ("val", "test"))
    assert (val.label, val.withheld, test.withheld) == ("GOT-10k val (1 of 180)", False, True)
    assert np.isnan(val.targets[0].boxes[:, 0]).tolist() == [False, False, True, False]
    assert np.isnan(test.targets[0].boxes[:, 0]).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("cover.label", "8\n8\n", "2 labels for 4 boxes"),
        ("cover.label", "8\nx\n8\n8", "one number a frame"),
        ("cover.label", None, "cover.label is missing"),
        ("meta_info.ini", "[METAINFO]", "resolution"),
        ("groundtruth.txt", None, "groundtruth.txt is missing"),
        ("00000004.jpg", None, "3 frames and 4 rows"),
    ],
)
def test_a_defect_is_named(tmp_path, file, content, message):
    write_got10k(tmp_path, "val/a")
    path = tmp_path / "val/a" / file
    path.write_text(content) if content else path.unlink()
    with pytest.raises(SotlabError, match=message):
        read_got10k_benchmark(tmp_path)


@pytest.mark.parametrize("wrong", [".", "got/val"])
def test_a_root_one_level_off_is_corrected(tmp_path, wrong):
    write_got10k(tmp_path / "got", "val/a")
    with pytest.raises(SotlabError) as error:
        read_got10k_benchmark(tmp_path / wrong)
    assert str(error.value).endswith(f"Try benchmark.root={tmp_path / 'got'}")


def test_real_files(tmp_path, real_data):
    shutil.copytree(real_data / "formats/got10k-sequence", tmp_path / "val/GOT-10k_Val_000001")
    (target,) = read_got10k_benchmark(tmp_path).targets
    assert (len(target), target.frame_size) == (10, (1280, 720))
    assert target.boxes[0].tolist() == [614, 353, 10, 24]
