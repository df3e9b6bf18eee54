import shutil

import numpy as np
import pytest

from sotlab import read_frame
from tests.support import (
    cut_in_half,
    write_got10k,
    write_lasot,
    write_otb,
    write_plain,
    write_rows,
    write_small_vid,
    write_vid,
)

BOX = (10, 11, 20, 16)


@pytest.fixture
def check(sotlab, tmp_path):
    def run(*settings):
        finished = sotlab("task=check", "output_dir=out", *settings)
        lines = (tmp_path / "out/findings.txt").read_text().splitlines()
        defects = [line for line in lines if line.startswith("Defect")]
        assert all(line in finished.out for line in lines)
        assert finished.code == bool(defects)
        return defects, [line for line in lines if line not in defects]

    return run


def assert_one_each(lines, phrases):
    assert [sum(phrase in line for line in lines) for phrase in phrases] == [1] * len(phrases)
    assert len(lines) == len(phrases), lines


def test_every_defect_of_a_vid_is_listed_in_one_pass(check, tmp_path):
    root = tmp_path / "vid"
    write_small_vid(root, ("train/a", "train/b", "train/c", "val/d"), frames=5)
    write_vid(root, "train/e", {0: {0: (99, 9, 120, 20)}, 1: {0: (9, 9, 20, 20), 1: (9, 9, 1, 1)}})
    (root / "Annotations/VID/train/a/000001.xml").write_text("<annotation")
    (root / "Annotations/VID/train/a/000002.xml").write_text("<a><object/></a>")
    cut_in_half(root / "Data/VID/train/a/000001.JPEG")
    (root / "Data/VID/train/b/000003.JPEG").unlink()
    shutil.rmtree(root / "Data/VID/train/c")
    (root / "Data/VID/val/d/000004.JPEG").write_bytes(b"")

    defects, notices = check("data=vid", "data.root=vid")

    assert_one_each(
        defects,
        [
            *("a/000001.xml is not valid", "a/000002.xml: an object", "a/000001.JPEG is empty"),
            *("b/000003.xml has no frame", "c is missing", "d/000004.JPEG", "e#0: the box lies"),
        ],
    )
    assert_one_each(notices, ["e#1: 1 frame masked", "e#1 is left out"])


def test_every_defect_of_a_benchmark_is_listed_in_one_pass(check, tmp_path):
    root = tmp_path / "otb"
    for video in "ABCDE":
        write_otb(root, video, rows=3 if video == "B" else 4)
    write_rows(root / "A/groundtruth_rect.txt", [BOX, (1, 2, 3), BOX, (1, 2, 3, "x")])
    cut_in_half(root / "B/img/0004.jpg")
    write_rows(root / "C/groundtruth_rect.txt", [(0, 0, 0, 0), BOX, BOX, BOX])
    (root / "D/groundtruth_rect.txt").unlink()
    shutil.rmtree(root / "E/img")

    defects, _ = check("benchmark=otb", "benchmark.root=otb")

    assert_one_each(
        defects,
        [
            *("line 2", "line 4", "4 frames and 3 rows", "B/img/0004.jpg", "C cannot be tracked"),
            *("D has frames but no", "E has no frames"),
        ],
    )


def test_a_benchmark_video_among_the_training_videos_is_a_defect(check, tmp_path):
    for video in ("mine/a", "mine/b", "test/c"):
        write_plain(tmp_path, video)
    shutil.copytree(tmp_path / "mine/a", tmp_path / "test/renamed")
    defects, _ = check("data=plain", "data.root=mine", "benchmark=plain", "benchmark.root=test")
    assert_one_each(defects, ["is the benchmark's frame test/renamed"])


@pytest.mark.parametrize("layout", ["got10k", "lasot"])
def test_a_sound_data_set_passes_and_is_drawn_with_its_boxes(check, tmp_path, layout):
    for video in ("train/a", "train/b", "val/c"):
        write_got10k(tmp_path / "got10k", video)
    for number in (1, 2, 3):
        write_lasot(tmp_path / "lasot", f"airplane/airplane-{number}")
    groups = [f"{group}={layout}" for group in ("data", "data.root", "benchmark", "benchmark.root")]
    assert check(*groups) == ([], [])

    tile = read_frame(tmp_path / "out/contact_sheet.png")[30:185, :207].astype(int)
    rows, columns = np.nonzero((tile[..., 1] > 240) & (tile[..., 0] < 20))
    left, top = np.array(BOX[:2]) - (layout == "lasot")
    drawn = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) * 64 / 207
    assert drawn == pytest.approx([left, top, left + 20, top + 16], abs=0.6)


def test_a_wrong_root_does_not_keep_the_other_half_from_being_checked(check, tmp_path):
    write_otb(tmp_path / "otb", "A", rows=3)
    defects, _ = check("data=vid", "data.root=nowhere", "benchmark=otb", "benchmark.root=otb")
    assert_one_each(defects, ["does not exist", "4 frames and 3 rows"])


def test_the_data_set_must_be_named(sotlab):
    sotlab("task=check").refused("Name what to check")
    sotlab("task=check", "data=vid", "data.root=nowhere").refused("does not exist")


def test_output_folders_in_the_root_are_no_videos(sotlab, tmp_path):
    write_plain(tmp_path, "a")
    settings = ["benchmark=plain", "benchmark.root=."]
    sotlab("task=check", *settings).succeeded()
    sotlab("task=evaluate", "tracker=kcf", *settings, "output_dir=run").succeeded()
    assert "(1 of 1)" in sotlab("task=check", *settings).succeeded().out
