import json
import shutil
from collections import Counter
from itertools import product

import pytest

from sotlab import SotlabError
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint, verify_trackable
from sotlab.datasets.otb import read_otb, read_otb_set
from sotlab.datasets.otb_table import known_targets, members
from tests.support import write_otb, write_rows


def only_target(root):
    (target,) = read_otb(root).targets
    return target


def test_boxes_become_zero_based(tmp_path):
    write_otb(tmp_path, "Mine")
    assert only_target(tmp_path).boxes[:2].tolist() == [[9, 10, 20, 16], [10, 10, 20, 16]]


@pytest.mark.parametrize(
    ("name", "images", "rows", "first_file", "first_row", "length"),
    [
        ("David", range(1, 771), 471, "0300.jpg", 0, 471),
        ("David", range(300, 771), 471, "0300.jpg", 0, 471),
        ("David", range(1, 472), 471, "0001.jpg", 0, 471),
        ("Football1", range(1, 82), 74, "0001.jpg", 0, 74),
        ("Tiger1", range(1, 355), 354, "0006.jpg", 5, 349),
        ("Tiger1", range(1, 355), 349, "0006.jpg", 0, 349),
        ("BlurCar3", range(3, 360), 357, "0003.jpg", 0, 357),
    ],
)
def test_the_benchmarks_odd_videos(tmp_path, name, images, rows, first_file, first_row, length):
    write_otb(tmp_path, name, images, rows)
    target = only_target(tmp_path)
    assert (target.files[0], target.boxes[0, 0], len(target)) == (first_file, 9 + first_row, length)


def test_targets_take_the_benchmarks_spelling(tmp_path):
    for file in ("groundtruth_rect.1.txt", "GroundTruth_Rect.2.txt"):
        write_otb(tmp_path, "jogging", range(1, 308), file=file)
    write_otb(tmp_path, "Human4", range(1, 668), file="groundtruth_rect.2.txt")
    (tmp_path / "Human4/groundtruth_rect.1.txt").touch()

    benchmark = read_otb(tmp_path)

    assert [one.name for one in benchmark.targets] == ["Human4-2", "Jogging-1", "Jogging-2"]
    assert (benchmark.name, benchmark.label) == ("otb", "OTB (3 of 100)")
    narrowed = read_otb(tmp_path, ["jogging.2", "Human4"])
    assert [one.name for one in narrowed.targets] == ["Human4-2", "Jogging-2"]
    assert narrowed.label == "OTB (2 of 100)"
    with pytest.raises(SotlabError, match="Did you mean Jogging-1"):
        read_otb(tmp_path, ["Joging-1"])


def test_other_videos_are_never_labelled_otb(tmp_path):
    write_otb(tmp_path, "Scene01")
    benchmark = read_otb(tmp_path)
    assert "otb" not in (benchmark.name + benchmark.label).lower()


@pytest.mark.parametrize(
    ("name", "images", "rows", "message"),
    [
        ("Mine", range(1, 6), 4, "5 frames and 4 rows"),
        ("Deer", range(1, 71), 71, "70 frames and 71 rows"),
        ("Deer", range(1, 72), 70, "71 frames and 70 rows"),
        ("Football1", [*range(1, 30), *range(31, 76)], 74, r"lacks images \[30\]"),
        ("Mine", [1, 2, 4, 5], 5, "4 frames and 5 rows"),
    ],
)
def test_frames_and_rows_are_never_cut_to_fit(tmp_path, name, images, rows, message):
    write_otb(tmp_path, name, images, rows)
    with pytest.raises(SotlabError, match=message):
        read_otb(tmp_path)


@pytest.mark.parametrize("wrong", [".", "otb/Mine"])
def test_a_root_one_level_off_is_corrected(tmp_path, wrong):
    write_otb(tmp_path / "otb", "Mine")
    with pytest.raises(SotlabError) as error:
        read_otb(tmp_path / wrong)
    assert str(error.value).endswith(f"Try benchmark.root={tmp_path / 'otb'}")


def test_a_video_with_a_part_missing_is_not_passed_over(tmp_path):
    write_otb(tmp_path, "A")
    write_otb(tmp_path, "B")
    shutil.rmtree(tmp_path / "A/img")
    with pytest.raises(SotlabError, match="img is missing"):
        verify_trackable(read_otb(tmp_path).targets)
    (tmp_path / "B/groundtruth_rect.txt").unlink()
    with pytest.raises(SotlabError, match="no groundtruth_rect"):
        read_otb(tmp_path)


def test_the_real_sample(real_data):
    benchmark = read_otb(real_data / "otb")
    assert benchmark.label == "OTB (15 of 100)"
    assert sum(map(len, benchmark.targets)) == 2948


def test_the_table_of_targets_equals_the_reference(real_data):
    reference = json.loads((real_data / "otb-reference/targets.json").read_text())
    assert {
        one.name: (one.images[0], one.images[-1], list(one.attributes))
        for one in known_targets().values()
    } == {
        name: (one["first_image"], one["last_image"], one["attributes"])
        for name, one in reference.items()
    }


def test_a_named_set_insists_on_its_targets_and_ignores_others(tmp_path):
    write_rows(tmp_path / "Skiing/groundtruth_rect.txt", [[5, 5, 9, 9]] * 81)
    write_rows(tmp_path / "Deer/groundtruth_rect.txt", [["broken"], [1, 2]])
    with pytest.raises(SotlabError, match="lacks 9 of the 10 targets of paper10: ClifBar"):
        read_otb_set(tmp_path, "paper10")
    assert read_otb_set(tmp_path, "otb2013", ["skiing"]).label == "OTB-2013 (1 of 51)"
    with pytest.raises(SotlabError, match="benchmark=paper10 has no target Deer"):
        read_otb_set(tmp_path, "paper10", ["Deer"])


