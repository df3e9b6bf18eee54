"""Results in the trees of folders that toolkits leave."""

import numpy as np
import pytest

from tests.support import NO_REPORT, read_json, read_table, write_mat, write_rows

BOX, FAR = (10, 11, 20, 16), (200, 11, 20, 16)
TARGETS = {"uav123": ["car2", "bike1"], "dtb70": ["Car2", "BMX2"], "uavdt": ["S0101", "S0102"]}
UAV = ["benchmark=uav123", "benchmark.root=uav123"]


def held(frames):
    """A run of ten frames whose success rate is a tenth for each of `frames`."""
    return [BOX] * frames + [FAR] * (10 - frames)


@pytest.fixture(autouse=True)
def ground_truth(tmp_path):
    for benchmark, names in TARGETS.items():
        for name in names:
            suffix = "_gt" * (benchmark == "uavdt")
            write_rows(tmp_path / f"{benchmark}/anno/{name}{suffix}.txt", held(10))


def write_results(folder, benchmark, frames, name="{}.txt"):
    for target in TARGETS[benchmark]:
        write_rows(folder / name.format(target), held(frames))


def score(sotlab, tmp_path, *more):
    sotlab("task=score", *UAV, NO_REPORT, "output_dir=out", *more).succeeded()
    metrics = read_json(tmp_path / "out/metrics.json")
    return metrics["name"], metrics["success_rate_50"]


def test_pytrackings_repetitions_are_averaged_among_other_benchmarks_files(sotlab, tmp_path):
    for number, frames in enumerate((2, 4, 9)):
        folder = tmp_path / f"ATOM/default_{number:03d}"
        write_results(folder, "uav123", frames, "uav_{}.txt")
        write_results(folder, "dtb70", 10)
        write_rows(folder / "uav_car2_time.txt", [0.1] * 10)
    assert score(sotlab, tmp_path, "results=ATOM") == ("ATOM", pytest.approx(0.5))
    sotlab("task=score", "results=out", *UAV, NO_REPORT, "output_dir=again").succeeded()
    assert read_json(tmp_path / "again/metrics.json")["success_rate_50"] == pytest.approx(0.5)


def test_two_settings_of_a_tracker_are_not_averaged(sotlab, tmp_path):
    for name, frames in {"dimp18_000": 2, "dimp18_001": 4, "dimp50_000": 9}.items():
        write_results(tmp_path / "dimp" / name, "uav123", frames)
    sotlab("task=score", "results=dimp", *UAV).refused("dimp18, dimp50", "name=NAME")
    assert score(sotlab, tmp_path, "results=dimp", "name=DiMP18") == ("DiMP18", pytest.approx(0.3))


def test_the_folder_of_a_set_with_the_same_names_is_passed_over(sotlab, tmp_path):
    write_results(tmp_path / "all/UAV123@10fps/slow", "uav123", 2)
    write_results(tmp_path / "all/fast", "uav123", 5)
    assert score(sotlab, tmp_path, "results=all") == ("fast", 0.5)


def test_an_unfinished_repetition_is_not_dropped(sotlab, tmp_path):
    write_results(tmp_path / "mine/run_000", "uav123", 5)
    write_rows(tmp_path / "mine/run_001/car2.txt", held(5))
    sotlab("task=score", "results=mine", *UAV).refused("run_001", "bike1")


def test_a_code_and_polygons_are_read_on_any_benchmark(sotlab, tmp_path):
    corners = (10, 11, 30, 11, 30, 27, 10, 27)
    for name in TARGETS["uav123"]:
        write_rows(tmp_path / f"mine/{name}.txt", [1, *[corners] * 4, 0, *[FAR] * 4])
    assert score(sotlab, tmp_path, "results=mine") == ("mine", pytest.approx(0.6))


def test_eight_columns_that_are_no_corners_are_refused(sotlab, tmp_path):
    for name in TARGETS["uav123"]:
        write_rows(tmp_path / f"mine/{name}.txt", [(at, 1, *BOX, 0.9, 0) for at in range(10)])
    assert "is not a box" in sotlab("task=score", "results=mine", *UAV).err


