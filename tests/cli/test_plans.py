"""A sweep's plan, its jobs side by side, and the seeds that it adds."""

import math
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest
import torch

from sotlab.config.job import Job
from sotlab.launch import capacity, gpu_probe
from sotlab.runtime.threads import torch_threads
from sotlab.speed import estimates, timings, training_timings
from tests.support import (
    NO_WANDB,
    REPOSITORY,
    TINY_DATA,
    TINY_RUN_WITHOUT_VAE,
    Page,
    read_json,
    read_table,
    write_small_vid,
)

SWEEP = [
    "-m",
    *TINY_RUN_WITHOUT_VAE,
    "augment.ratio=0",
    NO_WANDB,
    "report.max_targets=0",
    "output_dir=sweep",
]
BRIEF = [*SWEEP, "trainer.max_epochs=1", "benchmark.videos=5", "benchmark.frames=3"]
GRID = ["loss=logistic,triplet", "seed=0,1,2"]


def test_the_estimate_is_the_work_times_its_pace_over_the_jobs_at_once(
    sotlab, tmp_path, monkeypatch
):
    monkeypatch.setattr(training_timings, "training", lambda *_, **__: [0.5])
    monkeypatch.setattr(timings, "start_and_frame", lambda *_: (2.0, 0.25))
    work = [
        "data.pairs_per_epoch=1000",
        "benchmark.frames=400",
        "sweep.measure=benchmark",
        "data.val_starts=1",
    ]
    write_small_vid(tmp_path / "vid")
    command = [*(one for one in SWEEP if one not in TINY_DATA), "data=vid", "data.root=vid"]
    out = sotlab(*command, *GRID, *work, "sweep.parallel=2", "sweep.plan_only=true").succeeded().out
    an_epoch = 1000 * 0.5 + 2 * (2 + 400 * 0.25) + 2 * (2 + 4 * 0.25)
    assert f"about {math.ceil(3 * 2 * an_epoch / 60)} minutes here" in out
    assert "6 jobs: 2 values of loss, by 3 values of seed. 2 run at once" in out
    assert "  loss=triplet,seed=2\n" in out
    assert not (tmp_path / "sweep").exists()


def test_the_trial_trains_no_vae_and_writes_nothing(sotlab, tmp_path):
    work = [
        "data.pairs_per_epoch=100000",
        "augment.ratio=5",
        "logger=csv",
        "callbacks=model_checkpoint",
    ]
    out = (
        sotlab(*SWEEP, "seed=0,1", *work, "cache_dir=cache", "sweep.plan_only=true").succeeded().out
    )
    assert re.search(r"will take about [\d.]+ (minute|hour)", out)
    assert [one.name for one in tmp_path.iterdir()] == ["cache"]
    assert not (tmp_path / "cache/vae").exists()


@pytest.mark.parametrize(
    ("settings", "gpus", "megabytes", "jobs"),
    [
        ([], 0, 10**6, 8),
        ([], 0, 8000, 2),
        ([], 0, 100, 1),
        (["data.workers=3"], 0, 10**6, 2),
        (["trainer.devices=2"], 0, 10**6, 4),
        ([], 3, 10**6, 3),
        (["trainer.devices=2"], 4, 10**6, 2),
        (["trainer=ddp"], 4, 10**6, 1),
        (["trainer=cpu"], 4, 10**6, 8),
    ],
)
def test_jobs_fill_the_gpus_or_else_the_cores_within_the_memory(
    monkeypatch, settings, gpus, megabytes, jobs
):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(gpu_probe, "gpu_problem", lambda _: None)
    monkeypatch.setattr(capacity, "_free_megabytes", lambda: megabytes)
    assert capacity.jobs_that_fit(Job.of_command(settings).config, is_training=True) == jobs


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_jobs_run_side_by_side_and_end_with_their_sweep(sotlab, tmp_path, stop):
    command = [*SWEEP, "seed=0,1", "model._target_=tests.spies.Upset"]
    environment = os.environ | {"UPSET": "seed=0/0:hang seed=1/0:hang", "OMP_NUM_THREADS": "2"}
    process = subprocess.Popen(
        [sys.executable, REPOSITORY / "run.py", *command, "sweep.parallel=2"],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    marks = [tmp_path / f"sweep/seed={seed}/.upset0" for seed in range(2)]
    while not all(one.exists() and one.read_text() for one in marks):
        assert process.poll() is None
        time.sleep(0.1)
    workers = [psutil.Process(int(one.read_text())) for one in marks]
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, err = process.communicate(timeout=120)
    assert all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in workers)
    assert read_json(tmp_path / "sweep/seed=1/run.json")["threads"] == 1
    if stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in err) == (130, False), err
        assert "repeat the command with" in err