def test_the_sets_have_their_sizes():
    sizes = {"otb2013": 51, "tb50": 50, "otb100": 100, "paper10": 10, "otb15": 15}
    assert {name: len(members(name)) for name in sizes} == sizes
    assert len(set(members("otb2013")) & set(members("tb50"))) == 28


def test_the_sample_is_a_whole_set(real_data):
    assert sum(map(len, read_otb_set(real_data / "otb", "otb15").targets)) == 2948


def test_otb2013_has_the_attribute_counts_of_zhong_and_pans_table_1(real_data):
    benchmark = read_otb_set(real_data / "otb-reference/groundtruth", "otb2013")
    assert benchmark.label == "OTB-2013"
    assert Counter(tag for target in benchmark.targets for tag in target.attributes) == {
        **{"FM": 17, "BC": 21, "MB": 12, "DEF": 19, "IV": 25, "IPR": 31},
        **{"LR": 4, "OCC": 29, "OPR": 39, "OV": 6, "SV": 28},
    }


def write_copies(root, video, rows, separator="-"):
    """Lay a video out as pysot does: a folder for each target, each with both files."""
    for folder in "12" if video != "Human4" else "2":
        for target in (1, 2):
            boxes = [] if (video, target) == ("Human4", 1) else [[target, 5, 9, 9]] * rows
            write_rows(root / f"{video}{separator}{folder}/groundtruth_rect.{target}.txt", boxes)


@pytest.mark.parametrize("separator", "-._")
def test_a_folder_for_each_target_gives_each_once(tmp_path, separator):
    for video, rows in (("Jogging", 307), ("Human4", 667), ("Walk", 3)):
        write_copies(tmp_path, video, rows, separator)
    shutil.copytree(tmp_path / f"Jogging{separator}1", tmp_path / "Jogging")
    found = {one.name: one.boxes[0, 0] + 1 for one in read_otb(tmp_path).targets}
    walks = {f"Walk{separator}1": 1, f"Walk{separator}2": 2}
    assert found == {"Human4-2": 2, "Jogging-1": 1, "Jogging-2": 2, **walks}


@pytest.mark.parametrize("folder", ["Jogging{}", "Jogging({})", "jogging_{}"])
def test_copies_may_differ_in_spelling_and_line_ends(tmp_path, folder):
    for copy, end in ((1, b"\n"), (2, b"\r\n")):
        video = tmp_path / folder.format(copy)
        video.mkdir()
        for target in (1, 2):
            rows = (b"%d,5,9,9" % target + end) * 307
            (video / f"groundtruth_rect.{target}.txt").write_bytes(rows)
    found = {one.name: one.boxes[0, 0] + 1 for one in read_otb(tmp_path).targets}
    assert found == {"Jogging-1": 1, "Jogging-2": 2}


def test_a_copy_for_human4s_empty_target_is_passed_over(tmp_path):
    write_copies(tmp_path, "Human4", 667)
    shutil.copytree(tmp_path / "Human4-2", tmp_path / "Human4-1")
    assert only_target(tmp_path).name == "Human4-2"


def test_a_lone_numbered_video_keeps_all_its_targets(tmp_path):
    for target in (1, 2, 3):
        write_rows(tmp_path / f"street_2/groundtruth_rect.{target}.txt", [[target, 5, 9, 9]])
    assert len(read_otb(tmp_path).targets) == 3


def test_numbered_videos_with_two_targets_each_keep_all_four(tmp_path):
    for video, target in product((1, 2), (1, 2)):
        write_rows(
            tmp_path / f"clip-{video}/groundtruth_rect.{target}.txt", [[video, target, 9, 9]]
        )
    assert len(read_otb(tmp_path).targets) == 4


def test_otb100_finds_its_targets_in_pysots_layout(real_data, tmp_path):
    for video in (real_data / "otb-reference/groundtruth").iterdir():
        numbers = {"Jogging": ["-1", "-2"], "Skating2": ["-1", "-2"], "Human4": ["-2"]}
        for number in numbers.get(video.name, [""]):
            shutil.copytree(video, tmp_path / f"{video.name}{number}")
    theirs = read_otb_set(real_data / "otb-reference/groundtruth", "otb100")
    for ours in (read_otb_set(tmp_path, "otb100"), read_otb(tmp_path)):
        assert fingerprint(ours.targets) == fingerprint(theirs.targets)


@pytest.mark.parametrize("name", ["car2", "Basketball", "Biker"])
def test_another_data_sets_namesake_is_a_custom_video(tmp_path, name):
    write_otb(tmp_path, name)
    with console.capture() as said:
        benchmark = read_otb(tmp_path)
    assert "a custom video" in said.get()
    (target,) = benchmark.targets
    assert (benchmark.name, target.name, len(target), target.attributes) == ("custom", name, 4, ())
    with pytest.raises(SotlabError, match=r"has 4 rows, but OTB's \w+ is images 1 to"):
        read_otb_set(tmp_path, "otb100", [name])


def test_frames_in_another_folder_are_read_or_named(tmp_path):
    write_otb(tmp_path, "A")
    (tmp_path / "A/img").rename(tmp_path / "A/color")
    assert only_target(tmp_path).path(0) == tmp_path / "A/color/0001.jpg"
    (tmp_path / "A/color").rename(tmp_path / "A/left")
    with pytest.raises(SotlabError, match=r"images in left\. Rename"):
        verify_trackable(read_otb(tmp_path).targets)
