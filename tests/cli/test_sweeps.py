import errno
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from filelock import FileLock
from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra.plugins.sweeper import Sweeper

from sotlab.config.job import Job
from sotlab.core.digests import file_digest
from sotlab.methods.siamfc.module import SiamFCModule
from sotlab.sweeps.folder import job_name
from tests.conftest import call_main
from tests.support import (
    NO_WANDB,
    REPOSITORY,
    TINY_BENCHMARK,
    TINY_DATA,
    TINY_RUN,
    TINY_VAE,
    Page,
    read_json,
    read_table,
    write_rows,
)
from tests.wandb_files import history, of_kind, summary, values
from tests.wandb_server import keys_in, logged_keys, panels_of, sync

BRIEF = [*TINY_RUN, "trainer.max_epochs=1", "report.max_targets=0"]
SWEEP = ["-m", *BRIEF, NO_WANDB, "output_dir=sweep"]
ABLATION = ["augment.ratio=0,5", "vae.latent_dim=2,16", "seed=0,1,2", "benchmark.videos=5"]


@pytest.fixture
def trainings(monkeypatch):
    """One item for each run that trains. Training is stopped when it finds "stop" last."""
    seen = []

    def note(module):
        if seen and seen[-1] == "stop":
            seen.pop()
            raise KeyboardInterrupt
        seen.append("trained")

    monkeypatch.setattr(SiamFCModule, "on_train_start", note)
    return seen


@pytest.fixture(scope="module")
def ablation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ablation")
    assert call_main(["-m", *BRIEF, *ABLATION, f"output_dir={folder}"]) == 0
    return folder


def test_two_jobs_are_two_wandb_runs_in_one_group(sotlab, tmp_path):
    sotlab("-m", *BRIEF, "loss=logistic,triplet", "output_dir=sweep").succeeded()
    assert len(list(tmp_path.rglob("*.wandb"))) == 2
    for loss in ("logistic", "triplet"):
        folder = tmp_path / f"sweep/loss={loss}"
        (run,) = of_kind(folder, "run")
        config = values(run.config.update)
        assert (run.run_group, run.display_name) == ("sweep", f"sweep/loss={loss}")
        assert (config["swept"], config["choices"]["loss"]) == ({"loss": loss}, loss)
        assert (config["augment"]["ratio"], config["vae"]["steps"]) == (1, 2)
        assert (
            summary(folder)["best/success_auc"] == read_json(folder / "metrics.json")["success_auc"]
        )
        logged = {key for row in history(folder) for key in row}
        assert {"vae/kl", "vae/reconstruction", "vae/active_units", "vae/videos"} <= logged
        for name in ("pairs", "vae-samples", "vae-reconstructions", "vae-latent-plane"):
            assert f"pictures/{name}" in logged
            assert list(
                folder.glob(f"wandb/offline-run-*/files/media/images/pictures/{name}_*.png")
            )


def test_a_sweep_ends_with_each_arm_against_the_first(ablation):
    rows = read_table(ablation, "ope-arms")
    assert [(row["Arm"], row["Verdict"]) for row in rows] == [
        ("augment.ratio=0", "baseline"),
        ("augment.ratio=5 vae.latent_dim=2", "cannot tell"),
        ("augment.ratio=5 vae.latent_dim=16", "cannot tell"),
    ]
    means = [
        sum(read_json(file)["success_auc"] for file in ablation.glob(f"{arm},seed=?/metrics.json"))
        / 3
        for arm in ("augment.ratio=0,vae.latent_dim=2", "augment.ratio=5,vae.latent_dim=16")
    ]
    assert float(rows[0]["Success AUC"]) == pytest.approx(means[0])
    assert float(rows[2]["Difference"]) == pytest.approx(means[1] - means[0])
    assert float(rows[2]["Difference, low"]) < float(rows[2]["Difference, high"])
    plots = {"ope-arms-differences", "ope-arms-augment-ratio", "ope-arms-vae-latent-dim"}
    assert plots <= set(Page(ablation).pictures)


def test_the_summary_goes_to_wandb_in_the_sweeps_group(ablation):
    ((run,), (row,)) = of_kind(ablation, "run"), history(ablation)
    assert (run.run_group, run.job_type) == (ablation.name, "answer")
    assert {"answer/ope-arms", "answer/ope-effects", "pictures/ope-arms-augment-ratio"} <= set(row)
    (file,) = ablation.glob("wandb/offline-run-*/files/media/table/answer/ope-arms*.json")
    assert [row[-1] for row in read_json(file)["data"]] == ["baseline", *["cannot tell"] * 2]


