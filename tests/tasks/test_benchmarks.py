"""Several benchmarks in one run, and stored runs on further ones."""

import shutil

import numpy as np
import pytest
from scipy import stats

from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.methods.siamfc.tracker import SiamFCTracker
from tests.conftest import call_main
from tests.support import (
    NO_REPORT,
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_RUN_WITHOUT_VAE,
    Page,
    read_json,
    read_table,
    write_got10k,
    write_otb,
    write_plain,
)
from tests.wandb_files import of_kind, summary

TRAIN = [*TINY_RUN_WITHOUT_VAE, "augment.ratio=0", "trainer.max_epochs=1"]
KCF = ["task=evaluate", "tracker=kcf", NO_WANDB, "report.max_targets=0"]
BARE = [NO_WANDB, NO_REPORT, "report.max_targets=0"]


def also(name, kind, root):
    return [f"benchmark.also.{name}={kind}", f"benchmark.also.{name}.root={root}"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name in ("A", "B"):
        write_otb(root / "otb", name)
    for name in ("A", "C", "D"):
        write_plain(root / "own", name)
    write_got10k(root / "got", "val/GOT-10k_Val_000001")
    write_got10k(root / "got", "test/GOT-10k_Test_000001")
    return root


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("sweep")
    grid = ["loss=logistic,triplet", "seed=3,4,5", *also("own", "plain", data / "own")]
    assert call_main(["-m", *TRAIN, *BARE, *grid, f"output_dir={folder}"]) == 0
    return folder


def test_each_benchmark_is_scored_as_it_would_be_alone(sotlab, data, tmp_path):
    others = [*also("own", "plain", data / "own"), *also("got", "got10k", data / "got")]
    others += [*also("shifted", "otb", data / "otb"), "benchmark.also.shifted.protocol=sre"]
    others += [*also("test", "got10k", data / "got"), "benchmark.also.test.split=test"]
    sotlab(
        *KCF, "benchmark=otb", f"benchmark.root={data}/otb", *others, "output_dir=all"
    ).succeeded()
    assert (tmp_path / "all/evaluations/test/submission.zip").exists()
    (row,) = read_table(tmp_path / "all", "benchmarks")
    for kind, name, key, column in (
        ("otb", "otb", "success_auc", "Success AUC"),
        ("plain", "own", "success_auc", "Success AUC"),
        ("got10k", "got", "ao", "AO"),
    ):
        alone = [f"benchmark={kind}", f"benchmark.root={data / name}", f"output_dir={name}"]
        sotlab(*KCF, NO_REPORT, *alone).succeeded()
        expected = read_json(tmp_path / name / "metrics.json")
        within = tmp_path / "all" / (f"evaluations/{name}" if kind != "otb" else "")
        assert read_json(within / "metrics.json")["targets"] == expected["targets"]
        assert float(row[f"{expected['benchmark']}: {column}"]) == expected[key]
    assert read_json(tmp_path / "all/evaluations/shifted/metrics.json")["protocol"] == "sre"


def test_overlapping_benchmarks_keep_their_own_columns(sotlab, data, tmp_path):
    part = [*also("part", "plain", data / "own"), "benchmark.also.part.targets=[C]"]
    command = [*KCF, "benchmark=plain", f"benchmark.root={data}/own", *part]
    sotlab("-m", *command, "tracker=kcf,srdcf", NO_REPORT, "output_dir=out").succeeded()
    rows = read_table(tmp_path / "out", "benchmarks")
    assert [row["Tracker"] for row in rows] == ["kcf", "srdcf"]
    assert all(
        row["own (3 of 3): Success AUC"] and row["own (1 of 3): Success AUC"] for row in rows
    )
    assert "3 targets together" in Page(tmp_path / "out").text


def test_a_training_scores_its_best_weights_on_each_in_one_wandb_run(sotlab, data, tmp_path):
    own = ["benchmark=plain", f"benchmark.root={data}/own"]
    sotlab(*TRAIN, *also("own", "plain", data / "own"), "output_dir=run").succeeded()
    sotlab("task=evaluate", "trained=run", *own, *BARE, "output_dir=again").succeeded()
    expected = read_json(tmp_path / "again/metrics.json")
    assert (
        read_json(tmp_path / "run/evaluations/own/metrics.json")["targets"] == expected["targets"]
    )
    assert summary(tmp_path / "run")["own/success_auc"] == expected["success_auc"]
    assert len(of_kind(tmp_path / "run", "run")) == 1


def test_a_finished_run_gains_a_benchmark_and_resumes_it(sotlab, data, tmp_path, monkeypatch):
    command = [*TRAIN, NO_WANDB, "output_dir=run"]
    sotlab(*command).succeeded()
    before, start, starts = (tmp_path / "run/metrics.json").read_bytes(), SiamFCTracker.start, []

    def stop_at_the_second(*arguments):
        starts.append(1)
        if len(starts) == 2:
            raise KeyboardInterrupt
        return start(*arguments)

    monkeypatch.setattr(SiamFCModule, "training_step", None)
    monkeypatch.setattr(SiamFCTracker, "start", stop_at_the_second)
    assert sotlab(*command, *also("own", "plain", data / "own")).code == 130
    sotlab(*command, *also("own", "plain", data / "own")).succeeded()
    assert len(starts) == 4
    assert len(read_json(tmp_path / "run/evaluations/own/metrics.json")["targets"]) == 3
    assert (tmp_path / "run/metrics.json").read_bytes() == before
    sotlab(*command, *also("own", "otb", data / "otb")).refused("results on other videos")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["benchmark.also.own=plain"], "benchmark.also.own.root is not set"),
        (
            ["benchmark.also.own=plain", "benchmark.also.own.root=none"],
            "benchmark.also.own.root=none",
        ),
        (["benchmark.also.own=plian"], "Did you mean plain?"),
        (["benchmark.also=plain"], "benchmark.also.NAME=plain"),
        (["benchmark.also.val=generated"], "needs another name"),
        (["benchmark.also.Generated=generated"], "names that differ"),
        (
            ["benchmark.also.a=generated", "benchmark.also.a.starts=2"],
            "without protocol=multistart",
        ),
        (["benchmark.starts=2"], "benchmark.starts=2 means nothing"),
        (
            ["benchmark.protocol=multistart", "benchmark.max_run_frames=1"],
            "max_run_frames=1 is not valid",
        ),
        (["weights=last"], "weights=last means nothing"),
        (["trained=none"], "holds no finished training"),
    ],
)
def test_a_mistake_is_refused_before_any_work(sotlab, tmp_path, settings, message):
    sotlab(*KCF, *TINY_BENCHMARK, *settings, "output_dir=out").refused(message)
    assert not (tmp_path / "out").exists()


