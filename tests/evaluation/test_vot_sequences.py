"""VOT's own sequences and results. benchmarks/vot_peer.py gave vot-toolkit's figures."""

import struct

import cv2
import numpy as np
import pytest

import sotlab
from sotlab.core.region_files import read_regions
from sotlab.evaluation.protocols import plan
from sotlab.evaluation.runner import run_tracker
from tests.support import NO_REPORT, read_benchmark, read_json, read_table, write_frames, write_rows

LENGTHS = {"a": 70, "b": 130, "c": 160}
RESETS = ["benchmark=vot2018", "benchmark.table=null"]
SHORT_EAO = "benchmark.eao_lengths=[20,140]"


def region(kind, box, angle):
    """A row of VOT's for a turned rectangle."""
    corners = cv2.boxPoints((box[:2] + box[2:] / 2, box[2:], angle))
    if kind == "polygon":
        return corners.ravel().round(2)
    if kind == "box":
        return box.round(2)
    pixels = cv2.fillPoly(np.zeros((60, 80), np.uint8), [corners.astype(np.int32)], 1)[3:, 2:]
    edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=0, append=0))
    return ["m2", 3, 78, 57, *np.diff(edges, prepend=0)]


def write_sequences(root, kind):
    """Targets turn and partly leave the frame. Return their boxes before the turn."""
    rng, paths = np.random.default_rng(0), {}
    for name, frames in LENGTHS.items():
        corners = [32, 22] + [38, 12] * np.sin(np.arange(frames)[:, None] / rng.uniform(9, 30, 2))
        paths[name] = boxes = np.hstack([corners, rng.uniform(14, 20, (frames, 2))])
        rows = [region(kind, one, 3 * at) for at, one in enumerate(boxes)]
        write_rows(root / name / "groundtruth.txt", rows)
        write_rows(root / name / "sequence", ["width=80", "height=60"])
        write_rows(
            root / name / "anchor.value", [{0: 1, 9: 1, 60: -1}.get(at, 0) for at in range(frames)]
        )
        write_rows(root / name / "occlusion.tag", [0, int(name == "b")])
    return paths


def tracked(kind, boxes, rng):
    noisy = boxes + rng.normal(size=boxes.shape)
    noisy[rng.integers(1, 2 * len(boxes)) :][:15, 1] -= 25
    return [1, *(region(kind, one, 10) for one in noisy[1:])]


def scores(sotlab, tmp_path, *settings):
    where = ["results=results", "benchmark.root=vot", "output_dir=out"]
    sotlab("task=score", *settings, *where).succeeded()
    return read_json(tmp_path / "out/metrics.json")


@pytest.mark.parametrize(
    ("truth", "given", "expected"),
    [
        ("polygon", "box", (0.458442956, 0.711743641, 0.639976292)),
        ("mask", "box", (0.456712233, 0.708135662, 0.639976292)),
        ("mask", "mask", (0.465889186, 0.722728600, 0.639976292)),
        ("box", "polygon", (0.500842327, 0.773254927, 0.639976292)),
    ],
)
def test_multistart_from_the_challenges_anchors(sotlab, tmp_path, truth, given, expected):
    rng = np.random.default_rng(1)
    for name, boxes in write_sequences(tmp_path / "vot/sequences", truth).items():
        for anchor, clip in {0: boxes, 9: boxes[9:], 60: boxes[60::-1]}.items():
            file = tmp_path / f"results/baseline/{name}/{name}_{anchor:08d}.txt"
            write_rows(file, tracked(given, clip, rng))
    found = scores(sotlab, tmp_path, "benchmark=vot2020", SHORT_EAO, NO_REPORT)
    assert (found["eao"], found["accuracy"], found["robustness"]) == pytest.approx(
        expected, abs=1e-8
    )
    assert (found["benchmark"], list(found["attributes"])) == ("VOT2020 (3 of 60)", ["occlusion"])


def write_resets(tmp_path, tracker="results", seed=1):
    rng = np.random.default_rng(seed)
    for name, boxes in write_sequences(tmp_path / "vot", "polygon").items():
        for repetition, failures in enumerate(([12 + seed], [20, 67]), start=1):
            rows = tracked("polygon", boxes, rng)
            for at in failures * (name != "b"):
                rows[at : at + 6] = [2, 0, 0, 0, 0, 1][: len(rows) - at]
            write_rows(tmp_path / f"{tracker}/baseline/{name}/{name}_{repetition:03d}.txt", rows)


def test_runs_with_resets_are_scored_stored_and_ranked_by_eao(sotlab, tmp_path):
    write_resets(tmp_path)
    write_resets(tmp_path, "other", seed=30)
    found = scores(sotlab, tmp_path, *RESETS, SHORT_EAO, NO_REPORT)
    expected = (0.429967404, 0.717162925, 0.958333333)
    assert (found["eao"], found["accuracy"], found["failures"]) == pytest.approx(expected, abs=1e-7)
    assert found["failure_rate"] == pytest.approx(100 * 3 / 360)

    benchmark = [*RESETS, "benchmark.root=vot", SHORT_EAO]
    sotlab(
        "task=report", "runs=[out,other]", *benchmark, "report.max_targets=0", "output_dir=both"
    ).succeeded()
    first, second = read_table(tmp_path / "both", "reset-scores")
    assert float({one["Tracker"]: one for one in (first, second)}["results"]["EAO"]) == found["eao"]
    assert float(second["Behind the first"]) == pytest.approx(
        float(second["EAO"]) - float(first["EAO"])
    )