def test_an_offline_sweep_gets_its_dashboard_once_it_is_synced(
    sotlab, ablation, wandb_server, tmp_path
):
    shutil.copytree(ablation, tmp_path / "copy", symlinks=True)
    sync(tmp_path / "copy", "wandb", *map(str, tmp_path.glob("copy/*/wandb")))
    sotlab("task=dashboard", f"wandb.group={ablation.name}").succeeded()
    runs = [run for run in wandb_server.runs.values() if run.fields["jobType"] == "train"]
    assert len({run.config["arm"] for run in runs}) == len(read_table(ablation, "ope-arms"))
    assert all("val/success_auc" in run.summary and "score" in run.summary for run in runs)
    workspace, _ = wandb_server.views.values()
    named = set().union(*map(keys_in, panels_of(workspace)))
    assert named <= logged_keys(wandb_server.runs.values())
    assert {"answer/ope-arms", "pictures/ope-arms-differences", "config:vae.latent_dim"} <= named


def test_latent_size_at_ratio_0_is_computed_once(ablation):
    records = {file.parent.name: read_json(file) for file in ablation.glob("*/run.json")}
    twins = {name: one["same_as"] for name, one in records.items() if "same_as" in one}
    name = "augment.ratio=0,vae.latent_dim={},seed={}".format
    assert twins == {name(16, seed): str(ablation / name(2, seed)) for seed in range(3)}
    for twin in twins:
        assert (ablation / twin / "checkpoints/best.ckpt").exists()
        assert "best/success_auc" in summary(ablation / twin)
        # Speeds never repeat, so an equal one shows that nothing was tracked again.
        file = "evaluations/generated-multistart/metrics.json"
        # The twin is scored from the stored boxes, whose origin of 1 can change the last bit.
        own, original = (
            json.loads(Path(run, file).read_text(), parse_float=lambda one: round(float(one), 9))
            for run in (ablation / twin, twins[twin])
        )
        assert own == original


def test_the_report_gives_the_answer_again_for_any_baseline(sotlab, ablation, tmp_path):
    settings = [f"runs={ablation}", "sweep.baseline=augment.ratio=5 vae.latent_dim=16"]
    sotlab("task=report", *settings, "report.max_targets=0", "output_dir=out").succeeded()
    ours, theirs = read_table(tmp_path / "out", "ope-arms"), read_table(ablation, "ope-arms")
    assert [row["Arm"] for row in ours] == [theirs[index]["Arm"] for index in (2, 0, 1)]
    assert float(ours[1]["Difference"]) == pytest.approx(-float(theirs[2]["Difference"]))


def test_another_sweep_can_take_over_runs(sotlab, ablation, trainings):
    settings = ["augment.ratio=0,5", "augment.positives=vae,blur", "vae.latent_dim=2"]
    sotlab(*SWEEP, *settings, "benchmark.videos=5", f"sweep.reuse={ablation}").succeeded()
    assert len(trainings) == 1


def test_a_sweep_may_be_named_like_one_of_its_values(sotlab, tmp_path):
    command = [one for one in SWEEP if one not in TINY_VAE]
    sotlab(*command, "augment.positives=blur", "seed=0,1", "output_dir=blur").succeeded()
    (arm,) = read_table(tmp_path / "blur", "ope-arms")
    assert len(arm["Seeds"].split()) == 2


def test_a_rerun_trains_only_what_had_not_finished(sotlab, tmp_path, trainings, monkeypatch):
    monkeypatch.setattr(SiamFCModule, "on_train_end", lambda _: trainings.append("stop"))
    stopped = sotlab(*SWEEP, "seed=0,1")
    assert stopped.code == 130
    assert stopped.err.endswith(f"repeat the command with output_dir={tmp_path / 'sweep'}\n")
    monkeypatch.setattr(SiamFCModule, "on_train_end", lambda _: None)
    first = (tmp_path / "sweep/seed=0/run.json").read_bytes()

    assert "mean of 3 seeds" in sotlab(*SWEEP, "seed=0,1,2").succeeded().out
    assert len(trainings) == 3
    assert (tmp_path / "sweep/seed=0/run.json").read_bytes() == first
    assert len(read_json(tmp_path / "sweep/seed=1/run.json")["resumed"]) == 1

    sotlab(*SWEEP, "seed=0,1", "optimizer.lr=0.5").refused("differs in optimizer.lr=0.5")
    sotlab(*SWEEP, "loss=logistic,triplet").refused("no longer sweeping seed")
    assert len(trainings) == 3


def test_seeds_can_be_added_to_a_sweep_that_had_none(sotlab, tmp_path, trainings):
    sotlab(*SWEEP, "loss=glob(*,exclude=pure*)").succeeded()
    sotlab(*SWEEP, "loss=glob(*,exclude=pure*)", "seed=range(2)").succeeded()
    rows = read_table(tmp_path / "sweep", "ope-arms")
    assert (len(trainings), [len(row["Seeds"].split()) for row in rows]) == (4, [2, 2])