def test_one_command_tabulates_three_trackers_on_three_benchmarks(sotlab, tmp_path, monkeypatch):
    for at, benchmark in enumerate(TARGETS):
        write_results(tmp_path / f"all/A/{benchmark.upper()}", benchmark, 9 - at)
        write_results(tmp_path / f"all/{benchmark}/B_tracking_result", benchmark, 6 - at)
        for name in TARGETS[benchmark] * (at < 2):
            write_mat(tmp_path / f"mats/{benchmark}/{name}_C.mat", held(3 - at))
            write_mat(tmp_path / f"mats/{benchmark}/{name}_D.mat", held(1))
        monkeypatch.setenv(f"SOTLAB_ROOT_{benchmark.upper()}", str(tmp_path / benchmark))
    monkeypatch.setattr("sotlab.report.score_sections.ScoreSections._attributes", lambda _: [])
    also = ["benchmark=uav123", "benchmark.also.dtb=dtb70", "benchmark.also.dt=uavdt"]
    runs = "runs=[all/A,all/uav123,all/dtb70,all/uavdt/B_tracking_result,mats]"
    done = sotlab("task=report", runs, *also, "report.max_targets=0", "output_dir=out").succeeded()
    table = {
        row.pop("Tracker"): [*row.values()] for row in read_table(tmp_path / "out", "benchmarks")
    }
    precisions = {name: [float(one or "nan") for one in row[1::2]] for name, row in table.items()}
    expected = {
        "A": [0.9, 0.8, 0.7],
        "B": [0.6, 0.5, 0.4],
        "C": [0.3, 0.2, np.nan],
        "D": [0.1, 0.1, np.nan],
    }
    np.testing.assert_equal(precisions, expected)
    assert "no results on UAVDT (2 of 50), altered for C, D" in done.out
    assert r"A & $\mathbf{0.857}$" in (tmp_path / "out/report/tables/benchmarks.tex").read_text()


def test_the_affine_results_of_ivt_and_its_heirs_are_read(sotlab, tmp_path):
    warp = (20.4, 19.3, 20 / 32, 0, 0, 16 / 8)
    for name in TARGETS["uav123"]:
        rows = [warp] * 7 + [(90, 90, *warp[2:])] * 3
        write_mat(tmp_path / f"ivt/{name}_IVT.mat", rows, type="ivtAff", tmplsize=[32, 8])
    assert score(sotlab, tmp_path, "results=ivt") == ("ivt", pytest.approx(0.7))
    assert read_json(tmp_path / "out/metrics.json")["success_auc"] == pytest.approx(0.7 * 20 / 21)


@pytest.mark.parametrize("names", [("net_256", "net_384"), ("epoch_010", "epoch_020")])
def test_numbers_that_do_not_count_up_name_trackers(sotlab, tmp_path, names):
    for name in names:
        write_results(tmp_path / "all" / name, "uav123", 5)
    sotlab("task=score", "results=all", *UAV).refused(", ".join(names))


def test_repetitions_on_otb_have_no_export(sotlab, tmp_path):
    write_rows(tmp_path / "otb/Deer/groundtruth_rect.txt", [BOX] * 71)
    for number, box in enumerate((BOX, FAR)):
        write_rows(tmp_path / f"mine/run_00{number}/Deer.txt", [BOX, *[box] * 70])
    where = ["benchmark=otb", "benchmark.root=otb", NO_REPORT, "output_dir=out"]
    assert "Averaged" in sotlab("task=score", "results=mine", *where).succeeded().out
    assert read_json(tmp_path / "out/metrics.json")["success_rate_50"] == pytest.approx(72 / 142)
    assert not (tmp_path / "out/got10k").exists()


@pytest.fixture
def report(sotlab, monkeypatch):
    """On two benchmarks that share the target bike1."""
    monkeypatch.setattr("sotlab.report.score_sections.ScoreSections.blocks", lambda *_, **__: [])
    also = ["benchmark.also.long=uav20l", "benchmark.also.long.root=uav123"]
    return lambda runs: sotlab(
        "task=report", runs, *UAV, *also, "report.max_targets=0", "output_dir=both"
    )


def test_benchmarks_that_share_targets_keep_their_own_scores(report, sotlab, tmp_path):
    write_rows(tmp_path / "uav123/anno/car1.txt", held(10))
    for name in ("bike1", "car1"):
        write_rows(tmp_path / f"all/A/uav20l/{name}.txt", held(2))
    write_results(tmp_path / "all/A/uav123", "uav123", 9)
    write_results(tmp_path / "B", "uav123", 6)
    sotlab("task=score", "results=B", *UAV, NO_REPORT, "output_dir=all/run").succeeded()
    report("runs=[all]").succeeded()
    rows = {
        row.pop("Tracker"): [*row.values()][1::2]
        for row in read_table(tmp_path / "both", "benchmarks")
    }
    assert rows == {"A": ["0.9", "0.2"], "B": ["0.6", ""]}


def test_a_few_results_in_a_benchmarks_own_folder_are_not_taken_for_none(report, tmp_path):
    write_rows(tmp_path / "A/uav123/car2.txt", held(5))
    report("runs=[A]").refused("no result for 1 of the 2 targets: bike1")