def test_a_run_with_resets_never_passes_for_one_without(sotlab, tmp_path):
    write_resets(tmp_path)
    where = ["task=score", "results=results", "benchmark.root=vot", *RESETS]
    assert "codes for failures and resets" in sotlab(*where, "benchmark.protocol=ope").err
    for file in tmp_path.glob("results/baseline/a/*"):
        write_rows(file, [(30, 20, 15, 15)] * LENGTHS["a"])
    sotlab(*where).refused("is no run with resets")


def test_long_term_scores(sotlab, tmp_path):
    rng = np.random.default_rng(1)
    for name, boxes in write_sequences(tmp_path / "vot", "box").items():
        is_absent = np.arange(len(boxes)) // 20 == 2
        write_rows(
            tmp_path / f"vot/{name}/groundtruth.txt", np.where(is_absent[:, None], np.nan, boxes)
        )
        file = tmp_path / f"results/longterm/{name}/{name}_001.txt"
        write_rows(file, tracked("box", boxes, rng))
        levels = (rng.random(len(boxes)) - 0.7 * is_absent).round(2)
        write_rows(file.with_name(f"{name}_001_confidence.value"), ["", *levels[1:]])
    found = scores(
        sotlab, tmp_path, "benchmark=vot", "benchmark.protocol=ope", "report.max_targets=0"
    )
    *own, _ = found["long_term"].values()
    assert own == pytest.approx((0.751776219, 0.735793663, 0.768468523), abs=1e-8)
    (row,) = read_table(tmp_path / "out", "ope-long-term")
    assert float(row["F-score"]) == own[0]
    again = ["results=out", "benchmark.root=vot", "benchmark.protocol=ope", "output_dir=again"]
    sotlab("task=score", "benchmark=vot", *again, NO_REPORT).succeeded()
    assert read_json(tmp_path / "again/metrics.json")["long_term"] == found["long_term"]


class Still(sotlab.Tracker):
    def init(self, image, box):
        self.box = box

    def update(self, image):
        return sotlab.Estimate(self.box, 1.0)


def test_a_tracker_is_started_again_five_frames_after_it_loses_all_overlap(tmp_path):
    write_frames(tmp_path / "a/color", 14)
    write_rows(tmp_path / "a/groundtruth.txt", [(4 * at, 5, 10, 10) for at in range(14)])
    runs = plan(read_benchmark("vot", tmp_path), "reset")
    (trajectory,) = run_tracker(Still(), runs, seed=0)
    early, late = "0.0,5.0,10.0,10.0", "32.0,5.0,10.0,10.0"
    assert trajectory.regions.tolist() == ["1", early, early, *"200001", late, late, *"200"]


def test_the_binary_form_reads_as_the_text(tmp_path):
    parts = [
        struct.pack("<hI", 1, 4),
        struct.pack("<BI", 0, 1),
        struct.pack("<B4f", 1, 1.5, 2, 3, 4),
        struct.pack("<BH6f", 2, 3, 0, 0, 4, 1, 2, 5),
        struct.pack("<BhhHHH3H", 3, 7, 8, 3, 2, 3, 1, 4, 1),
    ]
    (file := tmp_path / "a.bin").write_bytes(b"".join(parts))
    rows, boxes = read_regions(file)
    assert (rows[0], rows[3]) == ("1", "m7,8,3,2,1,4,1")
    assert boxes[1:].tolist() == [[1.5, 2, 3, 4], [0, 0, 4, 5], [7, 8, 3, 2]]
    file.write_bytes(b"".join(parts)[:-1])
    with pytest.raises(sotlab.SotlabError, match="damaged"):
        read_regions(file)


@pytest.mark.parametrize(
    "row", ["7", "1,2,3", "1,2,3,4,5", "m1,2,3,3,5,9", "m0,0,99999,99999,1,1", "0,0,9e9,0,5,5"]
)
def test_a_row_that_is_no_region_is_refused(tmp_path, row):
    (file := tmp_path / "a.txt").write_text(f"1\n{row}\n")
    with pytest.raises(sotlab.SotlabError, match="line 2"):
        read_regions(file)


def test_decimal_commas_are_not_taken_for_more_corners(tmp_path):
    (file := tmp_path / "a.txt").write_text("1,5;2,5;9;2,5;9;8;1,5;8\n")
    assert read_regions(file).boxes.tolist() == [[1.5, 2.5, 7.5, 5.5]]


def test_another_years_sequences_are_refused(tmp_path):
    write_rows(tmp_path / "agility/groundtruth.txt", [(1, 2, 3, 4)] * 3)
    assert read_benchmark("vot2019", tmp_path).label == "VOT2019 (1 of 60)"
    with pytest.raises(sotlab.SotlabError, match="agility, which VOT2018 lacks"):
        read_benchmark("vot2018", tmp_path)