def test_training_on_a_further_benchmarks_videos_is_refused(sotlab, data, tmp_path):
    videos = ["data=plain", f"data.root={data}/own", *also("own", "plain", data / "own")]
    command = [one for one in TRAIN if not one.startswith(("data.v", "data.frames"))]
    sotlab(*command, *videos, "output_dir=out").refused("for evaluation only")
    assert not (tmp_path / "out").exists()


def scores(folder, loss, *evaluations):
    """The (seeds, targets) AUCs of an arm, from the files of its jobs."""
    return np.array(
        [
            [
                target["success_auc"]
                for name in evaluations
                for target in read_json(job / name / "metrics.json")["targets"].values()
            ]
            for job in sorted(folder.glob(f"loss={loss},*"))
        ]
    )


def test_a_sweep_pools_its_benchmarks_and_judges_by_multi_start_runs(sweep):
    baseline, row = read_table(sweep, "ope-arms")
    (effect,) = read_table(sweep, "ope-effects")
    measures = {
        ("Success AUC", "Difference"): (".", "evaluations/own"),
        ("Multi-start AUC", "Multi-start difference"): (
            "evaluations/generated-multistart",
            "evaluations/own-multistart",
        ),
    }
    for (mean, difference), names in measures.items():
        first, second = (scores(sweep, loss, *names) for loss in ("logistic", "triplet"))
        assert first.shape == (3, 5)
        assert float(baseline[mean]) == pytest.approx(first.mean())
        assert float(row[difference]) == pytest.approx((second - first).mean())
    assert effect["On videos like these, low"] == row["Multi-start difference, low"]
    assert effect["Success AUC under OPE"] == row["Difference"]
    first, second = (
        scores(sweep, loss, ".", "evaluations/own") for loss in ("logistic", "triplet")
    )
    error = stats.sem((second - first).mean(axis=1))
    assert float(effect["Detectable under OPE"]) == pytest.approx(
        error * stats.t.ppf([0.975, 0.8], 2).sum()
    )