def seeds_in(folder):
    return [len(row["Seeds"].split()) for row in read_table(folder, "ope-arms")]


def test_seeds_are_added_until_the_precision_or_the_limit(sotlab, tmp_path):
    folder = tmp_path / "sweep"
    out = sotlab(*BRIEF, *GRID, "sweep.precision=0.9").succeeded().out
    assert "sweep.precision=0.9 ends the sweep at 3 seeds" in out
    out = sotlab(*BRIEF, *GRID, "sweep.precision=1e-9", "sweep.max_seeds=4").succeeded().out
    assert "sweep.max_seeds=4 ends the sweep at 4 seeds" in out
    assert seeds_in(folder) == [4, 4]
    sotlab("task=report", "runs=sweep", "report.max_targets=0", "output_dir=out").succeeded()
    assert read_table(tmp_path / "out", "ope-effects") == read_table(folder, "ope-effects")
    assert "They are widened" in Page(tmp_path / "out").text


@pytest.mark.parametrize(("minutes", "seeds"), [(1e-6, 1), (1e6, 3)])
def test_seeds_are_added_while_there_is_time(sotlab, tmp_path, minutes, seeds):
    budget = [f"sweep.max_minutes={minutes}", "sweep.max_seeds=3"]
    sotlab(*BRIEF, "loss=logistic,triplet", "seed=range(1,2)", *budget).succeeded()
    assert seeds_in(tmp_path / "sweep") == [seeds, seeds]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["sweep.precision=0.01"], "Add seed=0,1,2"),
        (["sweep.names.Ours=loss=tripled"], "sweep.names.Ours: the sweep has no loss=tripled"),
        (["sweep.parallel=2", "hydra/launcher=basic"], "means nothing with a launcher"),
        (["sweep.parallel=0"], "sweep.parallel=0 is not valid"),
    ],
)
def test_a_mistake_is_refused_before_any_job(sotlab, tmp_path, settings, message):
    sotlab(*SWEEP, "loss=logistic,triplet", *settings).refused(message)
    assert not (tmp_path / "sweep").exists()


def test_the_measure_cannot_be_changed_once_there_are_results(sotlab):
    sotlab(*BRIEF, "seed=0,1").succeeded()
    sotlab(*BRIEF, "seed=0,1", "sweep.measure=benchmark").refused("differs in sweep.measure")


def test_no_job_starts_beside_one_whose_config_has_changed(sotlab, tmp_path):
    file = tmp_path / "mine/experiment/mine.yaml"
    file.parent.mkdir(parents=True)
    text = "# @package _global_\ndefaults: [demo, _self_]\ntracker: {{window_weight: {}}}".format
    command = ["--config-dir", "mine", *BRIEF, "experiment=mine", "sweep.parallel=2"]
    file.write_text(text(0.2))
    sotlab(*command, "seed=range(1)").succeeded()
    assert "2 run at once" in sotlab(*command, "seed=0,1,2", "sweep.plan_only=true").succeeded().out
    file.write_text(text(0.9))
    sotlab(*command, "seed=0,1,2").refused("window_weight (0.2, now 0.9)")
    assert not (tmp_path / "sweep/seed=1").exists()


def test_no_seed_is_added_where_none_could_give_a_verdict(sotlab, tmp_path):
    finished = sotlab(*BRIEF, "seed=0,1,2", "sweep.precision=0.01")
    assert "no effect can be tested" in finished.succeeded().out
    assert seeds_in(tmp_path / "sweep") == [3]


def test_the_pace_of_an_earlier_command_counts_against_the_time(sotlab, tmp_path):
    sotlab(*BRIEF, "seed=0,1").succeeded()
    for file in tmp_path.glob("sweep/*/metrics.json"):
        os.utime(file, (time.time() + 3600,) * 2)
    assert "ends the sweep at 2 seeds" in sotlab(*BRIEF, "seed=0,1", "sweep.max_minutes=20").out
    assert (
        "ends the sweep at 3"
        in sotlab(*BRIEF, "seed=0,1", "sweep.max_minutes=40", "sweep.max_seeds=3").out
    )


@pytest.mark.parametrize(("videos", "processes"), [(4, 2), (1, 1)])
def test_tracking_is_estimated_for_the_processes_that_share_it(monkeypatch, videos, processes):
    monkeypatch.setattr(timings, "start_and_frame", lambda *_: (2.0, 0.25))
    monkeypatch.setattr(estimates, "_LEAST_RATIO", 1)
    settings = ["task=evaluate", "tracker=kcf", "runtime.processes=2", "benchmark.frames=80"]
    job = Job.of_command([*settings, f"benchmark.videos={videos}"])
    with torch_threads(2):
        assert estimates.estimate_seconds(job) == videos * (2 + 80 * 0.25) / processes