def test_seeds_on_other_devices_are_one_arm_and_have_twins(sotlab, tmp_path, trainings):
    sotlab(*SWEEP, "seed=range(1)").succeeded()
    assert "mean of 2 seeds" in sotlab(*SWEEP, "seed=0,1", "trainer=cpu").succeeded().out
    sotlab(*SWEEP, "seed=0,1", "output_dir=other", "sweep.reuse=sweep").succeeded()
    assert len(trainings) == 2


def test_arms_made_with_an_edited_config_say_so(sotlab, tmp_path):
    file = tmp_path / "mine/experiment/mine.yaml"
    file.parent.mkdir(parents=True)
    text = "# @package _global_\ndefaults: [demo, _self_]\ntracker: {{window_weight: {}}}".format
    command = ["--config-dir", "mine", *SWEEP, "experiment=mine"]
    file.write_text(text(0.2))
    assert "arms differ" not in sotlab(*command, "data.max_videos=1,2").succeeded().out
    file.write_text(text(0.9))
    sotlab(*command, "data.max_videos=null,1,2,3").refused("window_weight (0.2, now 0.9)")
    assert not (tmp_path / "sweep/data.max_videos=3").exists()

    report = ["task=report", "runs=sweep", "report.max_targets=0"]
    sotlab(*report, "sweep.baseline=data.max_videos=null", "output_dir=out").succeeded()
    assert read_table(tmp_path / "out", "ope-arms")[0]["Arm"] == "data.max_videos=null"
    assert "the arms differ in tracker.window_weight." in Page(tmp_path / "out").text
    sotlab(*report, "sweep.baseline=data.max_videos=1 sed=0").refused("none of these arms")


def test_a_finished_job_on_other_videos_is_not_taken_for_done(sotlab, tmp_path):
    sotlab(*SWEEP, "cache_dir=cache").succeeded()
    (frame,) = tmp_path.glob("cache/generated/benchmark-*/Scene01/img/0001.jpg")
    shutil.copy(frame.with_name("0002.jpg"), frame)
    sotlab(*SWEEP, "cache_dir=cache").refused("differs in the benchmark's targets")


def test_a_job_that_another_process_runs_is_left_to_it(sotlab, tmp_path, trainings):
    with FileLock(tmp_path / "sweep/seed=0/.lock"):
        assert "left to it" in sotlab(*SWEEP, "seed=0,1").succeeded().out
    assert len(trainings) == 1


def test_a_failed_job_is_reported_and_the_others_run(sotlab, tmp_path):
    rates = "optimizer.lr=1e30,-1,0.01"
    finished = sotlab("-m", *BRIEF, rates, "output_dir=sweep")
    assert (finished.code, finished.err.count("Error: ")) == (1, 2)
    jobs = [tmp_path / f"sweep/optimizer.lr={rate}" for rate in ("1e+30", "0.01")]
    assert [of_kind(job, "exit")[0].exit_code for job in jobs] == [1, 0]
    assert "not finished: optimizer.lr=-1; optimizer.lr=1e+30" in Page(tmp_path / "sweep").text


def test_a_baseline_that_is_not_swept_is_refused_at_once(sotlab, tmp_path):
    sotlab(*SWEEP, "loss=logistic,triplet", "sweep.baseline=loss=tripled").refused("loss=triplet?")
    assert not (tmp_path / "sweep").exists()


def test_tracker_settings_are_tuned_on_held_out_videos_without_training(sotlab, trained, tmp_path):
    settings = [f"checkpoint={trained}/checkpoints/best.ckpt", "benchmark=held_out", *TINY_DATA]
    sweep = ["-m", "tracker.window_weight=0.1,0.9", "output_dir=sweep", "report.enabled=false"]
    sotlab("task=evaluate", *settings, *sweep, "report.max_targets=0").succeeded()
    job = tmp_path / "sweep/tracker.window_weight=0.9"
    assert read_json(job / "metrics.json")["benchmark"].startswith("held-out training videos")
    goal = yaml.safe_load((REPOSITORY / "sweeps/tracker.yaml").read_text())["metric"]["name"]
    assert summary(job)[goal] == read_json(job / "metrics.json")["success_auc"]
    assert len(read_table(tmp_path / "sweep", "ope-arms")) == 2


def test_any_values_give_distinct_folders_of_one_level():
    paths = ["/a/x/best.ckpt", "/a/y/best.ckpt", "../..", "é" * 300]
    names = [job_name({"checkpoint": path}) for path in paths]
    assert len(set(names)) == 4
    assert all("/" not in name and len(name.encode()) < 255 for name in names)


