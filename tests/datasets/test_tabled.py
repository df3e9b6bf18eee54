from collections import Counter

import numpy as np
import pytest

from sotlab import SotlabError
from sotlab.datasets.target_tables import target_table
from sotlab.evaluation.scores import score_runs
from tests.support import read_benchmark, write_rows

BOX = (10, 11, 20, 16)


def touch(folder, numbers, name="{:06d}.jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / name.format(number)).touch()


# The sizes and the counts of attributes are those that each benchmark's paper gives.
@pytest.mark.parametrize(
    ("table", "targets", "frames", "tagged"),
    [
        ("uav123", 123, 112_578, {"SV": 109, "FOC": 33, "SOB": 39}),
        ("uav123_10fps", 123, 37_607, {"ARC": 68, "LR": 48}),
        ("uav20l", 20, 58_670, {"OV": 13}),
        ("tc128", 129, 55_346, {}),
        ("dtb70", 70, 15_777, {"FCM": 41}),
        ("uavdt", 50, 37_084, {"LT": 6}),
        ("lasot", 280, 0, {"SV": 273, "FOC": 118}),
        ("lasot_ext", 150, 0, {}),
    ],
)
def test_the_tables_are_whole(table, targets, frames, tagged):
    rows = target_table(table).values()
    tags = Counter(tag for row in rows for tag in row.attributes.split())
    assert (len(rows), sum(row.frames or 0 for row in rows)) == (targets, frames)
    assert {tag: tags[tag] for tag in tagged} == tagged


@pytest.mark.parametrize(
    ("option", "name", "boxes", "folder", "images", "first", "origin"),
    [
        ("uav123", "truck4_2", "anno/UAV123/truck4_2.txt", "data_seq/UAV123/truck4", 1261, 577, 1),
        (
            *("uav123_10fps", "bird1_2", "anno/UAV123_10fps/bird1_2.txt"),
            *("data_seq/UAV123_10fps/bird1", 813, 259, 1),
        ),
        ("uav20l", "group2", "anno/UAV20L/group2.txt", "data_seq/UAV123/group2", 2683, 1, 1),
        ("tc128", "Hurdle_ce2", "Hurdle_ce2/Hurdle_ce2_gt.txt", "Hurdle_ce2/img", 340, 27, 1),
        ("dtb70", "BMX2", "bmx2/GroundTruth_rect.txt", "bmx2/img", None, 1, 1),
        (
            *("uavdt", "S0302", "UAV-benchmark-SOT_v1.0/anno/S0302_gt.txt"),
            *("UAV-benchmark-S/S0302", None, 1, 1),
        ),
        (
            *("tnl2k", "Man_video_01-Done", "Man_video_01-Done/groundtruth.txt"),
            *("Man_video_01-Done/imgs", None, 1, 1),
        ),
        ("nfs", "bee", "anno/nfs_bee.txt", "sequences/bee", None, 1, 0),
    ],
)
def test_each_download_gives_its_targets_own_frames(
    tmp_path, option, name, boxes, folder, images, first, origin
):
    row = target_table(option)[name.lower()]
    write_rows(tmp_path / boxes, [BOX] * row.frames)
    without_frames = read_benchmark(option, tmp_path)
    touch(tmp_path / folder, range(1, (images or row.frames) + 1))
    benchmark = read_benchmark(option, tmp_path)
    (target,) = benchmark.targets
    assert (target.name, len(target), benchmark.name) == (name, row.frames, option)
    assert target.path(0) == tmp_path / folder / f"{first:06d}.jpg"
    assert target.boxes[0].tolist() == [10 - origin, 11 - origin, 20, 16]
    assert target.attributes == tuple(row.attributes.split())
    assert benchmark.label.endswith(f" (1 of {len(target_table(option))})")
    np.testing.assert_array_equal(without_frames.targets[0].frame_numbers, target.frame_numbers)


@pytest.mark.parametrize(("option", "fps", "images"), [("nfs", 30, 40), ("nfs240", 240, 312)])
def test_nfs_has_corners_at_240_fps_and_may_lack_its_last_row(tmp_path, option, fps, images):
    rows = (f'0 {at} 5 {at + 20} 35 {at} 0 0 1 "dirt bike"\n' for at in range(311))
    touch(tmp_path / f"motorcross/{fps}/motorcross", range(1, images + 1), "{:05d}.jpg")
    (tmp_path / f"motorcross/{fps}/motorcross.txt").write_text("".join(rows))
    (target,) = read_benchmark(option, tmp_path).targets
    assert target.boxes[2].tolist() == [2 * 240 // fps, 5, 20, 30]
    assert np.flatnonzero(np.isnan(target.boxes[:, 0])).tolist() == [images - 1]


@pytest.mark.parametrize(
    ("option", "file", "hidden", "precision"),
    [
        ("uav123", "anno/UAV123/bike1.txt", ["NaN"] * 4, 1),
        ("tnl2k", "Man_video_01-Done/groundtruth.txt", [0] * 4, 0.75),
    ],
)
def test_a_hidden_target_counts_by_each_toolkits_rule(tmp_path, option, file, hidden, precision):
    write_rows(tmp_path / file, [BOX, BOX, hidden, BOX])
    benchmark = read_benchmark(option, tmp_path)
    truth = benchmark.targets[0].boxes
    scores = score_runs([(truth[[0] * 4], truth)], benchmark.rules).scores()
    assert (scores["success_rate_50"], scores["precision_20px"]) == (0.75, precision)
    assert benchmark.label.endswith(", altered")


def test_other_videos_in_the_layout_do_not_pass_for_the_benchmark(tmp_path):
    write_rows(tmp_path / "anno/UAV123/mine.txt", [BOX] * 3)
    assert read_benchmark("uav123", tmp_path).label == "custom videos (1)"


def test_a_root_one_folder_too_high_is_corrected(tmp_path):
    write_rows(tmp_path / "UAV123/anno/UAV123/bike1.txt", [BOX] * 3)
    with pytest.raises(SotlabError, match=f"Try benchmark.root={tmp_path}/UAV123$"):
        read_benchmark("uav123", tmp_path)


def test_a_users_table_makes_a_benchmark(tmp_path):
    write_rows(tmp_path / "anno/a.txt", [BOX] * 3)
    (table := tmp_path / "mine.csv").write_text(
        "Mine\nTarget; Attributes\n\nA; night rain\n;\nb;\n"
    )
    settings = [f"benchmark.table='{table}'", "benchmark.label=Mine"]
    benchmark = read_benchmark("dtb70", tmp_path, *settings)
    assert (benchmark.label, benchmark.targets[0].attributes) == (
        "Mine (1 of 2)",
        ("night", "rain"),
    )
    table.write_text("name;frames\na;3\n")
    with pytest.raises(SotlabError, match="not a table of targets"):
        read_benchmark("dtb70", tmp_path, *settings)
