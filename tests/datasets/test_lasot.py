import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.lasot import read_lasot_videos
from tests.support import read_benchmark, write_lasot, write_rows


def names(sequences):
    return [sequence.name for sequence in sequences]


@pytest.fixture
def root(tmp_path):
    for number in (1, 2, 3):
        write_lasot(tmp_path, f"airplane/airplane-{number}", (0, 1, 0, 0), (0, 0, 1, 0))
    return tmp_path


def test_test_videos_are_never_trained_on_even_without_the_lists(root):
    videos, benchmark = read_lasot_videos(root), read_benchmark("lasot", root)
    assert (names(videos.train), names(videos.val)) == (["airplane-2"], ["airplane-3"])
    assert (names(benchmark.targets), benchmark.label) == (["airplane-1"], "LaSOT test (1 of 280)")


def test_absent_frames_have_no_box(root):
    (target,), videos = read_benchmark("lasot", root).targets, read_lasot_videos(root)
    assert target.boxes[0].tolist() == [9, 10, 20, 16]
    assert np.isnan(target.boxes[:, 0]).tolist() == [False, True, True, False]
    assert (videos.train[0].frame_numbers.tolist(), videos.masked_frames) == ([1, 4], 4)


def test_another_test_list_is_followed_but_not_called_lasot(root):
    (root / "testing_set.txt").write_text("airplane-2\n")
    videos, benchmark = read_lasot_videos(root), read_benchmark("lasot", root)
    assert names(videos.train + videos.val) == ["airplane-1", "airplane-3"]
    assert names(benchmark.targets) == ["airplane-2"]
    assert "lasot" not in (benchmark.name + benchmark.label).lower()


def test_the_test_archive_has_no_categories_and_nothing_to_train_on(tmp_path):
    write_lasot(tmp_path, "airplane-9")
    assert names(read_benchmark("lasot", tmp_path).targets) == ["airplane-9"]
    with pytest.raises(SotlabError, match="only videos of LaSOT's test set"):
        read_lasot_videos(tmp_path)


def test_an_emptied_test_list_does_not_free_the_test_videos_for_training(root):
    (root / "testing_set.txt").touch()
    with pytest.raises(SotlabError, match="names no video"):
        read_lasot_videos(root)


def test_the_extension_is_a_benchmark_of_its_own_and_is_not_trained_on(root):
    write_lasot(root, "atv/atv-3")
    videos, benchmark = read_lasot_videos(root), read_benchmark("lasot_ext", root)
    assert names(videos.train + videos.val) == ["airplane-2", "airplane-3"]
    assert (names(benchmark.targets), benchmark.label) == (["atv-3"], "LaSOT extension (1 of 150)")


@pytest.mark.parametrize("inner", ["", "annos"])
def test_the_toolkits_copy_gives_the_same_target_with_its_attributes(root, tmp_path_factory, inner):
    toolkit = tmp_path_factory.mktemp("toolkit")
    for name in ("airplane-1", "airplane-2"):
        write_rows(toolkit / f"annos/{name}.txt", [(10, 11, 20, 16)] * 4)
        write_rows(toolkit / f"annos/absent/{name}.txt", [0, 1, 1, 0])
    (copy,), (own,) = (read_benchmark("lasot", one).targets for one in (toolkit / inner, root))
    np.testing.assert_array_equal(copy.boxes, own.boxes)
    assert copy.attributes == own.attributes == ("LR", "POC", "ROT", "SV")


def test_a_test_video_that_lost_its_boxes_is_not_left_out(root):
    write_lasot(root, "airplane/airplane-9")
    (root / "airplane/airplane-9/groundtruth.txt").unlink()
    with pytest.raises(SotlabError, match=r"airplane-9/groundtruth\.txt is missing"):
        read_benchmark("lasot", root)
