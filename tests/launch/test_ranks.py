"""Real processes on gloo."""

import multiprocessing
import os
import socket
import subprocess
import sys
import time
from collections import Counter

import psutil
import pytest
import torch

from tests.support import (
    NO_REPORT,
    NO_WANDB,
    TINY_BENCHMARK,
    TINY_RUN,
    load,
    read_json,
    read_log,
    write_otb,
)
from tests.wandb_files import of_kind

CPU = "trainer.accelerator=cpu"
UPSET = "model._target_=tests.spies.Upset"
SOTLAB = [sys.executable, "-c", "import sotlab.cli; sotlab.cli.main()"]


def test_any_number_of_ranks_scores_each_target_once_and_alike(sotlab, trained, tmp_path):
    for name, frames in {"A": 9, "B": 4, "C": 3, "D": 3}.items():
        write_otb(tmp_path / "otb", name, range(1, frames + 1))
    command = ["task=evaluate", f"checkpoint={trained}/checkpoints/best.ckpt", CPU, NO_REPORT]
    command += ["benchmark=otb", "benchmark.root=otb", NO_WANDB]
    command += ["tracker=siamfc", "tracker._target_=tests.spies.CountedTracker"]

    def evaluate(ranks, *more):
        sotlab(*command, f"trainer.devices={ranks}", f"output_dir={ranks}", *more).succeeded()
        starts = Counter((tmp_path / "starts.txt").read_text().split())
        (tmp_path / "starts.txt").unlink()
        return read_json(tmp_path / f"{ranks}/metrics.json")["targets"], starts

    alone, starts = evaluate(1)
    assert (list(alone), starts) == (list("ABCD"), {"0": 4})
    assert evaluate(2) == (alone, {"0": 1, "1": 3})
    two = {name: alone[name] for name in "AB"}
    assert evaluate(3, "benchmark.targets=[A,B]") == (two, {"0": 1, "1": 1})


def test_two_ranks_train_as_one_does(sotlab, tmp_path):
    command = [*TINY_RUN, "model._target_=tests.spies.FrozenAndWatched", "optimizer=sgd"]
    command += ["data.pairs_per_epoch=21"]
    sotlab(*command, NO_WANDB, "output_dir=one").succeeded()
    sotlab(*command, "trainer.devices=2", "data.workers=1", "output_dir=two").succeeded()

    alone, first, second = (
        torch.load(tmp_path / name) for name in ("one/rank0.pt", "two/rank0.pt", "two/rank1.pt")
    )
    assert len(alone["steps"]) == 4
    for whole, *halves in zip(alone["steps"], first["steps"], second["steps"], strict=True):
        assert torch.equal(whole["searches"], torch.cat([half["searches"] for half in halves]))
        for half in halves:
            assert (half["gradient"] - whole["gradient"]).norm() < 1e-4 * whole["gradient"].norm()

    one, two = tmp_path / "one", tmp_path / "two"
    assert set(tmp_path.iterdir()) == {one, two}
    assert len(list(tmp_path.rglob("*.wandb"))) == 1
    for key in ("train/mean_loss", "train/generated_share", "val/success_auc"):
        assert read_log(two, key) == pytest.approx(read_log(one, key), rel=1e-4)
    held_out = read_log(two, "val/success_auc")
    assert first["score"] == second["score"] == pytest.approx(held_out[1])
    assert held_out[load(two, "best")["epoch"]] == max(held_out.values())


def test_a_rank_that_raises_ends_its_job_and_the_sweep_goes_on(sotlab, tmp_path, monkeypatch):
    monkeypatch.setenv("UPSET", "seed=0/1:raise")
    finished = sotlab("-m", *TINY_RUN, UPSET, "seed=0,1", "trainer.devices=2")
    assert finished.code == 1
    assert finished.err.count("Rank ") == 1
    assert "Rank 1 failed" in finished.err
    assert "ZeroDivisionError: The cause." in finished.err
    (sweep,) = tmp_path.glob("outputs/*/*")
    failed, done = sorted(file.parent for file in tmp_path.rglob("run.json"))
    assert (failed, done) == (sweep / "seed=0", sweep / "seed=1")
    assert [[one.exit_code for one in of_kind(job, "exit")] for job in (failed, done)] == [[1], [0]]
    assert multiprocessing.active_children() == []

    # Batch norm was not frozen here, so the ranks had statistics of their own.
    evaluate = [
        "task=evaluate",
        *TINY_BENCHMARK,
        NO_REPORT,
        f"checkpoint={done}/checkpoints/best.ckpt",
        NO_WANDB,
    ]
    sotlab(*evaluate, "output_dir=again").succeeded()
    scores = (read_json(run / "metrics.json")["targets"] for run in (done, tmp_path / "again"))
    assert next(scores) == next(scores)


def test_a_killed_rank_is_named_and_the_run_goes_on_with_fewer(sotlab, tmp_path, monkeypatch):
    monkeypatch.setenv("UPSET", "run/1:SIGKILL")
    command = [*TINY_RUN, UPSET, NO_WANDB, "output_dir=run"]
    sotlab(*command, "trainer.devices=2").refused("Rank 1 ended: Killed")
    assert "Epochs done before: 1 of 2" in sotlab(*command).succeeded().out
    record = read_json(tmp_path / "run/run.json")
    assert (record["ranks"], record["resumed"][0]["ranks"]) == (2, 1)
    assert load(tmp_path / "run", "last")["global_step"] == 4


def test_ranks_do_not_outlive_a_killed_command(tmp_path, monkeypatch):
    monkeypatch.setenv("UPSET", "run/1:hang")
    settings = [*TINY_RUN, UPSET, NO_WANDB, "trainer.devices=2", "output_dir=run"]
    command = psutil.Popen([*SOTLAB, *settings], cwd=tmp_path)
    while not (tmp_path / "run/.upset1").exists():
        assert command.poll() is None
        time.sleep(0.1)
    ranks = command.children()
    command.kill()
    assert len(ranks) >= 2
    for _ in range(300):
        if not (ranks := list(filter(is_alive, ranks))):
            break
        time.sleep(0.1)
    assert ranks == []


def test_ranks_that_were_started_apart_share_one_folder(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    command = [*SOTLAB, "trainer=multi_node", *TINY_RUN, "trainer.max_epochs=1", NO_WANDB]
    nodes = [
        subprocess.Popen(command, cwd=tmp_path, env={**os.environ, **meeting, "NODE_RANK": node})
        for node in "01"
    ]
    assert [node.wait() for node in nodes] == [0, 0]
    (run,) = tmp_path.glob("outputs/*/*")
    assert read_json(run / "run.json")["ranks"] == 2
    assert (run / "metrics.json").exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
