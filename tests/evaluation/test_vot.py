from pathlib import Path

import numpy as np
import pytest

from sotlab.core.sequence import Sequence
from sotlab.datasets.plain import read_plain_benchmark
from sotlab.evaluation.anchors import with_anchors
from sotlab.evaluation.pixel_overlaps import pixel_overlaps
from sotlab.evaluation.protocols import plan
from sotlab.evaluation.vot import vot_run
from tests.support import read_json, read_table, write_image, write_rows

# benchmarks/vot_peer.py gave these with vot-toolkit 0.9.0, for the run of the test below.
TOOLKIT = {"eao": 0.425926917, "accuracy": 0.746108008, "robustness": 0.725004844}


def write_videos_and_results(folder):
    """Targets leave the frame or are absent, and boxes are noisy, missing or lost for a while."""
    rng = np.random.default_rng(0)
    write_image(picture := folder / "frame.jpg", np.zeros((48, 64, 3), np.uint8))
    for name, frames in zip("abcde", (60, 130, 201, 340, 800), strict=True):
        centres = [28, 20] + [34, 12] * np.sin(np.arange(frames)[:, None] / rng.uniform(9, 30, 2))
        truth = np.hstack([centres, rng.uniform(12, 18, (frames, 2))])
        truth[frames // 3 :][:12] = np.nan
        write_rows(folder / f"videos/{name}/groundtruth.txt", truth)
        for number in range(frames):
            (folder / f"videos/{name}/{number:04d}.jpg").symlink_to(picture)
    for run in plan(with_anchors(read_plain_benchmark(folder / "videos")), "multistart"):
        truth, name = run.sequence.boxes, run.sequence.name
        boxes = np.nan_to_num(truth, nan=9) + rng.normal(size=truth.shape)
        boxes[rng.integers(1, 2 * len(boxes)) :][: rng.choice([9, 10, 99]), 1] -= 25
        boxes[rng.integers(1, len(boxes))] = np.nan
        write_rows(folder / f"results/{name}/{name}_{run.number + 1:03d}.txt", boxes)


def test_accuracy_robustness_and_eao_equal_the_toolkits(sotlab, tmp_path):
    write_videos_and_results(tmp_path)
    benchmark = ["benchmark=plain", "benchmark.root=videos", "benchmark.protocol=multistart"]
    sotlab(
        "task=score", "results=results", *benchmark, "report.max_targets=1", "output_dir=out"
    ).succeeded()
    metrics = read_json(tmp_path / "out/metrics.json")
    assert {key: metrics[key] for key in TOOLKIT} == pytest.approx(TOOLKIT, abs=1e-8)
    (row,) = read_table(tmp_path / "out", "multistart-scores")
    assert float(row["EAO, low"]) < float(row["EAO"]) < float(row["EAO, high"])
    assert float(row["EAO"]) == pytest.approx(metrics["eao"])


@pytest.mark.parametrize(
    ("missed", "absent", "progress"), [(9, [], 30), (10, [], 5), (19, [14], 30), (20, [14], 15)]
)
def test_ten_missed_frames_in_a_row_are_a_failure(missed, absent, progress):
    truth = np.tile([5.0, 5, 9, 9], (30, 1))
    boxes = truth.copy()
    boxes[5 : 5 + missed, 0], truth[absent] = 50, np.nan
    sequence = Sequence("A", Path(), np.empty(0, str), np.arange(30), truth)
    assert vot_run(pixel_overlaps(boxes, sequence), truth).progress == progress
