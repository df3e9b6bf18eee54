import pytest

from sotlab import SotlabError
from sotlab.datasets.plain import read_plain_benchmark, read_plain_videos
from tests.support import write_plain


def names(sequences):
    return [sequence.name for sequence in sequences]


def test_boxes_count_from_zero_and_a_video_may_have_several_targets(tmp_path):
    write_plain(tmp_path, "park", file="GroundTruth-Dog.txt")
    write_plain(tmp_path, "park", file="groundtruth_ball.csv")
    write_plain(tmp_path, "street")
    benchmark = read_plain_benchmark(tmp_path)
    assert names(benchmark.targets) == ["park-Dog", "park-ball", "street"]
    assert benchmark.targets[0].boxes[0].tolist() == [10, 11, 20, 16]
    assert names(read_plain_benchmark(tmp_path / "street").targets) == ["street"]


def test_whole_videos_are_held_out(tmp_path):
    for video in "abcdefghij":
        for target in "12":
            write_plain(tmp_path, video, [(1, 1, 9, 9)] * 2, f"groundtruth.{target}.txt")
    assert names(read_plain_videos(tmp_path).val) == ["c-1", "c-2", "h-1", "h-2"]
    assert len(read_plain_videos(tmp_path, held_out=0.99).train) == 2


def test_folders_named_train_and_val_decide_the_split(tmp_path):
    for video in ("train/z", "val/a", "val/b"):
        write_plain(tmp_path, video)
    videos = read_plain_videos(tmp_path)
    assert (names(videos.train), names(videos.val)) == (["z"], ["a", "b"])


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("labels.txt", "has no groundtruth.txt"),
        ("groundtruth_rect.txt", "counts pixels from 1"),
        ("groundtruth.txt", "Training needs two"),
    ],
)
def test_a_mistake_is_named(tmp_path, file, message):
    write_plain(tmp_path, "a", file=file)
    with pytest.raises(SotlabError, match=message):
        read_plain_videos(tmp_path)


def test_videos_in_deeper_folders_are_not_passed_over(tmp_path):
    for video in ("a", "day2/a"):
        write_plain(tmp_path, video)
    assert names(read_plain_benchmark(tmp_path).targets) == ["a", "day2-a"]


def test_boxes_in_fractions_of_the_frame_are_refused(tmp_path):
    write_plain(tmp_path, "a", [(0.5, 0.1, 0.13, 0.16)] * 2)
    with pytest.raises(SotlabError, match="Convert to pixels"):
        read_plain_benchmark(tmp_path)