@pytest.mark.parametrize(
    "file", sorted((REPOSITORY / "sweeps").glob("*.yaml")), ids=lambda f: f.name
)
class TestASweepFile:
    @pytest.mark.parametrize("end", [0, -1])
    def test_it_composes_with_an_agents_arguments(self, sotlab, file, end):
        sweep = yaml.safe_load(file.read_text())
        fixed = [
            word.replace("${envvar:", "/").rstrip("}") for word in sweep["command"] if "=" in word
        ]
        drawn = {
            key: (one.get("values") or [one["min"], one["max"]])[end]
            for key, one in sweep["parameters"].items()
        }
        swept = [f"{key}={value}" for key, value in drawn.items()]
        assert sweep["command"][-1] == "${args_no_hyphens}"
        config = yaml.safe_load(sotlab(*fixed, *swept, "--cfg", "job").succeeded().out)
        assert config["data"]["root"] == "/DATA_ROOT"
        for key, value in drawn.items():
            group, _, name = key.partition(".")
            assert not name or config[group][name] == value

    def test_its_hydra_version_launches_as_a_multirun(self, sotlab, file, monkeypatch):
        jobs = []
        run, launch = Job.run, BasicLauncher.launch

        def launch_first(launcher, overrides, initial_job_idx):
            """Composing each of a hundred jobs takes minutes, so the others are only read."""
            returned = launch(launcher, overrides[:1], initial_job_idx)
            every = [dict(word.split("=", 1) for word in words) for words in overrides[1:]]
            jobs.extend({key: yaml.safe_load(one[key]) for key in jobs[0]} for one in every)
            return returned

        monkeypatch.setattr(BasicLauncher, "launch", launch_first)
        monkeypatch.setattr(Sweeper, "validate_batch_is_legal", lambda *_: None)
        monkeypatch.setattr(
            Job, "run", lambda job: jobs.append(job.sweep.values) if job.sweep else run(job)
        )
        # The plan times a job unless it is tiny.
        tiny = [*TINY_DATA, *TINY_BENCHMARK, "data.pairs_per_epoch=8"]
        sotlab(f"sweep={file.stem}", *tiny).succeeded()
        parameters = yaml.safe_load(file.read_text())["parameters"]
        assert set(jobs[0]) <= set(parameters)
        for key in jobs[0]:
            tried, space = {job[key] for job in jobs}, parameters[key]
            if "values" in space:
                assert set(space["values"]) <= tried
            else:
                assert space["min"] <= min(tried) < max(tried) <= space["max"]


def test_a_swept_groups_own_settings_reach_each_job(sotlab, tmp_path):
    write_rows(tmp_path / "otb/Deer/groundtruth_rect.txt", [[5, 5, 9, 9]] * 71)
    write_rows(tmp_path / "mine/Deer.txt", [[5, 5, 9, 9]] * 71)
    command = ["-m", "task=score", "results=mine", "benchmark=otb2013,otb100", "benchmark.root=otb"]
    command += ["benchmark.targets=[Deer]", "report.enabled=false", "report.max_targets=0"]
    sotlab(*command, "output_dir=sweep").succeeded()
    labels = {read_json(file)["benchmark"] for file in tmp_path.glob("sweep/*/metrics.json")}
    assert labels == {"OTB-2013 (1 of 51)", "OTB-100 (1 of 100)"}
    sotlab(*command, "benchmark.rot=otb").refused("Did you mean benchmark.root?")


def test_the_config_of_a_multirun_is_that_of_its_first_job(sotlab):
    shown = sotlab("-m", "loss=logistic,triplet", "seed=range(3,9)", "--cfg", "job").succeeded().out
    assert yaml.safe_load(shown)["seed"] == 3
    assert "LogisticLoss" in shown


def test_on_a_full_disk_the_advice_names_the_sweeps_folder(sotlab, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(SiamFCModule, "on_train_end", fail)
        (advice,) = set(re.findall(r"command with (\S+)", sotlab(*SWEEP, "seed=0,1").err))
    assert advice == f"output_dir={tmp_path / 'sweep'}"
    sotlab(*SWEEP, "seed=0,1", advice).succeeded()


def test_arms_can_branch_from_one_start_for_each_seed(sotlab, tmp_path):
    sotlab(*SWEEP, "seed=0,1", "output_dir=start").succeeded()
    start = "checkpoint=start/seed=${seed}/checkpoints/last.ckpt"
    finished = sotlab(*SWEEP, start, "loss=logistic,triplet", "seed=0,1").succeeded()
    assert "arms differ" not in finished.out
    rows = read_table(tmp_path / "sweep", "ope-arms")
    assert [len(row["Seeds"].split()) for row in rows] == [2, 2]
    for seed in (0, 1):
        record = read_json(tmp_path / f"sweep/loss=triplet,seed={seed}/run.json")
        digest = file_digest(tmp_path / f"start/seed={seed}/checkpoints/last.ckpt")
        assert record["fingerprints"]["checkpoint"] == digest
