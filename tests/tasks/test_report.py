import shutil

import numpy as np
import pytest

from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    REPOSITORY,
    Page,
    read_json,
    read_table,
    write_otb,
    write_rows,
)

ODD_NAME = "<b>=1+1"
BRIEF = "report.max_targets=0"
OTB = ["benchmark=otb", "benchmark.root=otb"]


def truth(frames=14):
    return [[10 + row % 7, 11, 20, 16] for row in range(frames)]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A perfect tracker on six targets, beside one that loses each of five at frame 3."""
    folder = tmp_path_factory.mktemp("compared")
    for video in "ABCDEF":
        write_otb(folder / "otb", video, range(1, 15))
        write_rows(folder / f"_$good$/{video}.txt", truth())
        write_rows(folder / f"{ODD_NAME}/{video}.txt", truth(2) + [[40, 30, 9, 9]] * 12)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        score = ["task=score", *OTB, NO_REPORT]
        assert call_main([*score, "results=_$good$", "output_dir=scored/1"]) == 0
        five = "benchmark.targets=[A,B,C,D,E]"
        assert call_main([*score, f"results={ODD_NAME}", five, "output_dir=scored/2"]) == 0
        assert (
            call_main(["task=report", "runs=[scored]", "report.max_targets=1", "output_dir=out"])
            == 0
        )
    return folder / "out"


def test_trackers_are_compared_on_the_same_targets_only(compared):
    first, second = read_table(compared, "ope-scores")
    assert (first["Tracker"], second["Tracker"]) == ("_$good$", ODD_NAME)
    assert float(second["Success AUC"]) == pytest.approx(20 / 21 * 2 / 14)
    assert float(second["Behind the first, high"]) == pytest.approx(-20 / 21 * 12 / 14)
    assert [row["Target"] for row in read_table(compared, "ope-targets-success-auc")] == [*"ABCDE"]
    assert "leaves out 1 of _$good$'s" in Page(compared).text
    assert f"It is ahead of {ODD_NAME}." in Page(compared).text


def test_each_failure_has_its_frame(compared):
    failures = [tuple(row.values()) for row in read_table(compared, "ope-failures")]
    assert failures == [(target, ODD_NAME, "3", "never", "12") for target in "ABCDE"]


def test_the_page_stands_alone_and_names_stay_text(compared):
    page = Page(compared)
    assert ODD_NAME in page.texts
    assert {"b", "script", "link"}.isdisjoint(tag for tag, _ in page.elements)
    links = [one[key] for _, one in page.elements for key in ("src", "href") if key in one]
    anchors = {f"#{one['id']}" for _, one in page.elements if "id" in one}
    assert all(link.startswith("data:image/") or link in anchors for link in links)
    assert str(compared.parent) not in page.text


def test_every_figure_and_table_is_also_a_file(compared):
    pictures = Page(compared).pictures
    assert pictures == [
        *("ope-success", "ope-precision", "ope-normalised-precision"),
        *("ope-a-frames", "ope-a-key-frames", "ope-a-failures"),
    ]
    for suffix, start in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        for name in pictures:
            assert (compared / f"report/figures/{name}.{suffix}").read_bytes().startswith(start)
    tables = sum(tag == "table" for tag, _ in Page(compared).elements)
    for suffix in ("csv", "md", "tex"):
        assert len(list(compared.glob(f"report/tables/*.{suffix}"))) == tables


def test_a_training_run_ends_with_its_report(trained):
    page, (row,) = Page(trained), read_table(trained, "ope-scores")
    assert {"training-siamfc", "samples-siamfc", "ope-scene01-responses-siamfc"} <= set(
        page.pictures
    )
    assert "The benchmark played no part in that choice" in page.text
    assert float(row["Success AUC"]) == pytest.approx(
        read_json(trained / "metrics.json")["success_auc"]
    )


def test_one_seed_with_two_results_is_shown_twice_and_with_one_result_once(
    sotlab, trained, tmp_path
):
    for name in ("sweep/0", "sweep/1", "sweep/2"):
        shutil.copytree(trained, tmp_path / name, ignore=shutil.ignore_patterns("report*", "wandb"))
    (tmp_path / "sweep/2/metrics.json").unlink()
    shutil.copytree(tmp_path / "sweep/0", tmp_path / "sweep/3")
    write_rows(tmp_path / "sweep/1/boxes/Scene01.txt", [[9, 9, 9, 9]] * 6)
    finished = sotlab("task=report", "runs=[sweep,sweep/1]", BRIEF, "output_dir=out").succeeded()
    assert "have not finished: 2" in finished.out
    names = [row["Tracker"] for row in read_table(tmp_path / "out", "ope-scores")]
    assert names == ["siamfc (0)", "siamfc (1)"]


def test_protocols_and_other_ground_truth_get_sections_of_their_own(sotlab, tmp_path):
    write_rows(tmp_path / "ope/A.txt", truth())
    for number in range(12):
        write_rows(tmp_path / f"sre/A/{number}.txt", truth())
    for run, shift, protocol in (("s", 0, "sre"), ("x", 0, "ope"), ("y", 1, "ope")):
        write_rows(tmp_path / "otb/A/groundtruth_rect.txt", np.array(truth()) + shift)
        settings = [f"results={protocol}", f"benchmark.protocol={protocol}", f"name={run}"]
        sotlab("task=score", *OTB, *settings, NO_REPORT, f"output_dir=runs/{run}").succeeded()
    shutil.rmtree(tmp_path / "otb")
    sotlab("task=report", "runs=runs", "output_dir=out").succeeded()
    tables = [read_table(tmp_path / "out", f"{one}-scores") for one in ("ope1", "ope2", "sre")]
    assert [[row["Tracker"] for row in table] for table in tables] == [["x"], ["y"], ["s"]]
    assert "were not at hand" in Page(tmp_path / "out").text


class TestARunFromVersion01:
    @pytest.fixture(autouse=True)
    def old_run(self, tmp_path):
        shutil.copytree(REPOSITORY / "tests/fixtures/run-0.1", tmp_path / "old")
        write_otb(tmp_path / "otb", "A")
        write_otb(tmp_path / "otb", "B", range(1, 7))

    def test_it_is_reported_whole(self, sotlab, tmp_path):
        sotlab("task=report", "runs=old", "report.max_targets=1", "output_dir=out").succeeded()
        stored, (row,) = (
            read_json(tmp_path / "old/metrics.json"),
            read_table(tmp_path / "out", "ope-scores"),
        )
        assert float(row["Success AUC"]) == pytest.approx(stored["success_auc"])
        assert float(row["fps"]) == stored["fps"]
        assert {"training-siamfc", "ope-b-key-frames"} <= set(Page(tmp_path / "out").pictures)

    def test_its_benchmark_can_be_named_again_but_not_swapped(self, sotlab, tmp_path):
        (tmp_path / "otb").rename(tmp_path / "moved")
        report = ["task=report", "runs=old", BRIEF]
        sotlab(*report).refused("benchmark=otb benchmark.root=DIR")
        sotlab(*report, "benchmark=otb", "benchmark.root=moved").succeeded()
        write_rows(tmp_path / "moved/A/groundtruth_rect.txt", [[30, 20, 20, 16]] * 4)
        sotlab(*report, "benchmark=otb", "benchmark.root=moved").refused("that it was scored on")

    def test_a_relative_root_is_found_from_another_folder(self, sotlab, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path / "otb/A")
        sotlab("task=report", "runs=../../old", BRIEF).succeeded()

    def test_no_stored_target_is_called(self, sotlab, tmp_path):
        config = tmp_path / "old/config.yaml"
        text = config.read_text()
        assert "sotlab.datasets.otb.read_otb" in text
        config.write_text(text.replace("sotlab.datasets.otb.read_otb", "sys.exit"))
        sotlab("task=report", "runs=old", BRIEF).succeeded()


@pytest.mark.parametrize(
    ("file", "content", "phrase"),
    [
        ("metrics.json", "{", "metrics.json is damaged"),
        ("metrics.json", '{"format_version": 9}', "Upgrade sotlab"),
        ("metrics.json", '{"format_version": 1}', "damaged or incomplete"),
        ("benchmark.npz", "", "benchmark.npz is damaged"),
        ("boxes/A.txt", "1,1,1,1", "1 rows for 14 frames"),
    ],
)
def test_a_damaged_run_is_named(sotlab, compared, tmp_path, file, content, phrase):
    shutil.copytree(compared.parent / "scored/1", tmp_path / "run")
    (tmp_path / "run" / file).write_text(content)
    sotlab("task=report", "runs=[run]").refused(phrase)


def test_targets_that_a_named_benchmark_loses_are_named(sotlab, compared, tmp_path):
    shutil.copytree(compared.parent / "otb", tmp_path / "otb")
    write_rows(tmp_path / "otb/C/groundtruth_rect.txt", np.array(truth()) + 1)
    runs = f"runs={compared.parent / 'scored/1'}"
    sotlab("task=report", runs, *OTB, BRIEF, "output_dir=out").succeeded()
    assert "other ground truth there: C." in Page(tmp_path / "out").text


def test_a_report_is_never_overwritten(sotlab, compared):
    runs = f"runs={compared.parent / 'scored'}"
    sotlab("task=report", runs, f"output_dir={compared}").refused("exists already")


def test_published_boxes_are_scored_on_the_way(sotlab, real_data, tmp_path):
    published = real_data / "otb-reference/published"
    runs = f"runs=[{published}/KCF,{published}/SiamFC,{published}/SRDCF]"
    benchmark = ["benchmark=paper10", f"benchmark.root={real_data}/otb-reference/groundtruth"]
    sotlab("task=report", runs).refused("holds no run of sotlab")
    sotlab("task=report", runs, *benchmark, BRIEF, "output_dir=out").succeeded()
    rows = {
        row["Target"]: row for row in read_table(tmp_path / "out", "ope-targets-success-rate-50")
    }
    rates = [100 * float(rows["ClifBar"][name]) for name in ("SiamFC", "SRDCF", "KCF")]
    assert rates == pytest.approx([30.72, 44.06, 30.08], abs=0.02)  # Zhang and Zhong's Table 2.
    assert len(read_table(tmp_path / "out", "ope-attributes-success-auc")) == 11
    assert {"ope-success-occ", "ope-precision-occ"} <= set(Page(tmp_path / "out").pictures)