def test_a_report_can_keep_benchmarks_apart_and_judge_by_ope(sotlab, sweep, tmp_path):
    settings = ["sweep.pool=false", "sweep.measure=benchmark", "report.max_targets=0"]
    sotlab("task=report", f"runs={sweep}", *settings, "output_dir=out").succeeded()
    baseline, _ = read_table(tmp_path / "out", "ope2-arms")
    assert float(baseline["Success AUC"]) == pytest.approx(
        scores(sweep, "logistic", "evaluations/own").mean()
    )
    assert "Multi-start AUC" not in baseline


def test_a_run_without_its_multi_start_runs_is_noted(sotlab, sweep, tmp_path):
    shutil.copytree(sweep, tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy/loss=triplet,seed=4/evaluations/own-multistart")
    finished = sotlab("task=report", "runs=copy", "report.max_targets=0", "output_dir=out")
    assert "rest on OPE" in finished.succeeded().out
    assert "Multi-start AUC" not in read_table(tmp_path / "out", "ope-arms")[0]


def test_a_stored_sweep_is_scored_on_more_videos_and_pooled_with_them(
    sotlab, sweep, data, tmp_path
):
    more = ["benchmark=otb", f"benchmark.root={data}/otb"]
    sotlab("task=evaluate", f"trained={sweep}", *more, *BARE, "output_dir=more").succeeded()
    rows = read_table(tmp_path / "more", "ope-arms")
    assert [(row["Arm"], len(row["Seeds"].split())) for row in rows] == [
        ("loss=logistic", 3),
        ("loss=triplet", 3),
    ]
    assert sorted(read_json(file)["seed"] for file in tmp_path.glob("more/*/run.json")) == [
        3,
        3,
        4,
        4,
        5,
        5,
    ]

    names = ["sweep.names.Ours=loss=triplet", "sweep.baseline=Ours", "report.max_targets=0"]
    finished = sotlab("task=report", f"runs=[{sweep},more]", *names, "output_dir=both").succeeded()
    assert "arms differ" not in finished.out
    ours, _ = read_table(tmp_path / "both", "ope-arms")
    earlier = float(read_table(sweep, "ope-arms")[1]["Multi-start AUC"])
    assert ours["Arm"] == "Ours"
    assert float(ours["Multi-start AUC"]) == pytest.approx(
        (5 * earlier + 2 * float(rows[1]["Multi-start AUC"])) / 7
    )


def test_a_tracker_setting_is_crossed_with_the_stored_arms(sotlab, sweep, tmp_path):
    jobs = ",".join(str(sweep / f"loss={loss},seed=3") for loss in ("logistic", "triplet"))
    command = ["-m", "task=evaluate", f"trained=[{jobs}]", *TINY_BENCHMARK, *BARE]
    sotlab(*command, "tracker.scales=3,1", "benchmark.protocol=sre", "output_dir=out").succeeded()
    assert [row["Arm"] for row in read_table(tmp_path / "out", "sre-arms")] == [
        f"loss={loss} tracker.scales={scales}"
        for loss in ("logistic", "triplet")
        for scales in (3, 1)
    ]


def test_a_run_of_0_4_can_be_scored_again(sotlab, tmp_path):
    stored = REPOSITORY / "tests/fixtures/release-0.4/run"
    command = ["task=evaluate", f"trained={stored}", *TINY_BENCHMARK, *BARE, "output_dir=out"]
    sotlab(*command, "seed=1").refused("trained= gives the seed")
    sotlab(*command, "benchmark.protocol=multistart", "benchmark.starts=2").succeeded()
    assert len(list(tmp_path.glob("out/boxes/*/*.txt"))) == 4


def test_a_larger_benchmark_adds_its_new_targets_and_no_arms(sotlab, tmp_path):
    sotlab("-m", *TRAIN, *BARE, "runtime=tuned,plain", "output_dir=first").succeeded()
    larger = ["benchmark.videos=3", "benchmark.frames=6"]
    sotlab("task=evaluate", "trained=first", *larger, *BARE, "output_dir=more").succeeded()
    sotlab(
        "task=report", "runs=[first,more]", "report.max_targets=0", "output_dir=both"
    ).succeeded()
    both, more = (read_table(tmp_path / name, "ope-arms") for name in ("both", "more"))
    assert [row["Arm"] for row in both] == ["runtime=tuned", "runtime=plain"]
    assert both[0] == more[0]
    assert "3 targets together" in Page(tmp_path / "both").text


def test_benchmarks_with_one_label_go_by_their_names(sotlab, tmp_path):
    twin = [
        f"benchmark.also.twin{one}" for one in ("=generated", ".seed=1", ".videos=2", ".frames=6")
    ]
    sotlab(*KCF, *TINY_BENCHMARK, *twin, "output_dir=out").succeeded()
    (row,) = read_table(tmp_path / "out", "benchmarks")
    assert {"generated videos (2): Success AUC", "twin: Success AUC"} <= set(row)


def test_short_names_may_have_signs_and_stand_for_part_of_an_arm(sotlab, tmp_path):
    names = [
        "sweep.names.w/o pad (v1.0)=tracker.window=2",
        "sweep.names.KCF+=tracker.window=3 seed=0",
    ]
    command = ["-m", *KCF, *TINY_BENCHMARK, NO_REPORT, "tracker.window=2,3"]
    sotlab(*command, *names, "output_dir=out").refused("sweep.names.KCF+: the sweep has no seed=0")
    names[1] = "sweep.names.KCF+=tracker.window=3 runtime=plain"
    sotlab(*command, "runtime=tuned,plain", *names, "output_dir=out").succeeded()
    assert [row["Arm"] for row in read_table(tmp_path / "out", "ope-arms")] == [
        "w/o pad (v1.0) runtime=tuned",
        "w/o pad (v1.0) runtime=plain",
        "tracker.window=3 runtime=tuned",
        "KCF+",
    ]


def test_two_ranks_score_a_benchmark_that_a_config_file_adds(sotlab, data, tmp_path):
    file = tmp_path / "mine/experiment/mine.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(
        "# @package _global_\ndefaults: [demo, {/benchmark@benchmark.also.own: plain}, _self_]\n"
        f"benchmark: {{also: {{own: {{root: {data}/own}}}}}}"
    )
    command = ["--config-dir", "mine", *TRAIN, NO_WANDB, "experiment=mine", "trainer.devices=2"]
    sotlab(*command, "output_dir=run").succeeded()
    own = ["benchmark=plain", f"benchmark.root={data}/own"]
    sotlab("task=evaluate", "trained=run", *own, *BARE, "output_dir=alone").succeeded()
    together, alone = (tmp_path / one / "metrics.json" for one in ("run/evaluations/own", "alone"))
    assert read_json(together)["targets"] == read_json(alone)["targets"]
